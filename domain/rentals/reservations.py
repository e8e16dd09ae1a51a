"""Reservations, and the rule that two confirmed stays never share a night."""

from datetime import datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import StringConstraints

from domain import limits
from domain.desk import Work
from domain.errors import Conflict, InvalidInput
from domain.events.routing import emit
from domain.operations.definition import always, mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import (
    Ids,
    Input,
    Moment,
    Name,
    Shape,
    Text,
    TimeRange,
    Update,
    about,
    kept,
)
from domain.operations.listing import Order, listing
from domain.operations.results import brief, plain
from domain.rentals import storing
from domain.rentals.fields import (
    EXTERNAL_ID,
    Amount,
    Currency,
    Headcount,
    PropertyId,
    ReservationId,
)
from domain.rentals.guests import of_their_stay
from domain.rentals.records import (
    ERASED_WITH_GUEST,
    CheckInState,
    Property,
    PropertyStatus,
    Reservation,
    ReservationStatus,
)
from domain.rentals.storing import Values

_OUTLINE = (
    "id",
    "property_id",
    "status",
    "check_in_state",
    "guest_name",
    "guest_count",
    "check_in_at",
    "check_out_at",
)
_STATE_EVENTS = {
    CheckInState.CHECKED_IN: "reservation.checked_in",
    CheckInState.CHECKED_OUT: "reservation.checked_out",
}
_OVERLAPPING = (
    Reservation.select()
    .where(
        Reservation.property_id == sa.bindparam("property_id"),
        Reservation.check_out_at > sa.bindparam("start"),
        Reservation.check_in_at < sa.bindparam("end"),
        Reservation.status == ReservationStatus.CONFIRMED,
        Reservation.id != sa.bindparam("own_id"),
    )
    .limit(1)
)

_Email = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, max_length=limits.NAME_CHARACTERS, pattern=r"^[^@\s]+@[^@\s]+$"
    ),
]


