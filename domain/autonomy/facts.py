"""What an approval rule is told about a call."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

import pydantic
import sqlalchemy as sa

from domain.actions.records import Facts
from domain.cache import memoized
from domain.db import Record
from domain.db.sql import among
from domain.desk import Work
from domain.operations.definition import Operation
from domain.operations.perform import Call
from domain.operations.results import brief
from domain.rentals.records import CheckInState, Device, Property, Reservation, ReservationStatus
from domain.rentals.temperatures import in_local_unit

Json = dict[str, Any]

CLOCK: dict[str, Callable[[datetime], int]] = {
    "hour": attrgetter("hour"),
    "minute": attrgetter("minute"),
    "weekday": datetime.isoweekday,
}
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


def arguments_of(tool: Operation, given: Json, only: Iterable[str] | None = None) -> Json:
    """Validated, so that `urgent` cannot slip past a rule about `URGENT`."""
    if tool.schema is not None:
        return given
    validators, arguments = _validators(tool), {}
    for name in given if only is None else only:
        try:
            validate, dump = validators[name]
            value = given[name]
            arguments[name] = None if value is None else dump(validate(value), mode="json")
        except (KeyError, pydantic.ValidationError):
            continue  # It was not given, or has been erased from the log.
    return arguments


@memoized
def _validators(tool: Operation) -> dict[str, tuple[Callable[..., Any], Callable[..., Any]]]:
    """One for each field, since a trial reads a single field of very many calls."""
    adapters: dict[str, pydantic.TypeAdapter[Any]] = {
        field.alias or name: pydantic.TypeAdapter(field.rebuild_annotation())
        for name, field in tool.input.model_fields.items()
    }
    return {
        name: (each.validator.validate_python, each.serializer.to_python)
        for name, each in adapters.items()
    }


def identity_of(target: Record) -> Json:
    return {"id": target.id, "kind": target.noun, "name": target.label()}


def outline_of(home: Property | None) -> Json:
    if home is None:
        return {}
    return {"id": home.id, "name": home.name, "tags": home.tags, "groupIds": home.group_ids}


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
