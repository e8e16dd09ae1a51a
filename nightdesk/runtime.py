"""Puts a process together: the database, the signals and, where they belong, the workers."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

import migrations
from domain import catalog  # noqa: F401 (defines every operation)
from domain.clock import Clock
from domain.connectors.driver import Drivers
from domain.db import Database
from domain.db.cipher import WrongKey
from domain.db.database import sqlite_path
from domain.desk import Desk
from domain.encryption import unlock
from domain.mcp.client import McpClients
from domain.tracing import Tracer
from domain.web import Web
from nightdesk.encryption_key import cipher_for, wrong_key
from nightdesk.errors import CannotStart
from nightdesk.providers import open_model, require_extra
from nightdesk.settings import PREFIX, Settings
from workers.connectors.clients import GuardedDrivers, GuardedMcpClients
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
        raise CannotStart(
            f"{PREFIX}DATABASE_URL: the database cannot be opened: {cause_of(error)}"
        ) from error


def cause_of(error: Exception) -> str:
    """The driver's own first line, without the SQL that SQLAlchemy adds."""
    return str(getattr(error, "orig", error)).partition("\n")[0] or type(error).__name__


@asynccontextmanager
async def open_runtime(settings: Settings, clock: Clock | None = None) -> AsyncIterator[Runtime]:
    await migrate(settings)
    database = Database(settings.database_url, cipher_for(settings), settings.database_connections)
    async with _tracer(settings) as tracer, Messenger(settings.redis_url) as messenger:
        desk = Desk(database, clock or Clock(), settings.policy(), messenger)
        desk.tracer = tracer
        _plug_in_connectors(desk, Guard(settings.allowed_addresses))
        try:
            await _unlock(desk, settings)
            yield Runtime(settings, desk, messenger)
        finally:
            await desk.close()


@asynccontextmanager
async def open_worker(runtime: Runtime) -> AsyncIterator["Worker"]:
    settings = runtime.settings
    model = await open_model(settings)
    from workers.worker import Worker

    if model is None:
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


def _tracer(settings: Settings) -> AbstractAsyncContextManager[Tracer]:
    if settings.otlp_endpoint is None:
        return nullcontext(Tracer())
    require_extra("otel", Settings.variable("otlp_endpoint"))
    from nightdesk.telemetry.traces import exporting

    return exporting(settings.otlp_endpoint, settings.model_provider)


async def _unlock(desk: Desk, settings: Settings) -> None:
    try:
        await unlock(desk)
    except WrongKey:
        raise wrong_key(settings) from None


def _plug_in_connectors(desk: Desk, guard: Guard) -> None:
    web: Web = guard
    drivers: Drivers = GuardedDrivers(guard)
    mcp_clients: McpClients = GuardedMcpClients(guard)
    desk.provide(Guard, guard)
    desk.provide(Web, web)
    desk.provide(Drivers, drivers)
    desk.provide(McpClients, mcp_clients)
