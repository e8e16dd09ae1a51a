"""PostgreSQL, on asyncpg."""

import re
from collections.abc import Awaitable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import Dialect
from sqlalchemy.dialects.postgresql.asyncpg import dialect

from domain.cache import Recent
from domain.db.driver import Contention, Duplicate, Pool
from domain.errors import Unavailable

T = TypeVar("T")

_CONNECT_SECONDS = 3
_STATEMENT_SECONDS = 30
_RUNS_OF_A_FIRST_PLAN = 32
_STATEMENTS_KEPT = 500
_MANY_ROWS = 4
_PLAIN_INSERT = re.compile(r"(INSERT INTO \w+ \(.*\)) VALUES \(((?:\$\d+::[A-Z ]+,? ?)+)\)")
# A frozen process must not keep its locks. No transaction waits on anything but this database.
_BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'"
_AWAY = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.IdleInTransactionSessionTimeoutError,
)


class PostgresDriver:
    def __init__(self, url: str, connections: int) -> None:
        self._url = url
        self._is_pooled: bool | None = None
        self.dialect: Dialect = dialect()  # type: ignore[no-untyped-call]
        self.readers = Pool(self._connect, connections // 2)
        self.writers = Pool(self._connect, connections - connections // 2)

    async def _connect(self) -> "PostgresConnection":
        try:
            if self._is_pooled is None:
                self._is_pooled = await self._find_pooler()
            # A pooler hands each transaction to any backend, where a prepared statement is unknown.
            return PostgresConnection(await self._open(0 if self._is_pooled else _STATEMENTS_KEPT))
        except (OSError, asyncpg.PostgresError) as error:
            raise Unavailable("The database cannot be reached.") from error

    async def _find_pooler(self) -> bool:
        """A pooler such as PgBouncer greets its clients with a process id of its own making."""
        raw = await self._open(0)
        try:
            return bool(await raw.fetchval("SELECT pg_backend_pid()") != raw.get_server_pid())
        finally:
            raw.terminate()

    async def _open(self, statements_kept: int) -> "asyncpg.Connection[Any]":
        return await asyncpg.connect(
            self._url,
            timeout=_CONNECT_SECONDS,
            command_timeout=_STATEMENT_SECONDS,
            statement_cache_size=statements_kept,
            max_cached_statement_lifetime=0,
        )


class PostgresConnection:
    def __init__(self, raw: "asyncpg.Connection[Any]") -> None:
        self._raw = raw
        self._runs: Recent[str, int] = Recent(_STATEMENTS_KEPT)

    async def fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]:
        return await self._translated(self._raw.fetch(self._replanned(sql, 1), *arguments))

    async def fetch_afresh(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]:
        unnamed = await self._translated(self._raw.prepare(sql, name=""))
        return await self._translated(unnamed.fetch(*arguments))

    async def fetch_each(self, sql: str, arguments: Sequence[Sequence[Any]]) -> Sequence[Any]:
        if len(arguments) >= _MANY_ROWS and (by_columns := _inserting_columns(sql)):
            return await self.fetch(by_columns, list(zip(*arguments, strict=True)))
        return await self._translated(
            self._raw.fetchmany(self._replanned(sql, len(arguments)), arguments)
        )

    async def execute(self, sql: str) -> None:
        await self._translated(self._raw.execute(sql))

    async def begin(self) -> None:
        await self.execute(_BEGIN)

    def is_open(self) -> bool:
        return not self._raw.is_closed()

    def abandon(self) -> None:
        self._raw.terminate()

    def _replanned(self, sql: str, runs: int) -> str:
        """Changes the text, and so the plan, each time that a statement's use has doubled.

        A plan made while a table was nearly empty may use any index, and would be kept until the
        table is next analyzed.
        """
        runs = self._runs.put(sql, runs + (self._runs.get(sql) or 0))
        doublings = (runs // _RUNS_OF_A_FIRST_PLAN).bit_length()
        return sql + " " * doublings

    async def _translated(self, call: Awaitable[T]) -> T:
        try:
            return await call
        except asyncpg.UniqueViolationError:
            raise Duplicate from None  # The driver's message quotes the row.
        except (asyncpg.DeadlockDetectedError, asyncpg.ForeignKeyViolationError) as error:
            raise Contention(type(error).__name__) from None
        except Exception as error:
            if isinstance(error, _AWAY) or not self.is_open():
                self.abandon()
                raise Unavailable("The database cannot be reached.") from error
            raise


@lru_cache(_STATEMENTS_KEPT)
def _inserting_columns(sql: str) -> str | None:
    """A plain INSERT, made to take an array for each column so that it runs once for all rows."""
    if not (plain := _PLAIN_INSERT.fullmatch(sql)):
        return None
    arrays = ", ".join(f"{each}[]" for each in plain[2].split(", "))
    return f"{plain[1]} SELECT * FROM unnest({arrays})"
