"""Stores an event, and puts it in the lane of the agent that holds its type."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from domain.access.actor import Confinement
from domain.agents.records import Agent, BatchBy, Stream
from domain.db import ORG, Record
from domain.db.ids import new_id
from domain.db.sql import upsert
from domain.desk import Work
from domain.events.records import DEEPEST, GUEST_MESSAGE, Event, EventStatus, Lane
from domain.messages.thread import keep_incoming
from domain.operations.results import plain
from domain.tracing import TRACE_PARENT

TOO_DEEP = f"It is more than {DEEPEST} steps from an outside event, so agents may be in a loop."

_new_lane = upsert(Lane.table).values(
    organization_id=ORG,
    id=sa.bindparam("key"),
    agent_id=sa.bindparam("agent_id"),
    sandbox=sa.bindparam("sandbox"),
    due_at=sa.bindparam("due_at"),
)
_OPEN_LANE = _new_lane.on_conflict_do_update(
    index_elements=["organization_id", "id"],
    set_={"due_at": _new_lane.excluded.due_at},
    # A lane that is due earlier is not written again, but it is locked all the same.
    where=Lane.due_at.is_(None) | (Lane.due_at > _new_lane.excluded.due_at),
)


async def emit(
    work: Work,
    event_type: str,
    subject: Record,
    payload: dict[str, Any],
    *,
    guest: Confinement | None = None,
) -> Event:
    """An operation's own event about a record, stored in the operation's transaction.

    Give `guest` if the record holds text that a guest's session wrote.
    """
    origin, guest = work.origin, work.guest or guest
    if guest and not subject.open_to(guest):
        # A person approved a change beyond the stay. Its news must not reach that guest, and the
        # guest's words must not reach the other stay.
        guest = Confinement(None, None)
    return await route(
        work,
        type=event_type,
        entity_type=subject.noun,
        entity_id=subject.id,
        payload=plain(payload),
        depth=origin.depth + 1 if origin else 0,
        guest=guest,
        **subject.place()._asdict(),
    )


async def route(work: Work, **values: Any) -> Event:
    if values["type"] == GUEST_MESSAGE and values["reservation_id"]:
        keep_incoming(work, values["reservation_id"], values["property_id"], values["payload"])
    stream = await work.db.find(Stream, values["type"])
    agent = stream and await work.db.get(Agent, stream.agent_id)
    if agent and values.get("depth", 0) <= DEEPEST:
        return enqueue(
            work, agent, work.now + timedelta(seconds=agent.batch_window_seconds), **values
        )
    return work.db.insert(
        Event,
        status=EventStatus.SKIPPED if agent else EventStatus.UNROUTED,
        skip_reason=TOO_DEEP if agent else None,
        agent_id=agent and agent.id,
        **dict.fromkeys(("queued_at", "due_at", "created_at", "settled_at"), work.now),
        **values,
    )


def enqueue(work: Work, agent: Agent, due_at: datetime, **values: Any) -> Event:
    values["id"] = new_id(Event.prefix)
    if values["type"] == GUEST_MESSAGE and not values.get("guest"):
        values["guest"] = Confinement(values["reservation_id"], values["property_id"])
    if "lane_id" not in values:
        values["lane_id"] = f"{agent.id}/{_lane_name(agent, values)}"
    event = work.db.insert(
        Event,
        status=EventStatus.PENDING,
        agent_id=agent.id,
        trace_parent=TRACE_PARENT.get(),
        queued_at=due_at,
        due_at=due_at,
        created_at=work.now,
        **values,
    )
    open_lane(work, event)
    return event


def open_lane(work: Work, event: Event) -> None:
    """Makes the event's lane due no later than the event."""
    assert event.agent_id
    lane = {"agent_id": event.agent_id, "sandbox": event.sandbox, "due_at": event.due_at}
    work.db.queue(_OPEN_LANE, key=event.lane_id, **lane)
    work.wake(event.agent_id, event.due_at)


def _lane_name(agent: Agent, event: dict[str, Any]) -> str:
    guest: Confinement | None = event.get("guest")
    if event.get("sandbox"):
        return str(event["id"])
    if guest:
        return str(guest.reservation_id or event["id"])
    return str(event.get("property_id") or "") if agent.batch_by is BatchBy.PROPERTY else ""
