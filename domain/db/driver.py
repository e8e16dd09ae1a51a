"""What the rest of the package needs from a database driver."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from domain.errors import Conflict, Unavailable

PATIENCE_SECONDS = 10


class Contention(Exception):
    """The transaction lost a race, and will most likely succeed if it is run again."""


class Duplicate(Conflict):
    """A unique index refused a write."""

    def __init__(self) -> None:
        super().__init__("That already exists, or was changed at the same moment.")


class Connection(Protocol):
    async def fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]: ...

    async def fetch_afresh(self, sql: str, arguments: Sequence[Any]) -> Sequence[Any]:
        """Like `fetch`, with a plan made for these arguments."""

    async def fetch_each(self, sql: str, arguments: Sequence[Sequence[Any]]) -> Sequence[Any]:
        """Runs one statement for each list of arguments, in one round trip."""

    async def execute(self, sql: str) -> None: ...

    async def begin(self) -> None: ...

    def is_open(self) -> bool: ...

    def abandon(self) -> None:
        """Closes at once, which rolls back whatever is in progress."""


class Pool:
    def __init__(self, connect: Callable[[], Awaitable[Connection]], size: int) -> None:
        self._connect = connect
        self._places = asyncio.Semaphore(size)
        self._idle: list[Connection] = []
        self._closed = False

    async def acquire(self) -> Connection:
        if not self._places.locked():
            await self._places.acquire()
        else:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await self._places.acquire()
            except TimeoutError:
                raise Unavailable("The database is too busy. Try again shortly.") from None
        try:
            while self._idle:
                if (connection := self._idle.pop()).is_open():
                    return connection
            return await self._connect()
        except BaseException:
            self._places.release()
            raise

    def release(self, connection: Connection) -> None:
        if self._closed:
            connection.abandon()
        self._idle.append(connection)
        self._places.release()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().abandon()


class Driver(Protocol):
    dialect: sa.Dialect
    readers: Pool
    writers: Pool
