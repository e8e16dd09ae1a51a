"""Ends sessions, settles or releases their events, and frees their lanes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from domain import feed
from domain.actions.records import Action, ApprovalStatus
from domain.agents.records import Agent
from domain.db.ids import new_id
from domain.db.sql import among
from domain.desk import Work
from domain.events.records import Event, EventStatus, Lane
from domain.events.skipping import AGENT_DELETED, skipped
from domain.sessions import outages
from domain.sessions.batches import next_due_times
from domain.sessions.records import Session, SessionFailure, SessionStatus
from domain.sessions.steps import Failure

ATTEMPTS = 3
_LATER_RETRY_FACTOR = 6

_ANY_ACCEPTED_CALL = (
    Action.select(Action.id)
    .where(among(Action.session_id, "sessions"), Action.approval_status != ApprovalStatus.REFUSED)
    .limit(1)
)


class Ending(NamedTuple):
    session: Session
    events: list[Event]
    failure: Failure | None
    columns: dict[str, Any]
    """Other changes to the session, to be written along with its end."""


async def end_sessions(work: Work, agent: Agent, endings: Sequence[Ending]) -> None:
    # Locked before the queue is read, so that an event published meanwhile is not overlooked.
    lanes = await work.db.get_all(Lane, [each.session.lane_id for each in endings], lock=True)
    for session, events, failure, columns in endings:
        work.db.update(
            session,
            **columns | {"hold": 0},
            status=SessionStatus.FAILED if failure else SessionStatus.COMPLETED,
            failure=failure and failure.kind,
            error=failure and failure.message,
            ended_at=work.now,
        )
        work.announce(
            feed.Kind.SESSION_FINISHED,
            subject_id=session.id,
            agent_id=agent.id,
            session_id=session.id,
        )
        if failure is None:
            _change(work, events, status=EventStatus.PROCESSED, settled_at=work.now)
        else:
            await _release(work, agent, session, events, failure)
    due = await next_due_times(work, [lane.id for lane in lanes])
    for lane in lanes:
        # A lane with more to do goes behind those that are already waiting.
        due_at = max(due[lane.id], work.now) if lane.id in due else None
        work.db.update(lane, session_id=None, due_at=due_at)
        if due_at:
            work.wake(agent.id, due_at)


async def _release(
    work: Work, agent: Agent, session: Session, events: list[Event], failure: Failure
) -> None:
    again = {"status": EventStatus.PENDING, "due_at": work.now}
    attempts = max(event.failed_attempts for event in events) + 1
    if failure.kind is SessionFailure.PROVIDER_UNAVAILABLE:
        await outages.begin_or_extend(work, session, failure)
    if agent.deleted_at:
        _change(work, events, **skipped(work, AGENT_DELETED))
    elif not failure.kind.charges_attempt:
        _change(work, events, **again)
    elif len(events) > 1 and not await work.db.value(
        _ANY_ACCEPTED_CALL, sessions=events[0].session_ids
    ):
        # One of them may be the cause, and the others should not be skipped with it.
        middle = len(events) // 2
        for half in (events[:middle], events[middle:]):
            _change(work, half, **again, batch_id=new_id("batch"))
    elif attempts >= ATTEMPTS:
        reason = f"It failed {attempts} times. Its last session says why."
        _change(work, events, **skipped(work, reason), failed_attempts=attempts)
    else:
        delay = work.desk.policy.retry_delay * _LATER_RETRY_FACTOR ** (attempts - 1)
        _change(work, events, **again | {"due_at": work.now + delay}, failed_attempts=attempts)


def _change(work: Work, events: list[Event], **changes: Any) -> None:
    for event in events:
        work.db.update(event, **changes)
