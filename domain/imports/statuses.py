"""What booking sites write in the status column of an export."""

from collections.abc import Mapping

from domain.imports.stays import Unreadable
from domain.imports.text import fold, quoted
from domain.rentals.records import ReservationStatus

_STATUS_NAMES = {
    ReservationStatus.CONFIRMED: """confirmed, ok, booked, reserved, accepted, active, new,
        modified, paid, currently hosting, past guest, review guest, awaiting guest review,
        upcoming, current, past, arriving, checking out, checked in, checked out, in house,
        completed, stayed, trip change, bestätigt, confirmée, confirmé, confirmada, confirmado""",
    ReservationStatus.TENTATIVE: """tentative, pending, provisional, unconfirmed, not confirmed,
        inquiry, enquiry, request, requested, booking request, reservation request, hold, on hold,
        option, quote, awaiting payment, pre-approved, cancellation requested, cancellation pending,
        new inquiry, new request""",
    ReservationStatus.CANCELLED: """cancelled, canceled, declined, denied, rejected, expired,
        withdrawn, no-show, void, deleted, not possible, storniert, annulée, annulé, cancelada,
        cancelado""",
    ReservationStatus.UNVERIFIED: "unverified",
}
_BLOCK_NAMES = ("block", "blocked", "owner stay", "owner block", "maintenance", "unavailable")
_STATUSES: dict[str, ReservationStatus | None] = {
    **{fold(n): status for status, names in _STATUS_NAMES.items() for n in names.split(",")},
    **dict.fromkeys(_BLOCK_NAMES),
}


def read_status(text: str, by_hand: Mapping[str, ReservationStatus]) -> ReservationStatus | None:
    """None for an owner's block."""
    words = fold(text).split()
    if (whole := " ".join(words)) in by_hand:
        return by_hand[whole]
    if not words:
        return ReservationStatus.UNVERIFIED
    if whole in _STATUSES:
        return _STATUSES[whole]
    if {"cancelled", "canceled"} & set(words) and "not" not in words:
        return ReservationStatus.CANCELLED
    # Sites add details, as in "Arriving in 3 days". A detail that is another status is a doubt.
    starts = (" ".join(words[:length]) for length in range(len(words), 0, -1))
    start = next((each for each in starts if each in _STATUSES), None)
    if start is None or any(_STATUSES[w] is not _STATUSES[start] for w in words if w in _STATUSES):
        raise Unreadable(f"the status {quoted(text)} is unknown; say what it means")
    return _STATUSES[start]
