"""PostgreSQL, on asyncpg."""

from collections.abc import Awaitable, Sequence
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import Dialect
from sqlalchemy.dialects.postgresql.asyncpg import dialect

from domain.db.driver import Contention, Duplicate, Pool
from domain.errors import Unavailable

T = TypeVar("T")

_CONNECT_SECONDS = 3
_STATEMENT_SECONDS = 30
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
        self.dialect: Dialect = dialect()  # type: ignore[no-untyped-call]
        self.readers = Pool(self._connect, connections // 2)
        self.writers = Pool(self._connect, connections - connections // 2)

    async def _connect(self) -> "PostgresConnection":
        try:
            raw = await asyncpg.connect(
                self._url,
                timeout=_CONNECT_SECONDS,
                command_timeout=_STATEMENT_SECONDS,
                statement_cache_size=500,
                max_cached_statement_lifetime=0,
            )
        except (OSError, asyncpg.PostgresError) as error:
            raise Unavailable("The database cannot be reached.") from error
        return PostgresConnection(raw)


class PostgresConnection:
    def __init__(self, raw: "asyncpg.Connection[Any]") -> None:
        self._raw = raw

    async def fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]:
        return await self._translated(self._raw.fetch(sql, *arguments))

    async def fetch_each(self, sql: str, arguments: Sequence[Sequence[Any]]) -> Sequence[Any]:
        return await self._translated(self._raw.fetchmany(sql, arguments))

    async def execute(self, sql: str) -> None:
        await self._translated(self._raw.execute(sql))

    async def begin(self) -> None:
        await self.execute(_BEGIN)

    def is_open(self) -> bool:
        return not self._raw.is_closed()

    def abandon(self) -> None:
        self._raw.terminate()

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
