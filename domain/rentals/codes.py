"""Access codes: the PINs on a lock, each with a name and perhaps a time window."""

import re
from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator

from domain.db.sql import NEVER
from domain.desk import Work
from domain.errors import Conflict, InvalidInput
from domain.operations.definition import Outside, always, mutation, query
from domain.operations.filters import Condition, Conditions, matching
from domain.operations.inputs import Ids, Input, Moment, Name, Secret, Shape, Update, about, kept
from domain.operations.listing import listing
from domain.operations.results import brief
from domain.rentals import commands, storing
from domain.rentals.code_ties import tie
from domain.rentals.commands import CodeOutcome
from domain.rentals.devices import device_of_type
from domain.rentals.fields import EXTERNAL_ID, CodeId, DeviceId, ReservationId
from domain.rentals.guests import at_their_property, may_enter, of_their_stay
from domain.rentals.records import (
    AccessCode,
    CodeStatus,
    Device,
    DeviceType,
    Reservation,
    ReservationStatus,
)
from domain.rentals.reservations import stay_at
from domain.rentals.storing import Values


def _digits(pin: str) -> str:
    if not re.fullmatch("[0-9]{4,12}", pin):
        raise ValueError("must be 4 to 12 digits")
    return pin


_Pin = Annotated[str, AfterValidator(_digits), Secret("view_codes")]


