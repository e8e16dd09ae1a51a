"""Keeps one stay for a booking that several calendars list, as when sites mirror each other.

The calendar that knows most about it decides it or, among equals, the first. Nothing is stored of
the others' entries, so one that turns out to be a booking of its own becomes a stay then.
"""

from collections.abc import Sequence
from dataclasses import replace

from domain.imports.changes import Change, adding_to, cancelling, following
from domain.imports.matching import CERTAINTY, KnownStay, Source, match_repeats, names_a_guest
from domain.imports.stays import Problem, Stay
from domain.rentals.records import ReservationStatus


def without_repeats(
    changes: Sequence[Change], source: Source, elsewhere: Sequence[KnownStay]
) -> list[Change]:
    """`elsewhere` are the stays that other calendars or people decide."""
    repeated = match_repeats(elsewhere, [change.stay for change in changes])
    return [
        _beside(other, change) if other and change.source == source else change
        for change, other in zip(changes, repeated, strict=True)
    ]


def _beside(other: KnownStay, change: Change) -> Change:
    """What becomes of a change, given that `other` is the same booking."""
    ours, theirs = change.stay, other.stay
    has_their_code = ours.confirmation_code and ours.confirmation_code == theirs.confirmation_code
    if theirs.is_cancelled and not ours.is_cancelled and (change.before or not has_their_code):
        return _doubted(change, theirs)
    if not ours.is_cancelled and _knowledge(ours) > _knowledge(theirs):
        takes_over = change.before is None and other.source.kind is change.source.kind
        return following(other, ours, change.source) if takes_over else change
    if change.before is None:
        return adding_to(other, ours, change.source)
    # A mirror that lagged behind a change of dates has had a stay of its own meanwhile.
    has_caught_up = theirs.status is ReservationStatus.CONFIRMED and ours.days == theirs.days
    return cancelling(change.before) if has_caught_up else change


def _knowledge(stay: Stay) -> tuple[int, bool]:
    return CERTAINTY[stay.status], names_a_guest(stay)


def _doubted(change: Change, cancelled: Stay) -> Change:
    """It is a mirror that lags, or a new booking. Only a person can tell, so no door opens yet."""
    was_confirmed = change.before and change.before.stay.status is ReservationStatus.CONFIRMED
    if was_confirmed or change.stay.status is not ReservationStatus.CONFIRMED:
        return change
    cause = (
        f"it may repeat the cancelled stay from {cancelled.arrival_day} to "
        f"{cancelled.departure_day}, so it is stored as unverified"
    )
    stay = replace(change.stay, status=ReservationStatus.UNVERIFIED)
    return replace(change, stay=stay, announce=False, problem=Problem(change.where, cause))
