"""Puts a process together: the database, the signals and, where they belong, the workers."""

import asyncio
import importlib
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

import migrations
from domain import catalog  # noqa: F401 (defines every operation)
from domain.access.records import Organization
from domain.clock import Clock
from domain.db import Database
from domain.db.cipher import WrongKey
from domain.db.database import sqlite_path
from domain.desk import Desk
from nightdesk.errors import CannotStart
from nightdesk.settings import PREFIX, Settings
from workers.connectors.guard import Guard
from workers.signals import Messenger

if TYPE_CHECKING:
    from workers.worker import Worker

logger = logging.getLogger(__name__)


class Runtime(NamedTuple):
    settings: Settings
    desk: Desk
    messenger: Messenger


async def migrate(settings: Settings) -> None:
    try:
        if path := sqlite_path(settings.database_url):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not path.exists():  # Closing a descriptor would drop this process's locks on it.
                path.touch(0o600)
        await migrations.upgrade(settings.database_url)
    except Exception as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0] or type(error).__name__
        raise CannotStart(
            f"{PREFIX}DATABASE_URL: the database cannot be opened: {cause}"
        ) from error


@asynccontextmanager
async def open_runtime(settings: Settings, clock: Clock | None = None) -> AsyncIterator[Runtime]:
    await migrate(settings)
    database = Database(settings.database_url, settings.cipher(), settings.database_connections)
    async with Messenger(settings.redis_url) as messenger:
        desk = Desk(database, clock or Clock(), settings.policy(), messenger)
        desk.provide(Guard, Guard(settings.allowed_addresses))
        try:
            await _require_right_key(database)
            yield Runtime(settings, desk, messenger)
        finally:
            await desk.close()


@asynccontextmanager
async def open_worker(runtime: Runtime) -> AsyncIterator["Worker"]:
    # The SDK takes seconds to load, and the API can answer meanwhile.
    await asyncio.to_thread(importlib.import_module, "anthropic")
    from workers.model import Model
    from workers.worker import Worker

    settings = runtime.settings
    model = None
    if key := settings.anthropic_api_key:
        model = Model(
            key.get_secret_value(), settings.anthropic_base_url, settings.model_timeout_seconds
        )
    else:
        logger.warning("ANTHROPIC_API_KEY is not set, so events will wait")
    async with Worker(
        runtime.desk,
        runtime.messenger,
        model,
        settings.max_sessions,
        settings.sweep_seconds,
        settings.shutdown_seconds,
    ) as worker:
        yield worker


async def _require_right_key(database: Database) -> None:
    try:
        await database.unscoped().values(sa.select(Organization.key_check))
    except WrongKey:
        raise CannotStart(
            f"{PREFIX}ENCRYPTION_KEY: is not the key that this database was written with"
        ) from None
