"""Decides which of a lane's waiting events make its next batch."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

import msgspec
import sqlalchemy as sa

from domain import limits
from domain.db.sql import constant
from domain.desk import Work
from domain.events.records import FOLLOW_UP, REPLAY, Event, EventStatus, Lane
from domain.sessions.records import Session

_HOUR = timedelta(hours=1)
_IS_WAITING = (Event.lane_id == sa.bindparam("lane")) & (
    Event.status == constant(EventStatus.PENDING)
)
_IN_TURN = (Event.queued_at, Event.id)
_WAITING = Event.select().where(_IS_WAITING).order_by(*_IN_TURN).limit(limits.EVENTS_PER_BATCH + 1)
_OF_BATCH = _WAITING.where(Event.batch_id == sa.bindparam("batch"))
_HEAD = Event.select(Event.lane_id, Event.due_at).where(_IS_WAITING).order_by(*_IN_TURN).limit(1)
_OLDEST_OF_A_FULL_HOUR = (
    Session.select(Session.created_at)
    .where(
        Session.reservation_id == sa.bindparam("reservation"),
        Session.created_at > sa.bindparam("since"),
        Session.guest.is_not(None),
        Session.retry_of_id.is_(None),
        ~Session.sandbox,
    )
    .order_by(Session.created_at.desc())
    .offset(limits.GUEST_SESSIONS_PER_HOUR - 1)
    .limit(1)
)


async def next_due_times(work: Work, lane_ids: Sequence[str]) -> dict[str, datetime]:
    rows = await work.db.rows_for_each(_HEAD, [{"lane": each} for each in lane_ids])
    return {row[0]: row[1] for row in rows}


async def next_batches(work: Work, lanes: Sequence[Lane]) -> list[tuple[Lane, list[Event]]]:
    """A batch for each locked lane that has one ready. The others are put off until they do."""
    waiting: dict[str | None, list[Event]] = defaultdict(list)
    for event in await work.db.all_for_each(Event, _WAITING, [{"lane": lane.id} for lane in lanes]):
        waiting[event.lane_id].append(event)
    batches = []
    for lane in lanes:
        events = waiting[lane.id]
        ready_at = await _ready_at(work, events[0]) if events else None
        if ready_at is None or ready_at > work.now:
            work.db.update(lane, due_at=ready_at)
        elif batch_id := events[0].batch_id:
            batches.append(
                (lane, await work.db.all(Event, _OF_BATCH, lane=lane.id, batch=batch_id))
            )
        else:
            batches.append((lane, _new_batch(work, events)))
    return batches


async def _ready_at(work: Work, head: Event) -> datetime:
    if head.guest and head.reservation_id and not (head.batch_id or head.sandbox):
        window = {"reservation": head.reservation_id, "since": work.now - _HOUR}
        if oldest := await work.db.value(_OLDEST_OF_A_FULL_HOUR, **window):
            return max(head.due_at, oldest + _HOUR)
    return head.due_at


def _new_batch(work: Work, waiting: list[Event]) -> list[Event]:
    head = waiting[0]
    if head.type in (FOLLOW_UP, REPLAY) or len(waiting) == 1:
        return [head]
    batch: list[Event] = []
    size = 0
    for event in waiting:
        if (
            event.batch_id
            or event.type == FOLLOW_UP
            or (event.depth, event.guest) != (head.depth, head.guest)
        ):
            continue
        size += len(msgspec.json.encode(event.payload))
        if batch and (len(batch) == limits.EVENTS_PER_BATCH or size > limits.BATCH_BYTES):
            work.db.update(event, due_at=min(event.due_at, work.now))  # The rest follow at once.
            break
        batch.append(event)
    return batch
