"""Holds each organization to its limit of waiting events, without a count for each publish."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from domain import limits
from domain.db.sql import constant
from domain.desk import Desk, Work
from domain.errors import LimitExceeded
from domain.events.records import Event, EventStatus

_COUNTS_TO_FILL = 25
_FRESH = timedelta(seconds=1)
_WAITING = Event.select(sa.func.count()).where(Event.status == constant(EventStatus.PENDING))


@dataclass
class _Estimate:
    counted: int = 0
    counted_at: datetime | None = None
    added: int = 0


def _estimates(desk: Desk) -> dict[str, _Estimate]:
    return defaultdict(_Estimate)


async def require_room(work: Work, arriving: int) -> None:
    """Counts once for each 25th of the limit that this process takes in, and when it seems full."""
    estimate, most = work.desk.once(_estimates)[work.actor.organization_id], limits.WAITING_EVENTS

    def is_full() -> bool:
        return estimate.counted + estimate.added + arriving > most

    is_fresh = estimate.counted_at and work.now - estimate.counted_at < _FRESH
    if estimate.added >= most / _COUNTS_TO_FILL or (is_full() and not is_fresh):
        estimate.counted = await work.db.value(_WAITING)
        estimate.counted_at, estimate.added = work.now, 0
    if is_full():
        raise LimitExceeded(
            f"An organization holds {most:,} waiting events at most. "
            "See whether an agent is paused or over its budget.",
            "events",
        )
    estimate.added += arriving
