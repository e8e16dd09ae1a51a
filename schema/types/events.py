from datetime import datetime
from typing import Any

from domain.agents.records import Agent
from domain.events.records import Event, EventStatus
from domain.rentals.records import Property, Reservation
from domain.sessions.records import Session
from schema.declare import field, reference, shows


@shows(Event)
class EventType:
    """Something that happened, for an agent to handle."""

    type: str = field("A built-in type, agent.follow_up, or custom.NAME.")
    status: EventStatus = field("How far it has come.")
    agent: Agent | None = reference("The agent that it was routed to.")
    property: Property | None = reference("Where it happened.")
    reservation: Reservation | None = reference("The stay that it concerns.")
    entity_type: str | None = field("The kind of thing that it is about.")
    entity_id: str | None = field("That thing's id.")
    payload: Any = field("As it was given.")
    sandbox: bool = field("Whether it was sent to try an agent.")
    dry_run: bool = field("Whether its session is a dry run.")
    failed_attempts: int = field("At three, it is SKIPPED.")
    skip_reason: str | None = field("Why it is SKIPPED.")
    sessions: list[Session] = reference("Every attempt at it, oldest first.", "session_ids")
    depth: int = field("0 for an outside event, and one more than its cause for any other.")
    due_at: datetime = field("When its window closes, or its retry or follow-up is due.")
    created_at: datetime = field("When it was stored.")
