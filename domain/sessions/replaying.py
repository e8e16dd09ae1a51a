"""What the engine needs to know of a session that replays another."""

from collections.abc import Sequence
from typing import NamedTuple

from domain.actions.records import Action, ApprovalStatus
from domain.agents.versions import Configuration, configuration_of
from domain.autonomy.records import Replay
from domain.db.sql import among
from domain.desk import Work
from domain.events.records import REPLAY, Event, Lane
from domain.events.skipping import skipped
from domain.forgetting.records import ERASED
from domain.sessions.records import Briefing, Outage, Session

CANCELLED = "The replay was cancelled."

_GONE = "The session to replay has been removed or erased."
_CALLS = Action.select().where(among(Action.session_id, "sessions")).order_by(Action.id)


class Rerun(NamedTuple):
    original: Session
    briefing: Briefing
    draft: Configuration
    model: str
    is_probe: bool


async def rerun_for(work: Work, lane: Lane, event: Event) -> Rerun | None:
    """What to run for a replay's event. If nothing can start, its lane is put off or moved on."""
    replay = await work.db.get(Replay, event.payload["replayId"])
    original = await work.db.find(Session, event.payload["sessionId"])
    briefing = original and await work.db.find(Briefing, original.id)
    if replay.cancelled_at or not original or not briefing or briefing.text == ERASED:
        reason = CANCELLED if replay.cancelled_at else _GONE
        work.db.update(event, **skipped(work, reason))
        work.wake(lane.agent_id)
        return None
    draft = await configuration_of(work, replay.version_id)
    model = draft.version.model or work.desk.policy.default_model
    outage = await work.db.find(Outage, model)
    if outage and outage.retry_at > work.now:
        work.db.update(lane, due_at=outage.retry_at)
        return None
    return Rerun(original, briefing, draft, model, is_probe=outage is not None)


async def is_cancelled(work: Work, event: Event) -> bool:
    replay = event.type == REPLAY and await work.db.get(Replay, event.payload["replayId"])
    return bool(replay and replay.cancelled_at)


async def calls_in(work: Work, session_ids: Sequence[str]) -> list[Action]:
    return await work.db.all(Action, _CALLS, sessions=session_ids)


async def recorded_calls(work: Work, event: Event) -> list[Action]:
    """The calls of the session that the event replays, but for those that were refused."""
    if event.type != REPLAY:
        return []
    made = await calls_in(work, [event.payload["sessionId"]])
    return [each for each in made if each.approval_status is not ApprovalStatus.REFUSED]
