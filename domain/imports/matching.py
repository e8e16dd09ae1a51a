"""Recognizes a stay that is already known, even when its UID or its dates have changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import islice

from domain.imports.stays import Stay
from domain.imports.text import fold
from domain.rentals.records import ReservationStatus

# Bounds the work for a file in which thousands of rows share their dates.
_MAX_CANDIDATES = 20
# How much a status says about a booking.
CERTAINTY = {
    ReservationStatus.UNVERIFIED: 0,
    ReservationStatus.TENTATIVE: 1,
    ReservationStatus.CONFIRMED: 2,
    ReservationStatus.CANCELLED: 3,
}


class SourceKind(StrEnum):
    MANUAL = "MANUAL"
    CSV = "CSV"
    CALENDAR_FILE = "CALENDAR_FILE"
    FEED = "FEED"


@dataclass(frozen=True, slots=True)
class Source:
    """Who decides a stay's dates and status. `key` tells one feed or calendar from another."""

    kind: SourceKind
    key: str = ""


@dataclass(frozen=True, slots=True)
class KnownStay:
    id: str
    stay: Stay
    source: Source
    stored_at: datetime
    missing_since: datetime | None = None
    is_forgotten: bool = False

    @property
    def is_anyones(self) -> bool:
        """It may have a door code, and nothing in it tells its guest from the next one."""
        is_confirmed = self.stay.status is ReservationStatus.CONFIRMED
        return is_confirmed and not (self.is_forgotten or names_a_guest(self.stay))


_Test = Callable[[KnownStay, Stay], bool]
_Evidence = list[tuple[Callable[[Stay], Hashable], _Test]]
"""Pairs of what two stays must share, and what else must then hold."""


def name_words(stay: Stay) -> frozenset[str]:
    return frozenset(fold(stay.guest_name or "").split())


def names_a_guest(stay: Stay) -> bool:
    return bool(stay.confirmation_code or stay.guest_name or stay.phone_last4)


def match_stays(
    known: Iterable[KnownStay], fresh: Sequence[Stay], unless: _Test | None = None
) -> list[KnownStay | None]:
    """For each fresh stay, the record that it continues."""
    return _match(known, fresh, _OF_CONTINUING, unless)


def match_repeats(known: Iterable[KnownStay], fresh: Sequence[Stay]) -> list[KnownStay | None]:
    """For each fresh stay, the same booking in another calendar. Equal dates are not enough."""
    return _match(known, fresh, _OF_REPEATING)


def _match(
    known: Iterable[KnownStay],
    fresh: Sequence[Stay],
    evidence: _Evidence,
    unless: _Test | None = None,
) -> list[KnownStay | None]:
    """Stronger evidence is used up first."""
    unclaimed = {record.id: record for record in known}
    matches: list[KnownStay | None] = [None] * len(fresh)
    # A guest who cancels and books again has two rows, and the live one continues the stay.
    waiting = sorted(range(len(fresh)), key=lambda at: fresh[at].is_cancelled)
    for key, accepts in evidence:
        waiting = [at for at in waiting if matches[at] is None]
        if not waiting or not unclaimed:
            break
        index: defaultdict[Hashable, dict[Hashable, KnownStay]] = defaultdict(dict)
        for record in unclaimed.values():
            if value := key(record.stay):
                index[record.stay.rental.id, value][record.id] = record
        for at in waiting:
            stay = fresh[at]
            candidates = index.get((stay.rental.id, key(stay)), {})
            for record in islice(candidates.values(), _MAX_CANDIDATES):
                other_code = _differ(record.stay.confirmation_code, stay.confirmation_code)
                is_ruled_out = other_code or (unless and unless(record, stay))
                if not is_ruled_out and accepts(record, stay):
                    matches[at] = record
                    del candidates[record.id], unclaimed[record.id]
                    break
    return matches


def _differ(one: str | None, other: str | None) -> bool:
    return bool(one and other and one != other)


def _not_reused(record: KnownStay, stay: Stay) -> bool:
    """Some sources number their entries 1, 2, 3, so an id can pass to another guest."""
    old, new = name_words(record.stay), name_words(stay)
    overlap = (
        record.stay.check_in_at < stay.check_out_at and stay.check_in_at < record.stay.check_out_at
    )
    return overlap or not old or not new or bool(old & new)


def _same_guest(record: KnownStay, stay: Stay) -> bool:
    """A feed may say "Ines" of the guest whom an export calls "Ferrow, Ines"."""
    if _differ(record.stay.phone_last4, stay.phone_last4):
        return False
    old, new = name_words(record.stay), name_words(stay)
    if old and new:
        return old <= new or new <= old
    return stay.phone_last4 is not None and stay.phone_last4 == record.stay.phone_last4


def _no_sign_of_another_guest(record: KnownStay, stay: Stay) -> bool:
    if name_words(record.stay) and name_words(stay):
        return _same_guest(record, stay)
    # Dates that were freed and then taken again belong to someone new, who needs a new door code.
    if record.missing_since and stay.external_id:
        return False
    if record.stay.is_cancelled != stay.is_cancelled:
        return False
    return not _differ(record.stay.phone_last4, stay.phone_last4)


def _same_guest_or_closure(record: KnownStay, stay: Stay) -> bool:
    unverified = record.stay.status is stay.status is ReservationStatus.UNVERIFIED
    return _same_guest(record, stay) or (unverified and _no_sign_of_another_guest(record, stay))


def _one_is_an_echo(record: KnownStay, stay: Stay) -> bool:
    """A mirror shows no more than the calendar that it copies, and often only the dates."""

    def echoes(copy: Stay, original: Stay) -> bool:
        return not names_a_guest(copy) and CERTAINTY[copy.status] <= CERTAINTY[original.status]

    return echoes(stay, record.stay) or (echoes(record.stay, stay) and not stay.is_cancelled)


_OF_CONTINUING: _Evidence = [
    (lambda s: s.external_id, _not_reused),
    (lambda s: s.confirmation_code and (s.confirmation_code, s.arrival_day), _not_reused),
    (lambda s: s.confirmation_code, _not_reused),
    (lambda s: (s.days, name_words(s), s.status), _no_sign_of_another_guest),
    (lambda s: s.days, _no_sign_of_another_guest),
    (lambda s: s.arrival_day, _same_guest_or_closure),
    (lambda s: s.departure_day, _same_guest_or_closure),
]
_OF_REPEATING: _Evidence = [
    (lambda s: s.confirmation_code, _not_reused),
    (lambda s: s.arrival_day, _same_guest),
    (lambda s: s.departure_day, _same_guest),
    (lambda s: s.days, _one_is_an_echo),
    # The name that the two had in common is gone, and must not come back as a new stay.
    (lambda s: s.days, lambda record, _: record.is_forgotten and not record.stay.is_cancelled),
]
