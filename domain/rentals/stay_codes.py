"""A code follows its stay. At a property that asks for it, each confirmed stay is given one.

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
from domain.db import Record
from domain.db.sql import among
from domain.desk import Desk, Work
from domain.errors import Conflict, OutsideFailure
from domain.limits import NAME_CHARACTERS
from domain.operations.definition import Outside, mutation
from domain.operations.inputs import Input, about
from domain.rentals import commands, storing
from domain.rentals.code_ties import FOLLOWED, CodeTie, tie
from domain.rentals.codes import CreateCodeInput, create_code
from domain.rentals.commands import CodeOutcome
from domain.rentals.fields import PropertyId
from domain.rentals.records import (
    AWAY_FOR_GOOD,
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
        ~among(Reservation.check_in_state, AWAY_FOR_GOOD),
        ~sa.exists().where(
            _same(CodeTie, Reservation, CodeTie.reservation_id == Reservation.id),
            CodeTie.device_id == Device.id,
            CodeTie.is_provided,
        ),
    )
    .order_by(Reservation.check_in_at)
)
_OUT_OF_STEP = sa.select(CodeTie.organization_id, CodeTie.reservation_id, CodeTie.id).where(
    _same(CodeTie, Reservation, CodeTie.reservation_id == Reservation.id),
    sa.or_(
        *(getattr(Reservation, name) != getattr(CodeTie, name) for name in FOLLOWED),
        among(Reservation.check_in_state, AWAY_FOR_GOOD),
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
    for step, due, params in (
        (_follow, _OUT_OF_STEP, {"long_ago": now - _FOLLOWED_AFTER_CHECK_OUT}),
        (_provide, _WITHOUT_A_CODE, {"now": now}),
    ):
        for organization_id, *ids in await db.rows(due, **params):
            # A lock that is offline or busy gets its turn in a later round.
            with suppress(OutsideFailure, Conflict):
                await desk.transact(Actor.system(organization_id), partial(step, *ids))


async def _follow(stay_id: str, code_id: str, work: Work) -> None:
    stay = await work.db.get(Reservation, stay_id, lock=True)
    code = await work.db.get(AccessCode, code_id, lock=True)
    lock = await work.db.get(Device, code.device_id, lock=True)
    before = await work.db.find(CodeTie, code_id, lock=True)
    if before is None or before.reservation_id != stay_id:
        return
    is_live = not code.is_gone() and code.pending is not PendingChange.REMOVE
    has_moved = (before.check_in_at, before.check_out_at) != (stay.check_in_at, stay.check_out_at)
    start, end = _moved_window(code, before, stay)
    has_no_time_left = is_live and has_moved and end <= max(start, work.now)
    if _is_called_off(before, stay) or has_no_time_left:
        work.db.delete(before)
        if is_live:
            await _settled(work, await commands.delete_code(work, lock, code))
        return
    await tie(work, code, stay)
    window = storing.differences(code, {"starts_at": start, "ends_at": end})
    if is_live and has_moved and window:
        await _settled(work, await commands.update_code(work, lock, code, window))


def _is_called_off(before: CodeTie, stay: Reservation) -> bool:
    """A code that a person made for a stay that was never confirmed does not wait for that."""
    return (
        stay.status is ReservationStatus.CANCELLED
        or (before.status is ReservationStatus.CONFIRMED and stay.status is not before.status)
        or stay.check_in_state in AWAY_FOR_GOOD
        or stay.property_id != before.property_id
    )


def _moved_window(
    code: AccessCode, before: CodeTie, stay: Reservation
) -> tuple[datetime, datetime]:
    """An end that reached the stay's moves with it. One that lay inside it is never widened."""
    start, end = stay.check_in_at, stay.check_out_at
    if code.starts_at and code.starts_at > before.check_in_at:
        start = max(start, code.starts_at)
    if code.ends_at and code.ends_at < before.check_out_at:
        end = min(end, code.ends_at)
    return start, end


async def _provide(stay_id: str, lock_id: str, work: Work) -> None:
    stay = await work.db.get(Reservation, stay_id, lock=True)
    lock = await work.db.get(Device, lock_id, lock=True)
    pair = CodeTie.reservation_id == stay_id, CodeTie.device_id == lock_id
    if (
        stay.status is not ReservationStatus.CONFIRMED
        or stay.is_over(work.now)
        or stay.property_id != lock.property_id
        or lock.is_gone()
        or await work.db.first(CodeTie, CodeTie.select().where(*pair, CodeTie.is_provided))
    ):
        return  # A change, or another worker, came first.
    code = await _existing(work, stay, lock) or await _new(work, stay, lock)
    if tied := await tie(work, code, stay):
        work.db.update(tied, is_provided=True)


async def _existing(work: Work, stay: Reservation, lock: Device) -> AccessCode | None:
    """A code that someone has already made for this guest, who may have been told its PIN."""
    theirs = AccessCode.select().where(
        AccessCode.reservation_id == stay.id,
        AccessCode.device_id == lock.id,
        AccessCode.deleted_at.is_(None),
        AccessCode.starts_at <= max(stay.check_in_at, work.now),
        AccessCode.ends_at >= stay.check_out_at,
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
