"""Opens the database that a URL names, and hands out transactions."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

import sqlalchemy as sa

from domain.db.cipher import Cipher
from domain.db.driver import Driver
from domain.db.link import Link
from domain.db.statements import Compiler
from domain.db.transaction import Transaction

SQLITE_SCHEME = "sqlite:///"
POSTGRES_SCHEMES = ("postgresql://", "postgres://")


def sqlite_path(url: str) -> Path | None:
    """The file of an embedded install, or None if the URL names a server."""
    return Path(url.removeprefix(SQLITE_SCHEME)) if url.startswith(SQLITE_SCHEME) else None


class Database:
    def __init__(self, url: str, cipher: Cipher, connections: int = 10) -> None:
        self.url = url
        self.cipher = cipher
        self.driver = _driver_for(url, connections)
        self.compile = Compiler(self.driver.dialect, cipher)
        self.round_trips = 0

    def reader(self, organization_id: str) -> Transaction:
        """Reads outside any transaction, holding a connection only while a statement runs."""
        return Transaction(Link(self, organization_id))

    @asynccontextmanager
    async def transaction(self, organization_id: str | None) -> AsyncIterator[Transaction]:
        """Commits if the block ends normally, and otherwise leaves no trace.

        With no organization, it is for what belongs to none, such as the workers' heartbeats.
        """
        pool = self.driver.writers
        connection = await pool.acquire()
        link = Link(self, organization_id, connection)
        try:
            await link.begin()
            transaction = Transaction(link)
            yield transaction
            await transaction.flush()
            await link.execute("COMMIT")
        except Exception:
            await link.roll_back()
            raise
        except BaseException:  # Cancelled, perhaps in the middle of a statement.
            connection.abandon()
            raise
        finally:
            link.detach()
            pool.release(connection)

    def unscoped(self) -> Transaction:
        """Reads across organizations: for authentication, background jobs and metrics."""
        return Transaction(Link(self, None))

    async def purge_keywords(self, tables: Iterable[str]) -> None:
        """SQLite's index keeps the words that a row has lost until its segments are merged."""
        for index in (f"{table}_keywords" for table in tables if sqlite_path(self.url)):
            async with self.transaction(None) as transaction:
                merge = sa.insert(sa.table(index, sa.column(index))).values({index: "optimize"})
                await transaction.run(merge)

    def close(self) -> None:
        self.driver.readers.close()
        self.driver.writers.close()


def _driver_for(url: str, connections: int) -> Driver:
    if path := sqlite_path(url):
        from domain.db.sqlite import SqliteDriver

        return SqliteDriver(path)
    from domain.db.postgres import PostgresDriver

    return PostgresDriver(url, connections)
