"""Looks at the settings and at everything that they name. It changes no data."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import closing
from difflib import get_close_matches
from typing import Any

import redis.asyncio as redis

import migrations
from domain.access.organization import organization_names
from domain.clock import Clock
from domain.connectors.records import DeviceConnector
from domain.db import Database
from domain.db.database import sqlite_path
from domain.desk import Desk
from domain.imports.records import CalendarFeed
from domain.mcp.records import McpServer
from domain.sessions.heartbeats import live_workers
from domain.sessions.records import Outage
from domain.webhooks.records import WebhookEndpoint, WebhookSource
from nightdesk.doctor.findings import Finding
from nightdesk.encryption_key import cipher_for, has_key, key_opens_data
from nightdesk.errors import CannotStart
from nightdesk.providers import client_options, require_extra
from nightdesk.runtime import cause_of
from nightdesk.settings import PREFIX, Settings
from workers.signals import Messenger

SET_IT = "Correct that variable, as docs/settings.md describes."
_REDIS_SECONDS = 3
_REACH = (
    "Check its address and secret in the console. "
    f"One on a private network must be in {PREFIX}ALLOWED_ADDRESSES."
)
_CONNECTORS: dict[type[Any], str] = {
    DeviceConnector: _REACH,
    McpServer: _REACH,
    CalendarFeed: _REACH,
    WebhookEndpoint: f"{_REACH} If it is stopped, enter its address again.",
    WebhookSource: "Check the sender's signing secret, and the source's mapping.",
}


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    for finding in _settings(settings):
        yield finding
    yield await _redis(settings.redis_url)
    async for finding in _database(settings):
        yield finding


def _settings(settings: Settings) -> Iterator[Finding]:
    known = [Settings.variable(name) for name in Settings.model_fields]
    unknown = [each for each in os.environ if each.startswith(PREFIX) and each not in known]
    for name in sorted(unknown):
        meant = "".join(
            f" Did you mean {each}?" for each in get_close_matches(name, known, 1, 0.85)
        )
        yield Finding(
            "Settings", f"{name} is not a setting, so it is ignored.", f"Unset it.{meant}"
        )
    if not unknown:
        yield Finding("Settings", "All are valid.")
    try:
        if client_options(settings):
            yield Finding("Model", f"{settings.model} from {settings.model_provider}.")
        else:
            yield Finding("Model", "There is no key, so events wait.", "Set ANTHROPIC_API_KEY.")
        if settings.otlp_endpoint:
            require_extra("otel", Settings.variable("otlp_endpoint"))
    except CannotStart as error:
        yield Finding("Settings", str(error), SET_IT)


async def _redis(url: str | None) -> Finding:
    if url is None:
        return Finding("Redis", "Not used: `nightdesk serve` runs the workers itself.")
    try:
        async with redis.Redis.from_url(
            url, socket_timeout=_REDIS_SECONDS, socket_connect_timeout=_REDIS_SECONDS
        ) as client:
            await client.ping()
    except (redis.RedisError, OSError, ValueError) as error:
        return Finding("Redis", cause_of(error), f"Start Redis, or correct {PREFIX}REDIS_URL.")
    return Finding("Redis", "It answers.")


async def _database(settings: Settings) -> AsyncIterator[Finding]:
    """Stops at the first fault, because each check needs those before it."""
    url, correct = settings.database_url, f"correct {PREFIX}DATABASE_URL"
    path = sqlite_path(url)
    if path and not path.exists():
        yield Finding(
            "Database", f"There is none at {path}.", f"Run `nightdesk init`, or {correct}."
        )
        return
    try:
        is_current = await migrations.is_current(url)
    except Exception as error:
        yield Finding("Database", cause_of(error), f"Start the database, or {correct}.")
        return
    yield Finding("Database", f"SQLite, at {path}." if path else "PostgreSQL answers.")
    if not is_current:
        yield Finding("Migrations", "The schema is not this version's.", "Run `nightdesk migrate`.")
        return
    yield Finding("Migrations", "Up to date.")
    restore = f"Set {PREFIX}ENCRYPTION_KEY to the key that the data was written with."
    if not await key_opens_data(settings):
        state = (
            "The key does not open the stored data." if has_key(settings) else "There is no key."
        )
        yield Finding("Encryption", state, restore)
        return
    yield Finding("Encryption", "The key opens the stored data.")
    with closing(Database(url, cipher_for(settings))) as database:
        desk = Desk(database, Clock(), settings.policy(), Messenger(None))
        yield await _workers(desk, "worker" if settings.redis_url else "serve")
        async for finding in _organizations(desk):
            yield finding


async def _workers(desk: Desk, command: str) -> Finding:
    workers = await live_workers(desk)
    if not workers:
        return Finding("Workers", "None has reported lately.", f"Start `nightdesk {command}`.")
    if idle := sorted({each.host for each in workers if not each.has_model}):
        state = f"A worker on {', '.join(idle)} has no key for the model."
        return Finding("Workers", state, "Set ANTHROPIC_API_KEY there, and restart it.")
    return Finding("Workers", f"{len(workers)} running.")


async def _organizations(desk: Desk) -> AsyncIterator[Finding]:
    """Workers use every connector all the time, so each one's last result is what counts."""
    names = await organization_names(desk)
    if not names:
        yield Finding("Organizations", "There is none.", "Run `nightdesk init`.")
    sound = 0
    for organization_id, name in names.items():
        db = desk.database.reader(organization_id)
        for outage in await db.all(Outage, Outage.select()):
            state = f"{name}: {outage.id} is not answering. {outage.reason}"
            yield Finding("Model", state, "Check the key, the model's name and the spend limit.")
        for kind, fix in _CONNECTORS.items():
            for each in await db.all(kind, kind.select()):
                if each.is_gone():
                    continue
                if each.working is False:
                    yield Finding("Connectors", f"{name}: {each.name}: {each.last_error}", fix)
                else:
                    sound += 1
    yield Finding("Connectors", f"{sound} without a fault.")
