"""The fields of sessions, turns and actions, with secrets masked for the reader."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from domain.actions.masking import masked
from domain.actions.records import Action
from domain.agents.usage import estimated_cost as cost_of
from domain.events.records import Event
from domain.memory.records import MemoryVersion
from domain.sessions.records import Briefing, Prompt, Session, Tokens, Turn, turn_ids
from resolvers.context import Context
from resolvers.records import Resolver


class SessionTurn(NamedTuple):
    number: int
    text: str | None
    stop_reason: str | None
    tokens: Tokens
    created_at: datetime


def guarding_secrets(name: str) -> Resolver:
    def resolve(record: Session | Action, context: Context) -> Any:
        return masked(getattr(record, name), record.secrets, context.actor)

    return resolve


def tokens(name: str) -> Resolver:
    return lambda record, context: getattr(record.tokens, name)


def estimated_cost(session: Session, context: Context) -> Decimal | None:
    return cost_of(session.model, session.tokens)


def duration_ms(session: Session, context: Context) -> int | None:
    if session.ended_at is None:
        return None
    return min((session.ended_at - session.created_at) // timedelta(milliseconds=1), 2**31 - 1)


async def events(session: Session, context: Context) -> list[Event]:
    return await context.get_all(Event, (await context.get(Briefing, session.id)).event_ids)


async def memories_loaded(session: Session, context: Context) -> list[MemoryVersion]:
    briefing = await context.get(Briefing, session.id)
    return await context.get_all(MemoryVersion, briefing.memory_version_ids)


async def memories_omitted(session: Session, context: Context) -> int:
    return (await context.get(Briefing, session.id)).memories_omitted


async def briefing(session: Session, context: Context) -> Any:
    return masked((await context.get(Briefing, session.id)).text, session.secrets, context.actor)


async def system_prompt(session: Session, context: Context) -> str:
    prompt = await context.get(Prompt, session.prompt_id)
    return prompt.text


async def turns(session: Session, context: Context) -> list[SessionTurn]:
    found = await context.get_all(Turn, turn_ids(session))
    return [
        SessionTurn(
            turn.number,
            masked(turn.text, session.secrets, context.actor),
            turn.stop_reason,
            turn.tokens,
            turn.created_at,
        )
        for turn in found
    ]


async def reasoning(session: Session, context: Context) -> str | None:
    return "\n\n".join(turn.text for turn in await turns(session, context) if turn.text) or None


def is_confined(session: Session, context: Context) -> bool:
    return session.guest is not None
