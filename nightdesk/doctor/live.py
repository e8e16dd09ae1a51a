"""Runs one real session in a scratch database, to see the model call a tool and use its cache."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from domain.access.founding import Founding, found_organization
from domain.actions.records import Action, ExecutionStatus
from domain.desk import Desk
from domain.operations.definition import OPERATIONS, TOOLS
from domain.operations.requests import request
from domain.sessions.records import Session
from nightdesk.doctor.findings import Finding
from nightdesk.runtime import open_runtime, open_worker
from nightdesk.settings import PREFIX, Settings

_TOOL = "listProperties"
_MOST_TOKENS = 100_000
_POLL_SECONDS = 0.05
_AGENT = {
    "name": "Doctor",
    "instructions": f"This is a connection test. Call {_TOOL} once, then answer with one word.",
    "dailyTokenLimit": _MOST_TOKENS,
    # With every tool, the provider checks every definition, and the prompt is long enough to cache.
    "tools": [{"name": name, "mode": "AUTO"} for name in TOOLS],
}


async def try_a_session(settings: Settings) -> AsyncIterator[Finding]:
    with TemporaryDirectory(prefix="nightdesk-doctor-") as folder:
        scratch = {
            "database_url": f"sqlite:///{Path(folder) / 'doctor.db'}",
            "redis_url": None,
            "encryption_key": SecretStr(secrets.token_urlsafe(32)),
            "retry_seconds": 3600,
            "shutdown_seconds": 0,
        }
        async with (
            open_runtime(settings.model_copy(update=scratch)) as runtime,
            open_worker(runtime),
        ):
            session, actions = await _first_session(runtime.desk)
    if session.failure:
        fix = f"Check the key, {PREFIX}MODEL and the account's spend limit."
        yield Finding("Live session", session.error or session.failure, fix)
        return
    tokens = session.tokens
    yield Finding("Live session", f"{session.turn_count} calls, {tokens.total:,} tokens.")
    if any(each.execution_status is ExecutionStatus.SUCCEEDED for each in actions):
        yield Finding("Tool call", f"The model called {', '.join(a.tool_name for a in actions)}.")
    else:
        yield Finding("Tool call", "No tool ran.", f"Set {PREFIX}MODEL to a model that uses tools.")
    if tokens.cache_read:
        yield Finding("Prompt cache", f"Hit: {tokens.cache_read:,} tokens were read from it.")
    else:
        fix = "Check that the model caches prompts, and that no gateway drops `cache_control`."
        yield Finding("Prompt cache", "Missed, so every call pays for its whole prompt.", fix)


async def _first_session(desk: Desk) -> tuple[Session, list[Action]]:
    owner, _ = await found_organization(desk, Founding(name="Doctor", email="doctor@example.com"))
    agent = await request(desk, owner, OPERATIONS["createAgent"], _AGENT)
    trial = {"agentId": agent.id, "event": {"type": "custom.connection_test"}}
    await request(desk, owner, OPERATIONS["sendSandboxEvent"], trial)
    db = desk.read(owner).db
    ended = Session.select().where(Session.ended_at.is_not(None)).order_by(Session.id)
    while not (session := await db.first(Session, ended)):  # noqa: ASYNC110 (no signal is sent)
        await asyncio.sleep(_POLL_SECONDS)
    return session, await db.all(Action, Action.select())
