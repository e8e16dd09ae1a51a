"""SQLite: one writer, a few readers, and a thread for each."""

import asyncio
import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import Dialect
from sqlalchemy.dialects.sqlite import dialect

from domain.db.driver import PATIENCE_SECONDS, Duplicate, Pool
from domain.errors import Unavailable

T = TypeVar("T")

_READERS = 4
_SETUP = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;"
_PAGE = re.compile(r"ORDER BY (?=\S+( DESC)?\s+LIMIT \? OFFSET \?[^?]*$)")
_STEPS_FOR_EACH_ROW = 1_000
_AWAY = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


class SqliteDriver:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.dialect: Dialect = dialect()
        self.readers = Pool(self._connect, _READERS)
        self.writers = Pool(self._connect, 1)

    async def _connect(self) -> "SqliteConnection":
        connection = SqliteConnection()
        await connection.open(self._path)
        return connection


class SqliteConnection:
    _raw: sqlite3.Connection

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._open = True

    async def open(self, path: Path) -> None:
        def connect() -> None:
            self._raw = sqlite3.connect(
                path, PATIENCE_SECONDS, isolation_level=None, cached_statements=500
            )
            _set_up(self._raw)

        try:
            await self._run(connect)
        except BaseException:
            self.abandon()
            raise

    async def fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]:
        return await self._run(lambda: self._raw.execute(sql, arguments).fetchall())

    async def fetch_afresh(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]:
        """SQLite plans alike for a rare value and a common one, so a page is tried both ways.

        It first walks the index that gives the order, which soon fills a page of common rows.
        If that goes on too long, the rows are rare: it finds them by the filters, and sorts them.
        """
        if not _PAGE.search(sql):
            return await self.fetch(sql, arguments)
        rows = await self._run(lambda: self._fetch_if_quick(sql, arguments))
        return await self.fetch(_PAGE.sub("ORDER BY +", sql), arguments) if rows is None else rows

    def _fetch_if_quick(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any] | None:
        *_, limit, _offset = arguments
        # Steps are counted across a statement's runs, so the first call may come at any time.
        gives_up = iter((False, True)).__next__
        self._raw.set_progress_handler(gives_up, max(limit, 50) * _STEPS_FOR_EACH_ROW)
        try:
            return self._raw.execute(sql, arguments).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_INTERRUPT:
                raise
            return None
        finally:
            self._raw.set_progress_handler(None, 0)

    async def fetch_each(self, sql: str, arguments: Sequence[Sequence[Any]]) -> Sequence[Any]:
        execute = self._raw.execute
        return await self._run(lambda: [row for each in arguments for row in execute(sql, each)])

    async def execute(self, sql: str) -> None:
        await self.fetch(sql, ())

    async def begin(self) -> None:
        # A deferred transaction that reads and then writes can lose an update.
        await self.execute("BEGIN IMMEDIATE")

    def is_open(self) -> bool:
        return self._open

    def abandon(self) -> None:
        if self._open:
            self._open = False
            self._thread.submit(lambda: self._raw.close())
            self._thread.shutdown(wait=False)

    async def _run(self, call: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, call)
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name in ("SQLITE_CONSTRAINT_UNIQUE", "SQLITE_CONSTRAINT_PRIMARYKEY"):
                raise Duplicate from None
            if name.startswith(_AWAY):
                raise Unavailable(f"The database cannot be used: {error}.") from error
            raise


def _set_up(raw: sqlite3.Connection) -> None:
    """SQLite does not wait for another process's lock when it first turns a file to WAL."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            raw.executescript(_SETUP)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
