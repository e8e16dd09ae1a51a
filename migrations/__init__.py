"""Brings a database up to the current schema with Alembic."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.ext.asyncio import create_async_engine

from domain.db.database import sqlite_path

T = TypeVar("T")

_LOCK = "SELECT pg_advisory_xact_lock(7206120)"
_LOCK_SECONDS = 60


async def upgrade(url: str) -> None:
    """Safe when several processes start at once: one migrates while the others wait."""
    await exclusively(url, lambda connection: command.upgrade(_config(connection), "head"))


async def is_current(url: str) -> bool:
    def compare(connection: sa.Connection) -> bool:
        head = ScriptDirectory.from_config(_config(connection)).get_current_head()
        return MigrationContext.configure(connection).get_current_revision() == head

    return await exclusively(url, compare)


async def exclusively(url: str, job: Callable[[sa.Connection], T]) -> T:
    """Runs the job in one transaction, under the lock that migrations take."""
    if path := sqlite_path(url):
        return await asyncio.to_thread(_on_sqlite, path, job)
    import asyncpg

    connect = partial(asyncpg.connect, url, timeout=10)
    engine = create_async_engine(
        "postgresql+asyncpg://", async_creator=connect, poolclass=sa.NullPool
    )
    async with engine.begin() as connection:
        await connection.exec_driver_sql(_LOCK)
        return await connection.run_sync(job)


def _on_sqlite(path: Path, job: Callable[[sa.Connection], T]) -> T:
    with closing(sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None)) as raw:
        engine = sa.create_engine("sqlite://", creator=lambda: raw, poolclass=sa.NullPool)
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return job(connection)


def _config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:.")
    return config
