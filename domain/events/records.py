"""Events, and the lanes in which they wait."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from domain.access.actor import Confinement
from domain.agents.records import Agent
from domain.db import (
    Col,
    Record,
    column,
    index,
    index_of_rarities,
    reference,
    sealed,
    unscoped_index,
)
from domain.rentals.records import Property, Reservation

GUEST_MESSAGE = "reservation.guest_message"
FOLLOW_UP = "agent.follow_up"
REPLAY = "agent.replay"
DEEPEST = 3

EVENT_TYPES = {
    "device.temperature_change": "A thermostat or sensor reports a new reading.",
    "device.lock_access": "A lock is opened.",
    "device.sensor_alert": "A sensor raises an alert, such as noise or motion.",
    "device.offline": "A device stops answering.",
    "reservation.created": "A reservation is made.",
    "reservation.checked_in": "A guest arrives.",
    "reservation.checked_out": "A guest leaves.",
    GUEST_MESSAGE: "A guest writes.",
    "task.overdue": "A task passes its due date.",
    "task.completed": "A task is completed.",
}


class EventStatus(StrEnum):
    """UNROUTED: no agent held its type when it came."""

    UNROUTED = "UNROUTED"
    PENDING = "PENDING"
    PROCESSING = "PROCESSING"
    PROCESSED = "PROCESSED"
    SKIPPED = "SKIPPED"


class Event(Record, table="events", prefix="evt", viewed_with="view_agents"):
    type: Col[str]
    status: Col[EventStatus]
    agent_id: Col[str | None] = reference(Agent)
    lane_id: Col[str | None]
    property_id: Col[str | None] = reference(Property)
    reservation_id: Col[str | None] = reference(Reservation)
    entity_type: Col[str | None]
    entity_id: Col[str | None]
    payload: Col[Any] = sealed()
    sandbox: Col[bool] = column(default=False)
    dry_run: Col[bool] = column(default=False)
    guest: Col[Confinement | None]
    """Set if a guest's words are its source, however indirectly."""
    depth: Col[int] = column(default=0)
    chain_id: Col[str | None]
    """For a follow-up, the chain of the session that scheduled it."""
    batch_id: Col[str | None]
    """Set once it has been tried. Events that share it are tried again together."""
    session_ids: Col[list[str]] = column(default=[])
    failed_attempts: Col[int] = column(default=0)
    skip_reason: Col[str | None]
    idempotency_key: Col[str | None]
    trace_parent: Col[str | None]
    """With tracing on, the span that caused it."""
    queued_at: Col[datetime]
    """Its place in the lane: the time when it was first due."""
    due_at: Col[datetime]
    created_at: Col[datetime]
    settled_at: Col[datetime | None]

    previewed = False
    indexes = (
        index("lane_id", "queued_at", "id", where="status = 'PENDING'"),
        index("idempotency_key", unique=True, where="idempotency_key IS NOT NULL"),
        index("reservation_id", where="reservation_id IS NOT NULL"),
        index_of_rarities(status=["SKIPPED", "UNROUTED"]),
    )


class Lane(Record, table="lanes", prefix="lane"):
    """Runs one session at a time. Its id is the agent's, a slash, and what sets the lane apart."""

    agent_id: Col[str]
    sandbox: Col[bool]
    due_at: Col[datetime | None]
    """No batch starts before this. None while the lane is empty."""
    session_id: Col[str | None]

    previewed = False
    indexes = (
        unscoped_index("agent_id", "due_at", where="due_at IS NOT NULL AND session_id IS NULL"),
    )
