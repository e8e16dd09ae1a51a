"""An organization's history as plain values, read a page at a time, with every secret masked."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic.alias_generators import to_camel

from domain.access.actor import Actor
from domain.actions.masking import masked
from domain.actions.records import Action
from domain.cache import memoized
from domain.db import Record
from domain.desk import Desk, Work
from domain.events.records import Event
from domain.memory.records import MemoryVersion
from domain.sessions.records import Briefing, Prompt, Session, Turn, turn_ids

R = TypeVar("R", bound=Record)
Line = dict[str, Any]

_PAGE = 200
_TOKENS = "uncached cache_read cache_write output"
_EVENT = """id type status agent_id property_id reservation_id entity_type entity_id payload sandbox
    depth session_ids failed_attempts skip_reason due_at created_at settled_at"""
_SESSION = """id agent_id version_id model status sandbox dry_run property_id reservation_id
    retry_of_id failure error created_at ended_at"""
_ACTION = """id agent_id session_id turn sandbox property_id reservation_id tool_name arguments
    edited_arguments permission_mode approval_status held_reason execution_status result error
    decided_by_id decided_at decision_reason executed_at created_at"""
_MEMORY_VERSION = """id memory_id scope scope_id version content confidence source status author_id
    session_id from_guest created_at superseded_at"""


async def export(desk: Desk, organization_id: str) -> AsyncIterator[Line]:
    """Events, sessions, actions and memory versions, each kind oldest first."""
    actor = Actor.system(organization_id)
    async for work, events in _pages(desk, actor, Event):
        await work.db.preload(Session, (each for event in events for each in event.session_ids))
        for event in events:
            yield _line("event", event, _EVENT, await _secrets_of(work, event.session_ids))
    async for work, sessions in _pages(desk, actor, Session):
        await work.db.preload(Briefing, (each.id for each in sessions))
        await work.db.preload(Turn, (each for session in sessions for each in turn_ids(session)))
        for session in sessions:
            line = _line("session", session, _SESSION, session.secrets)
            yield line | masked(await _transcript(work, session), session.secrets, None)
    async for _, actions in _pages(desk, actor, Action):
        for action in actions:
            yield _line("action", action, _ACTION, action.secrets)
    async for _, versions in _pages(desk, actor, MemoryVersion):
        for version in versions:
            yield _line("memoryVersion", version, _MEMORY_VERSION, None)


async def _pages(desk: Desk, actor: Actor, kind: type[R]) -> AsyncIterator[tuple[Work, list[R]]]:
    """Each page comes with a reader of its own, so that what it remembers goes with the page."""
    page = kind.select().where(kind.id > sa.bindparam("after")).order_by(kind.id).limit(_PAGE)
    after = ""
    while rows := await (work := desk.read(actor)).db.all(kind, page, after=after):
        yield work, rows
        after = rows[-1].id


def _line(name: str, record: Record, columns: str, secrets: dict[str, str] | None) -> Line:
    values = {key: getattr(record, each) for key, each in _keys(columns)}
    if secrets:
        values = {key: masked(value, secrets, None) for key, value in values.items()}
    return {"record": name} | values


@memoized
def _keys(columns: str) -> list[tuple[str, str]]:
    return [(to_camel(each), each) for each in columns.split()]


async def _secrets_of(work: Work, session_ids: Sequence[str]) -> dict[str, str]:
    sessions = await work.db.get_all(Session, session_ids)
    return {text: needed for each in sessions for text, needed in (each.secrets or {}).items()}


async def _transcript(work: Work, session: Session) -> Line:
    line: Line = {"tokens": _tokens(session)}
    if briefing := await work.db.find(Briefing, session.id):  # Retention may just have run.
        prompt = await work.db.get(Prompt, session.prompt_id)
        line |= {
            "systemPrompt": prompt.text,
            "briefing": briefing.text,
            "eventIds": briefing.event_ids,
            "memoryVersionIds": briefing.memory_version_ids,
            "memoriesOmitted": briefing.memories_omitted,
        }
    line["turns"] = [
        {
            "number": turn.number,
            "text": turn.text,
            "stopReason": turn.stop_reason,
            "tokens": _tokens(turn),
            "createdAt": turn.created_at,
        }
        for turn in await work.db.get_all(Turn, turn_ids(session))
    ]
    return line


def _tokens(spender: Session | Turn) -> dict[str, int]:
    return {key: getattr(spender.tokens, each) for key, each in _keys(_TOKENS)}
