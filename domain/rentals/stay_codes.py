"""At a property that asks for it, each confirmed stay has a code on each lock.

A job compares stays with their codes, so it does not matter what changed a stay. It acts only when
the stay changes: a code that a person edits or deletes is left as they left it.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import sqlalchemy as sa

from domain import audit
from domain.access.actor import Actor
from domain.connectors import code_writes
from domain.db import Col, Record, index, reference
from domain.desk import Desk, Work
from domain.errors import Conflict, OutsideFailure
from domain.limits import NAME_CHARACTERS
from domain.operations.definition import Outside, mutation
from domain.operations.inputs import Input, about
from domain.rentals import commands
from domain.rentals.codes import CreateCodeInput, create_code
from domain.rentals.commands import CodeOutcome
from domain.rentals.fields import PropertyId
from domain.rentals.records import (
    AccessCode,
    Device,
    DeviceType,
    PendingChange,
    Property,
    Reservation,
    ReservationStatus,
)

# A stay that is extended soon after it has ended gets its PIN back.
_FOLLOWED_AFTER_CHECK_OUT = timedelta(days=7)


class StayCode(Record, table="stay_codes", prefix="staycode"):
    """Ties a code to a stay, with the stay's place and dates as the code last followed them."""

    reservation_id: Col[str] = reference(Reservation)
    device_id: Col[str] = reference(Device)
    code_id: Col[str] = reference(AccessCode)
    property_id: Col[str]
    check_in_at: Col[datetime]
    check_out_at: Col[datetime]

    previewed = False
    indexes = (index("reservation_id", "device_id", unique=True),)


def _same(one: type[Record], other: type[Record], *conditions: Any) -> sa.ColumnElement[bool]:
    return sa.and_(one.organization_id == other.organization_id, *conditions)


_WITHOUT_A_CODE = (
    sa.select(Property.organization_id, Reservation.id, Device.id.label("device_id"))
    .where(
        Property.stay_codes,
        _same(Device, Property, Device.property_id == Property.id),
        Device.type == DeviceType.LOCK,
        Device.supports_codes,
        Device.deleted_at.is_(None),
        _same(Reservation, Property, Reservation.property_id == Property.id),
        Reservation.status == ReservationStatus.CONFIRMED,
        Reservation.check_out_at > sa.bindparam("now"),
        ~sa.exists().where(
            _same(StayCode, Reservation, StayCode.reservation_id == Reservation.id),
            StayCode.device_id == Device.id,
        ),
    )
    .order_by(Reservation.check_in_at)
)
_OUT_OF_STEP = sa.select(
    StayCode.organization_id, StayCode.reservation_id, StayCode.device_id
).where(
    _same(StayCode, Reservation, StayCode.reservation_id == Reservation.id),
    sa.or_(
        Reservation.status != ReservationStatus.CONFIRMED,
        Reservation.property_id != StayCode.property_id,
        Reservation.check_in_at != StayCode.check_in_at,
        Reservation.check_out_at != StayCode.check_out_at,
        Reservation.check_out_at < sa.bindparam("long_ago"),
    ),
)


class SetStayCodesInput(Input):
    property_id: PropertyId = about("The property.")
    enabled: bool = about("Whether its confirmed stays get door codes.")


@mutation("modify_codes", locks="property_id")
async def set_stay_codes(work: Work, input: SetStayCodesInput) -> Property:
    """Gives each confirmed stay at a property a code on each of its locks, which moves with the
    stay and goes if it is cancelled. Turned off, it makes no more, and those made still follow."""
    work.actor.require("modify_properties")
    home = await work.db.get(Property, input.property_id)
    audit.note_changes(work, "property.stay_codes_changed", home, {"stay_codes": input.enabled})
    return work.db.update(home, stay_codes=input.enabled)


async def follow_stays(desk: Desk) -> None:
    now, db = desk.clock.now(), desk.database.unscoped()
    stale = await db.rows(_OUT_OF_STEP, long_ago=now - _FOLLOWED_AFTER_CHECK_OUT)
    for organization_id, stay_id, lock_id in [*stale, *await db.rows(_WITHOUT_A_CODE, now=now)]:
        # A lock that is offline or busy gets its turn in a later round.
        with suppress(OutsideFailure, Conflict):
            await desk.transact(Actor.system(organization_id), partial(_follow, stay_id, lock_id))


async def _follow(stay_id: str, lock_id: str, work: Work) -> None:
    stay = await work.db.get(Reservation, stay_id, lock=True)
    lock = await work.db.get(Device, lock_id, lock=True)
    pair = StayCode.reservation_id == stay_id, StayCode.device_id == lock_id
    tie = await work.db.first(StayCode, StayCode.select().where(*pair))
    is_wanted = (
        stay.status is ReservationStatus.CONFIRMED
        and stay.check_out_at > work.now
        and stay.property_id == lock.property_id
        and not lock.is_gone()
    )
    followed = {
        name: getattr(stay, name) for name in ("property_id", "check_in_at", "check_out_at")
    }
    if tie is None:
        if is_wanted:
            code = await _existing(work, stay, lock) or await _new(work, stay, lock)
            work.db.insert(
                StayCode, reservation_id=stay_id, device_id=lock_id, code_id=code.id, **followed
            )
        return
    code = await work.db.get(AccessCode, tie.code_id, lock=True)
    is_live = not code.is_gone() and code.pending is not PendingChange.REMOVE
    is_live &= code.reservation_id == stay_id
    if not is_wanted:
        work.db.delete(tie)
        if is_live:
            await _settled(work, await commands.delete_code(work, lock, code))
    elif any(getattr(tie, name) != value for name, value in followed.items()):
        work.db.update(tie, **followed)
        if is_live:
            window = {"starts_at": stay.check_in_at, "ends_at": stay.check_out_at}
            await _settled(work, await commands.update_code(work, lock, code, window))


async def _existing(work: Work, stay: Reservation, lock: Device) -> AccessCode | None:
    """A code that someone has already made for this guest, who may have been told its PIN."""
    theirs = AccessCode.select().where(
        AccessCode.reservation_id == stay.id,
        AccessCode.device_id == lock.id,
        AccessCode.deleted_at.is_(None),
        AccessCode.ends_at > work.now,
    )
    found = await work.db.all(AccessCode, theirs.order_by(AccessCode.id))
    if any(each.pending is PendingChange.PUT for each in found):
        raise Conflict("The lock may yet refuse this code.")
    return next((each for each in found if each.pending is not PendingChange.REMOVE), None)


async def _new(work: Work, stay: Reservation, lock: Device) -> AccessCode:
    name = stay.guest_name or stay.confirmation_code or "Guest"
    wanted = CreateCodeInput(device_id=lock.id, reservation_id=stay.id, name=name[:NAME_CHARACTERS])
    return await _settled(work, await create_code(work, wanted))


async def _settled(work: Work, outcome: CodeOutcome) -> AccessCode:
    if isinstance(outcome, Outside):
        await code_writes.leave_to_workers(work, outcome.expected.id)
        return outcome.expected
    return outcome