class ReservationFilter(Input):
    property_ids: Ids | None = about("At these properties.", None)
    statuses: list[ReservationStatus] | None = about("With these statuses.", None)
    check_in_states: list[CheckInState] | None = about("In these check-in states.", None)
    during: TimeRange | None = about("Stays that overlap this span.", None)
    check_in_at: TimeRange | None = about("Arriving in this span.", None)
    check_out_at: TimeRange | None = about("Leaving in this span.", None)
    search: Name | None = about("Words of the guest's name, email, phone or code.", None)
    confirmation_code: Name | None = about("With exactly this confirmation code.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)
    by_arrival: bool = about("Lists the earliest arrival first.", False)

    @property
    def order(self) -> Order:
        return (Reservation.check_in_at, Reservation.check_out_at) if self.by_arrival else ()


@listing(Reservation)
def reservations(work: Work, filter: ReservationFilter) -> Conditions:
    """Guests' stays, the cancelled ones too."""
    yield from matching(
        (Reservation.property_id, filter.property_ids),
        (Reservation.status, filter.statuses),
        (Reservation.check_in_state, filter.check_in_states),
        (Reservation.check_in_at, filter.check_in_at),
        (Reservation.check_out_at, filter.check_out_at),
        (Reservation.confirmation_code, filter.confirmation_code),
        (Reservation.external_id, filter.external_id),
    )
    if filter.during and filter.during.start:
        yield Reservation.check_out_at > filter.during.start
    if filter.during and filter.during.to:
        yield Reservation.check_in_at < filter.during.to


reservations.as_tool(
    "listReservations",
    "view_reservations",
    "Lists reservations, last booked first, with guest, dates, status and check-in state. To learn "
    "whether a property is occupied, filter by it, by CONFIRMED and by `during`.",
    columns=_OUTLINE,
    for_guest=lambda guest: of_their_stay(Reservation.id, guest),
)


class GetReservationInput(Input):
    reservation_id: ReservationId = about("The reservation.")


@query("view_reservations", tool=True, guest=always)
async def get_reservation(work: Work, input: GetReservationInput) -> dict[str, Any]:
    """Gives one reservation in full: dates, status, check-in state, the guest's contact details,
    amounts and confirmation code."""
    details = brief(await work.db.get(Reservation, input.reservation_id))
    if work.guest:
        details.pop("notes", None)
    return details


class _Details(Shape):
    status: ReservationStatus = kept("Whether it is going to happen. At first, CONFIRMED.")
    guest_email: _Email | None = kept("The guest's email address.")
    guest_phone: Name | None = kept("The guest's phone number.")
    guest_count: Headcount | None = kept("How many people stay.")
    total_amount: Amount | None = kept('What the stay costs, such as "1250.50".')
    paid_amount: Amount | None = kept("What the guest has paid so far.")
    currency: Currency = kept("The amounts' ISO 4217 code. At first, the property's.")
    confirmation_code: Name | None = kept("The code that the guest was given on booking.")
    channel: Name | None = kept("Where it was booked, such as Airbnb.")
    notes: Text | None = kept("For the team. A guest's session never sees them.")
    external_id: Name | None = kept(EXTERNAL_ID)


class CreateReservationInput(_Details, Input):
    property_id: PropertyId = about("Where.")
    guest_name: Name = about("The lead guest's name.")
    check_in_at: Moment = about("When the stay starts, with a UTC offset.")
    check_out_at: Moment = about("When it ends, with a UTC offset.")


@mutation(
    "modify_reservations",
    tool=True,
    locks="property_id",
    summary="Book {property} for {guest_name}",
)
async def create_reservation(work: Work, input: CreateReservationInput) -> Reservation:
    """Books a stay by hand, and gives it with its id. It fails if a confirmed stay would overlap
    another; one may start when the last one ends. getProperty has the usual times of day."""
    stay = await add_reservation(work, input.given())
    if stay.status is not ReservationStatus.CANCELLED:
        await announce(work, "reservation.created", stay)
    return stay


async def add_reservation(work: Work, values: Values) -> Reservation:
    """Checks and stores a stay, and emits nothing."""
    home = await work.db.get(Property, values["property_id"], lock=True)
    values = {"currency": home.currency} | values
    draft = Reservation.new(organization_id=home.organization_id, created_at=work.now, **values)
    await _check(work, draft, set(values))
    return await storing.add(work, Reservation, values)


async def change_reservation(work: Work, stay: Reservation, values: Values) -> Reservation:
    """Checks and stores a change to a locked stay."""
    changes = storing.differences(stay, values)
    if "status" in changes:
        changes.setdefault("cancellation_reason", None)
    await _check(work, stay.but(**changes), set(changes))
    return await storing.change(work, stay, changes)


async def _sync(work: Work, stay: Reservation, values: Values) -> Reservation:
    if stay.forgotten_at:  # The other system still names the guest.
        values = {name: value for name, value in values.items() if name not in ERASED_WITH_GUEST}
    return await change_reservation(work, stay, values)


storing.define_upsert(
    Reservation, "modify_reservations", CreateReservationInput, create_reservation, _sync
)


class UpdateReservationInput(_Details, Update):
    reservation_id: ReservationId = about("The reservation.")
    guest_name: Name | None = kept("The lead guest's name.")
    check_in_at: Moment = kept("When the stay starts, with a UTC offset.")
    check_out_at: Moment = kept("When it ends, with a UTC offset.")


@mutation(
    "modify_reservations",
    tool=True,
    locks="reservation_id",
    summary="Update {reservation} at {property}",
)
async def update_reservation(work: Work, input: UpdateReservationInput) -> Reservation:
    """Changes a reservation's dates, guest details or amounts, or confirms it, and gives it. Send
    only the fields to change; null clears one. It fails if confirmed stays would overlap."""
    stay = await work.db.get(Reservation, input.reservation_id)
    if input.status is ReservationStatus.CANCELLED and stay.status is not input.status:
        raise InvalidInput("status: use cancelReservation to cancel.", "status")
    return await change_reservation(work, stay, input.given("reservation_id"))


class CancelReservationInput(Input):
    reservation_id: ReservationId = about("The reservation.")
    reason: Text | None = about("Why, for the record.", None)


@mutation(
    "modify_reservations",
    tool=True,
    locks="reservation_id",
    summary="Cancel {reservation} at {property}",
)
async def cancel_reservation(work: Work, input: CancelReservationInput) -> Reservation:
    """Cancels a reservation, which frees its dates, and gives it. This refunds nothing and tells
    no booking site. The door codes that name this stay are removed within seconds."""
    stay = await work.db.get(Reservation, input.reservation_id)
    if stay.status is ReservationStatus.CANCELLED:
        return stay
    values = {"status": ReservationStatus.CANCELLED, "cancellation_reason": input.reason}
    return await change_reservation(work, stay, values)


class UpdateCheckInStateInput(Input):
    reservation_id: ReservationId = about("The reservation.")
    check_in_state: CheckInState = about("Its new state.")


@mutation(
    "modify_reservations",
    tool=True,
    locks="reservation_id",
    summary="Mark {reservation} at {property} as {check_in_state}",
)
async def update_check_in_state(work: Work, input: UpdateCheckInStateInput) -> Reservation:
    """Records that a guest has arrived, has left or never came, and gives the reservation. Only a
    confirmed stay can be checked in."""
    stay, state = await work.db.get(Reservation, input.reservation_id), input.check_in_state
    if stay.check_in_state is state:
        return stay
    is_leaving = stay.check_in_state is CheckInState.CHECKED_IN
    if state in _STATE_EVENTS and stay.status is not ReservationStatus.CONFIRMED and not is_leaving:
        problem = f"the stay is {stay.status.lower()}, not confirmed"
        raise Conflict(f"checkInState: {problem}.", "checkInState")
    stay = work.db.update(stay, check_in_state=state)
    if state in _STATE_EVENTS:
        await announce(work, _STATE_EVENTS[state], stay)
    return stay


async def stay_at(work: Work, property_id: str, reservation_id: str | None) -> Reservation | None:
    """The stay that a task or a code names, which must be at its own property."""
    stay = await work.db.find(Reservation, reservation_id)
    if stay and stay.property_id != property_id:
        raise InvalidInput("reservationId: that stay is at another property.", "reservationId")
    return stay


async def announce(work: Work, event_type: str, stay: Reservation) -> None:
    await emit(work, event_type, stay, {"reservationId": stay.id} | brief(stay, *_OUTLINE[1:]))


async def _check(work: Work, stay: Reservation, changed: set[str]) -> None:
    """Applies the rules that the changed fields could break."""
    if stay.check_out_at <= stay.check_in_at:
        raise InvalidInput("checkOutAt: must be after checkInAt.", "checkOutAt")
    if stay.status is ReservationStatus.CANCELLED:
        return
    home = await work.db.get(Property, stay.property_id, lock=True)
    if "property_id" in changed and home.status is PropertyStatus.INACTIVE:
        raise Conflict(f"propertyId: {home.name} is inactive and takes no new stays.", "propertyId")
    if changed & {"guest_count", "property_id"}:
        _require_room(home, stay.guest_count)
    moved = changed & {"status", "property_id", "check_in_at", "check_out_at"}
    if moved and stay.status is ReservationStatus.CONFIRMED:
        await _require_vacant(work, home, stay.id, stay.check_in_at, stay.check_out_at)


def _require_room(home: Property, guest_count: int | None) -> None:
    if guest_count and home.max_guests and guest_count > home.max_guests:
        raise InvalidInput(f"guestCount: the property sleeps {home.max_guests}.", "guestCount")


async def _require_vacant(
    work: Work, locked_home: Property, own_id: str, start: datetime, end: datetime
) -> None:
    other = await work.db.first(
        Reservation, _OVERLAPPING, property_id=locked_home.id, own_id=own_id, start=start, end=end
    )
    if other is None:
        return
    field = "checkInAt" if other.check_in_at <= start else "checkOutAt"
    if work.guest or not work.actor.may("view_reservations"):
        raise Conflict("The property is not available for those dates.", "checkInAt")
    span = f"{plain(other.check_in_at)} to {plain(other.check_out_at)}"
    raise Conflict(f"{field}: overlaps the confirmed stay {other.id}, from {span}.", field)