class AccessCodeFilter(Input):
    device_ids: Ids | None = about("On these locks.", None)
    property_ids: Ids | None = about("At these properties.", None)
    reservation_ids: Ids | None = about("For these stays.", None)
    statuses: list[CodeStatus] | None = about("In these states now.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


def _has_status(status: CodeStatus, now: datetime) -> Condition:
    if status is CodeStatus.PENDING:
        return AccessCode.pending.is_not(None)
    return sa.and_(AccessCode.pending.is_(None), _in_window(status, now))


def _in_window(status: CodeStatus, now: datetime) -> Condition:
    if status is CodeStatus.SCHEDULED:
        return AccessCode.starts_at > now
    if status is CodeStatus.EXPIRED:
        return AccessCode.ends_at <= now
    within = sa.and_(AccessCode.starts_at <= now, AccessCode.ends_at > now)
    return sa.or_(AccessCode.ends_at.is_(None), within)


@listing(AccessCode)
def access_codes(work: Work, filter: AccessCodeFilter) -> Conditions:
    """The codes on locks. Deleted codes are left out."""
    yield AccessCode.deleted_at.is_(None)
    yield from matching(
        (AccessCode.device_id, filter.device_ids),
        (AccessCode.property_id, filter.property_ids),
        (AccessCode.reservation_id, filter.reservation_ids),
        (AccessCode.external_id, filter.external_id),
    )
    if filter.statuses is not None:
        yield sa.or_(NEVER, *(_has_status(each, work.now) for each in set(filter.statuses)))


async def _described(work: Work, code: AccessCode) -> dict[str, Any]:
    return brief(code) | {"status": code.status_at(work.now)}


access_codes.as_tool(
    "listCodes",
    "view_codes",
    "Lists access codes with their lock, stay, time window and status, but never the PIN. "
    "Use getCode for that.",
    item=_described,
    for_guest=lambda guest: sa.and_(
        of_their_stay(AccessCode.reservation_id, guest),
        at_their_property(AccessCode.property_id, guest),
    ),
)


class GetCodeInput(Input):
    code_id: CodeId = about("The access code.")


@query("view_codes", tool=True, guest=always)
async def get_code(work: Work, input: GetCodeInput) -> dict[str, Any]:
    """Gives one access code in full, with its PIN. The PIN opens a real door: keep it out of
    tasks and memories."""
    code = await work.db.get(AccessCode, input.code_id)
    details = await _described(work, code)
    if await may_enter(work):
        return details | {"pin": work.reveal(code.pin, "view_codes")}
    return details | {"withheld": "The PIN shows only during the guest's confirmed stay."}


class _Details(Shape):
    starts_at: Moment | None = kept("When it starts to work. Give both ends, or neither.")
    ends_at: Moment | None = kept("When it stops working.")
    external_id: Name | None = kept(EXTERNAL_ID)


class CreateCodeInput(_Details, Input):
    device_id: DeviceId = about("The lock.")
    name: Name = about("The slot's name: whose code it is.")
    pin: _Pin | None = about("4 to 12 digits. Omit it for a random one that the lock takes.", None)
    reservation_id: ReservationId | None = about(
        "The stay whose guest it is for. Its dates are the default time window.", None
    )


@mutation(
    "modify_codes",
    tool=True,
    locks="device_id",
    summary="Add the code “{name}” to {device} at {property}",
)
async def create_code(work: Work, input: CreateCodeInput) -> CodeOutcome:
    """Puts a new access code on a lock, and gives it without its PIN, which getCode shows. With
    no time window and no reservation it works until it is deleted."""
    device = await device_of_type(work, input.device_id, DeviceType.LOCK)
    values: Values = input.given() | {"property_id": device.property_id}
    if stay := await _stay_for(work, input.reservation_id, device):
        values = {"starts_at": stay.check_in_at, "ends_at": stay.check_out_at} | values
    _check_window(work, values.get("starts_at"), values.get("ends_at"))
    taken = await _pins_in_use(work, device)
    values["pin"] = (
        _require_unused(input.pin, taken) if input.pin else device.keypad.random_pin(taken)
    )
    outcome = await commands.create_code(work, device, values)
    if stay:
        await tie(work, outcome.expected if isinstance(outcome, Outside) else outcome, stay)
    return outcome


async def change_code(work: Work, code: AccessCode, values: Values) -> CodeOutcome:
    device = await work.db.get(Device, code.device_id, lock=True)
    changes = storing.differences(code, values)
    if not changes:
        return code
    if "device_id" in changes:
        raise InvalidInput("deviceId: a code cannot move to another lock.", "deviceId")
    if "reservation_id" in changes:
        await tie(work, code, await _stay_for(work, changes["reservation_id"], device))
    after = code.but(**changes)
    if changes.keys() & {"starts_at", "ends_at"}:
        _check_window(work, after.starts_at, after.ends_at)
    if changes.keys() & {"pin", "ends_at"}:
        _require_unused(after.pin, await _pins_in_use(work, device, but_not=code.id))
    return await commands.update_code(work, device, code, changes)


storing.define_upsert(
    AccessCode, "modify_codes", CreateCodeInput, create_code, change_code, name="Code"
)


class UpdateCodeInput(_Details, Update):
    code_id: CodeId = about("The access code.")
    name: Name = kept("The slot's name: whose code it is.")
    pin: _Pin = kept("4 to 12 digits.")


@mutation(
    "modify_codes", tool=True, locks="code_id", summary="Change the code “{code}” at {property}"
)
async def update_code(work: Work, input: UpdateCodeInput) -> CodeOutcome:
    """Changes an access code's PIN, slot name or time window, and gives it without its PIN. Send
    only the fields to change. Null for both ends makes it permanent."""
    code = await work.db.get(AccessCode, input.code_id)
    return await change_code(work, code, input.given("code_id"))


class DeleteCodeInput(Input):
    code_id: CodeId = about("The access code.")


@mutation(
    "modify_codes", tool=True, locks="code_id", summary="Delete the code “{code}” at {property}"
)
async def delete_code(work: Work, input: DeleteCodeInput) -> CodeOutcome:
    """Takes an access code off its lock at once, and gives it. Whoever relies on it is locked
    out."""
    code = await work.db.get(AccessCode, input.code_id)
    return await commands.delete_code(work, await work.db.get(Device, code.device_id), code)


async def _stay_for(work: Work, reservation_id: str | None, device: Device) -> Reservation | None:
    stay = await stay_at(work, device.property_id, reservation_id)
    if stay and stay.status is ReservationStatus.CANCELLED:
        raise Conflict("reservationId: that stay is cancelled.", "reservationId")
    return stay


def _check_window(work: Work, start: datetime | None, end: datetime | None) -> None:
    if start is None and end is None:
        return
    if start is None or end is None:
        field = "endsAt" if start else "startsAt"
        raise InvalidInput(f"{field}: give both startsAt and endsAt, or neither.", field)
    if end <= start:
        raise InvalidInput("endsAt: must be after startsAt.", "endsAt")
    if end <= work.now:
        raise InvalidInput("endsAt: must be in the future.", "endsAt")


async def _pins_in_use(work: Work, locked_device: Device, but_not: str = "") -> set[str]:
    live = AccessCode.select().where(
        AccessCode.device_id == locked_device.id,
        AccessCode.id != but_not,
        AccessCode.deleted_at.is_(None),
        sa.or_(AccessCode.ends_at.is_(None), AccessCode.ends_at > work.now),
    )
    return {code.pin for code in await work.db.all(AccessCode, live)}


def _require_unused(pin: str, taken: set[str]) -> str:
    if pin in taken:
        raise Conflict("pin: this lock cannot take that PIN. Choose another.", "pin")
    return pin
