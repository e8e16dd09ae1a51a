"""Gives up on events."""

from typing import Any

from domain.desk import Work
from domain.events.records import Event, EventStatus, Lane

AGENT_DELETED = "Its agent was deleted."


def skipped(work: Work, reason: str) -> dict[str, Any]:
    """The columns of an event that is given up."""
    return {"status": EventStatus.SKIPPED, "skip_reason": reason, "settled_at": work.now}


async def skip_waiting_events(work: Work, agent_id: str) -> None:
    await work.db.run(
        Lane.update_where(Lane.agent_id == agent_id, Lane.due_at.is_not(None)).values(due_at=None)
    )
    await work.db.run(
        Event.update_where(Event.agent_id == agent_id, Event.status == EventStatus.PENDING).values(
            skipped(work, AGENT_DELETED)
        )
    )
