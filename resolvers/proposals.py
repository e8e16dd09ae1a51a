"""What an approver needs beside a proposal, without reading its whole session."""

from domain.actions.masking import masked
from domain.actions.previews import changes_since
from domain.actions.records import Action
from domain.events.records import Event
from domain.sessions.records import Briefing, Session
from resolvers.context import Context
from resolvers.sessions import turns

CAUSES = 3


async def rationale(action: Action, context: Context) -> str | None:
    session = await context.fetch(Session, action.session_id) if action.session_id else None
    written = [turn for turn in await turns(session, context) if turn.text] if session else []
    beside = [turn for turn in written if turn.number == action.turn]
    return (beside or written)[-1].text if written else None


async def causes(action: Action, context: Context) -> list[Event]:
    briefing = await context.fetch(Briefing, action.session_id) if action.session_id else None
    events = await context.get_all(Event, briefing.event_ids) if briefing else []
    events = sorted(events, key=lambda event: event.property_id == action.property_id)
    return events[-CAUSES:][::-1]


async def stale(action: Action, context: Context) -> bool:
    return await stale_key(action, context) is not None


async def stale_key(action: Action, context: Context) -> str | None:
    return (await context.load(changes_since, action)).key


async def stale_reasons(action: Action, context: Context) -> list[str]:
    staleness = await context.load(changes_since, action)
    return list(masked(staleness.reasons, action.secrets, context.actor))
