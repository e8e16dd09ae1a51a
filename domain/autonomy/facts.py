"""What an approval rule is told about a call."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from domain.actions.records import Facts
from domain.db import Record
from domain.db.sql import among
from domain.desk import Work
from domain.operations.definition import Operation
from domain.operations.perform import Call
from domain.operations.results import brief
from domain.rentals.records import CheckInState, Device, Property, Reservation, ReservationStatus
from domain.rentals.temperatures import in_local_unit

Json = dict[str, Any]

TAKES_THE_HOME = sa.and_(
    among(Reservation.status, [ReservationStatus.CONFIRMED, ReservationStatus.UNVERIFIED]),
    Reservation.check_in_state != CheckInState.NO_SHOW,
)

_EARLY_OR_LATE = timedelta(days=1)
_STAYS_AROUND = Reservation.select(
    Reservation.check_in_at, Reservation.check_out_at, Reservation.check_in_state
).where(
    Reservation.property_id == sa.bindparam("property"),
    Reservation.check_out_at > sa.bindparam("start"),
    Reservation.check_in_at <= sa.bindparam("end"),
    Reservation.check_in_state != CheckInState.CHECKED_OUT,
    TAKES_THE_HOME,
)


async def observe(work: Work, call: Call, home: Property | None) -> Facts:
    """The facts that may be different later, and so are kept with the action."""
    field = call.operation.locks or ""
    kind = call.operation.references.get(field)
    target = await work.db.find(kind, getattr(call.input, field)) if kind else None
    if isinstance(target, Device):
        target = await in_local_unit(work, target)
    return Facts(
        brief(target) | identity_of(target) if target else {},
        outline_of(home),
        await _is_occupied(work, home) if home else None,
    )


def arguments_of(tool: Operation, given: Json) -> Json:
    """Validated, so that `urgent` cannot slip past a rule about `URGENT`."""
    if tool.schema is not None:
        return given
    input = tool.input.model_validate(given)
    return input.model_dump(mode="json", by_alias=True, exclude_unset=True)


def identity_of(target: Record) -> Json:
    return {"id": target.id, "kind": target.noun, "name": target.label()}


def outline_of(home: Property | None) -> Json:
    if home is None:
        return {}
    return {"id": home.id, "name": home.name, "tags": home.tags, "groupIds": home.group_ids}


def clock_at(moment: datetime, zone: ZoneInfo) -> Json:
    local = moment.astimezone(zone)
    return {"hour": local.hour, "minute": local.minute, "weekday": local.isoweekday()}


def variables_of(facts: Facts) -> Json:
    """With no property there is no `occupied`, so a rule that needs it errs, and asks."""
    known = {"target": facts.target, "property": facts.property}
    return known if facts.occupied is None else known | {"occupied": facts.occupied}


async def _is_occupied(work: Work, home: Property) -> bool:
    now = work.now
    stays = await work.db.rows(
        _STAYS_AROUND, property=home.id, start=now - _EARLY_OR_LATE, end=now + _EARLY_OR_LATE
    )
    return any(
        start <= now < end or state is CheckInState.CHECKED_IN for start, end, state in stays
    )
