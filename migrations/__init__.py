"""Brings a database up to the current schema with Alembic."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import sqlalchemy as sa

from domain.db.database import sqlite_path

if TYPE_CHECKING:
    from alembic.config import Config

T = TypeVar("T")

HEAD = "0001"
"""The newest revision. Knowing it spares each start the time that Alembic takes to load."""

_LOCK = "SELECT pg_advisory_xact_lock(7206120)"
_LOCK_SECONDS = 60
# Behind PgBouncer, a named statement would clash with one that another process left there.
_UNNAMED_STATEMENTS = {
    "statement_cache_size": 0,
    "prepared_statement_cache_size": 0,
    "prepared_statement_name_func": lambda: "",
}
_REVISION = "SELECT version_num FROM alembic_version"


async def upgrade(url: str) -> None:
    """Safe when several processes start at once: one migrates while the others wait."""
    if await is_current(url):
        return
    from alembic import command

    await exclusively(url, lambda connection: command.upgrade(_config(connection), "head"))


async def is_current(url: str) -> bool:
    if path := sqlite_path(url):
        return await asyncio.to_thread(_revision_on_sqlite, path) == HEAD
    import asyncpg

    raw = await asyncpg.connect(url, timeout=10, statement_cache_size=0)
    try:
        return bool(await raw.fetchval(_REVISION) == HEAD)
    except asyncpg.UndefinedTableError:
        return False
    finally:
        await raw.close()


async def exclusively(url: str, job: Callable[[sa.Connection], T]) -> T:
    """Runs the job in one transaction, under the lock that migrations take."""
    if path := sqlite_path(url):
        return await asyncio.to_thread(_on_sqlite, path, job)
    from sqlalchemy.ext.asyncio import create_async_engine

    options = {"dsn": url, "timeout": 10, **_UNNAMED_STATEMENTS}
    engine = create_async_engine(
        "postgresql+asyncpg://", connect_args=options, poolclass=sa.NullPool
    )
    async with engine.begin() as connection:
        await connection.exec_driver_sql(_LOCK)
        return await connection.run_sync(job)


def _revision_on_sqlite(path: Path) -> str | None:
    with closing(sqlite3.connect(path, _LOCK_SECONDS)) as raw:
        if raw.execute("PRAGMA table_info(alembic_version)").fetchall():
            return next((row[0] for row in raw.execute(_REVISION).fetchall()), None)
    return None


def _on_sqlite(path: Path, job: Callable[[sa.Connection], T]) -> T:
    with closing(sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None)) as raw:
        engine = sa.create_engine("sqlite://", creator=lambda: raw, poolclass=sa.NullPool)
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return job(connection)


def _config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:.")
    return config
