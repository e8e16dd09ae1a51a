"""An organization's records as plain values, read a page at a time, with known secrets masked."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic.alias_generators import to_camel

from domain.access.actor import Actor
from domain.access.records import Member, Organization, Role
from domain.actions.masking import Secrets, masked_exactly
from domain.actions.records import Action
from domain.agents.budget import DailyUsage
from domain.agents.records import Agent, AgentVersion, Skill, SkillVersion, Stream
from domain.audit import AuditEntry
from domain.autonomy.records import Replay
from domain.cache import memoized
from domain.census import TOKEN_KINDS
from domain.db import Record
from domain.db.types import Sealed
from domain.desk import Desk, Work
from domain.events.records import Event
from domain.memory.records import MemoryVersion
from domain.messages.records import GuestMessage, TeamNotice
from domain.messages.secrets import secrets_at
from domain.rentals.records import (
    AccessCode,
    Department,
    Device,
    Property,
    PropertyGroup,
    Reservation,
    Task,
)
from domain.sessions.records import Briefing, Prompt, Session, Turn, turn_ids
from domain.webhooks.records import WebhookDelivery

R = TypeVar("R", bound=Record)
Line = dict[str, Any]

_PAGE = 200
_TOKENS = {to_camel(each): each for each in TOKEN_KINDS}
# Any other kind gives all its columns that are not encrypted.
_COLUMNS: dict[type[Record], str] = {
    Event: """id type status agent_id property_id reservation_id entity_type entity_id payload
        sandbox dry_run depth idempotency_key session_ids failed_attempts skip_reason due_at
        created_at settled_at""",
    Session: """id agent_id version_id model status sandbox dry_run depth property_id reservation_id
        retry_of_id failure error created_at ended_at""",
    Action: """id agent_id session_id turn sandbox property_id reservation_id tool_name arguments
        edited_arguments permission_mode approval_status held_reason rule preview execution_status
        result error decided_by_id decided_at decision_reason executed_at created_at""",
    MemoryVersion: """id memory_id scope scope_id version content confidence source status author_id
        session_id from_guest created_at superseded_at""",
    GuestMessage: "id reservation_id property_id direction text sender_id deliverable created_at",
    TeamNotice: "id text urgent property_id reservation_id sender_id from_guest created_at",
    AuditEntry: "id change subject_id subject_name member_id before after created_at",
}
_AFTER_SESSIONS: tuple[type[Record], ...] = (
    *(Action, GuestMessage, TeamNotice, MemoryVersion),
    *(AuditEntry, DailyUsage, Replay, WebhookDelivery),
    *(Organization, Role, Member),
    *(Agent, AgentVersion, Stream, Skill, SkillVersion),
    *(Department, PropertyGroup, Property, Reservation, Task, Device, AccessCode),
)
# In the back office these may equal a PIN by chance, as any number may, so they are never masked.
_IDENTIFIERS = {
    *("postalCode", "guestPhone", "phoneLast4", "confirmationCode"),
    *("externalId", "remoteId", "sourceKey", "sourceUid"),
}


async def export(desk: Desk, organization_id: str) -> AsyncIterator[Line]:
    """One kind of record after another, each in the order of its ids."""
    actor = Actor.system(organization_id)
    async for work, events in _pages(desk, actor, Event):
        await work.db.preload(Session, (each for event in events for each in event.session_ids))
        for event, secrets in await _with_secrets(work, events):
            yield _line(event, secrets | await _secrets_of(work, event.session_ids))
    async for work, sessions in _pages(desk, actor, Session):
        await work.db.preload(Briefing, (each.id for each in sessions))
        await work.db.preload(Turn, (each for session in sessions for each in turn_ids(session)))
        for session, secrets in await _with_secrets(work, sessions):
            yield _line(session, secrets) | await _transcript(work, session, secrets)
    for kind in _AFTER_SESSIONS:
        async for work, records in _pages(desk, actor, kind):
            for record, secrets in await _with_secrets(work, records):
                yield _line(record, secrets)


async def _pages(desk: Desk, actor: Actor, kind: type[R]) -> AsyncIterator[tuple[Work, list[R]]]:
    """Each page comes with a reader of its own, so that what it remembers goes with the page."""
    page = kind.select().where(kind.id > sa.bindparam("after")).order_by(kind.id).limit(_PAGE)
    after = ""
    while rows := await (work := desk.read(actor)).db.all(kind, page, after=after):
        yield work, rows
        after = rows[-1].id


async def _with_secrets(work: Work, records: list[R]) -> list[tuple[R, Secrets]]:
    """Those that each record is known to hold, and those of its property."""
    subjects = await _subjects_of(work, records)
    known = await secrets_at(work, [each.place().property_id for each in subjects])
    return [
        (record, secrets | (vars(record).get("secrets") or {}))
        for record, secrets in zip(records, known, strict=True)
    ]


async def _subjects_of(work: Work, records: Sequence[Record]) -> list[Record]:
    """Each record or, for a memory or an audit entry, the property or stay that it is about."""
    about = {each.id: each.scope_id for each in records if isinstance(each, MemoryVersion)}
    about |= {each.id: each.subject_id for each in records if isinstance(each, AuditEntry)}
    found: dict[str | None, Record] = {}
    for kind in (Property, Reservation):
        ids = {each for each in about.values() if Record.kind_of(each) is kind}
        found |= {each.id: each for each in await work.db.get_all(kind, ids)}
    return [found.get(about.get(each.id), each) for each in records]


def _line(record: Record, secrets: Secrets) -> Line:
    kind = type(record)
    name, columns = _layout(kind)
    values = {key: getattr(record, each) for key, each in columns}
    if secrets:
        texts = [key for key, value in values.items() if kind in _COLUMNS or _is_prose(key, value)]
        shown = masked_exactly([values[key] for key in texts], secrets)
        values |= dict(zip(texts, shown, strict=True))
    return {"record": name} | values


def _is_prose(key: str, value: object) -> bool:
    return isinstance(value, str | list) and key not in _IDENTIFIERS


@memoized
def _layout(kind: type[Record]) -> tuple[str, list[tuple[str, str]]]:
    """What the export calls the kind, and each of its columns."""
    unencrypted = [
        each.name
        for each in kind.table.columns
        if not isinstance(each.type, Sealed) and each.name not in ("organization_id", "keywords")
    ]
    columns = _COLUMNS[kind].split() if kind in _COLUMNS else unencrypted
    return to_camel(kind.noun.replace(" ", "_")), [(to_camel(each), each) for each in columns]


async def _secrets_of(work: Work, session_ids: Sequence[str]) -> Secrets:
    sessions = await work.db.get_all(Session, session_ids)
    return {text: needed for each in sessions for text, needed in (each.secrets or {}).items()}


async def _transcript(work: Work, session: Session, secrets: Secrets) -> Line:
    line: Line = {"tokens": _tokens(session)}
    if briefing := await work.db.find(Briefing, session.id):  # Retention may just have run.
        prompt = await work.db.get(Prompt, session.prompt_id)
        line |= {
            "systemPrompt": masked_exactly(prompt.text, secrets),
            "briefing": masked_exactly(briefing.text, secrets),
            "eventIds": briefing.event_ids,
            "memoryVersionIds": briefing.memory_version_ids,
            "memoriesOmitted": briefing.memories_omitted,
        }
    line["turns"] = [
        {
            "number": turn.number,
            "text": masked_exactly(turn.text, secrets),
            "stopReason": turn.stop_reason,
            "tokens": _tokens(turn),
            "createdAt": turn.created_at,
        }
        for turn in await work.db.get_all(Turn, turn_ids(session))
    ]
    return line


def _tokens(spender: Session | Turn) -> dict[str, int]:
    return {key: getattr(spender.tokens, each) for key, each in _TOKENS.items()}
