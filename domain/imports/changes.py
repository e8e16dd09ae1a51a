"""The changes that a poll or a file makes, and what each keeps of the stay that was stored."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from domain.imports.matching import KnownStay, Source, SourceKind, name_words
from domain.imports.stays import Problem, Stay
from domain.rentals.records import ReservationStatus

_DETAILS = (
    "confirmation_code",
    "guest_name",
    "guest_phone",
    "phone_last4",
    "guest_email",
    "guests",
)


class Outcome(StrEnum):
    CREATED = "CREATED"
    UPDATED = "UPDATED"
    REIDENTIFIED = "REIDENTIFIED"
    CANCELLED = "CANCELLED"
    MISSING = "MISSING"
    UNCHANGED = "UNCHANGED"


@dataclass(frozen=True, slots=True)
class Change:
    """What was stored before, and the whole record as it should now be stored."""

    before: KnownStay | None
    stay: Stay
    source: Source
    missing_since: datetime | None = None
    # Whether this is news that deserves a `reservation.created` event.
    announce: bool = False
    # Why the stay is not stored as its source gives it.
    problem: Problem | None = None

    @property
    def where(self) -> str:
        return self.stay.where or f"The stay from {self.stay.arrival_day}"

    @property
    def outcome(self) -> Outcome:
        if self.before is None:
            return Outcome.CREATED
        old = self.before.stay
        if self.stay.is_cancelled and not old.is_cancelled:
            return Outcome.CANCELLED
        if old.external_id and old.external_id != self.stay.external_id:
            return Outcome.REIDENTIFIED
        if old != self.stay:
            return Outcome.UPDATED
        return Outcome.MISSING if self.missing_since else Outcome.UNCHANGED

    @property
    def needs_write(self) -> bool:
        old = self.before
        stored = old and (old.stay, old.source, old.missing_since)
        return stored != (self.stay, self.source, self.missing_since)


@dataclass(slots=True)
class Plan:
    changes: list[Change] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # Why a person should look at the feed. While this is set, no absence is counted.
    suspect: str | None = None
    # What the next poll is to know of this one.
    entries: dict[str, bool] = field(default_factory=dict)


def cancelling(record: KnownStay) -> Change:
    return Change(record, replace(record.stay, status=ReservationStatus.CANCELLED), record.source)


def following(record: KnownStay, new: Stay, source: Source) -> Change:
    """The stay as its own source now gives it. What the source does not say is kept."""
    old = record.stay
    stay = _with_details(
        old, new, overwrite=new.status in (old.status, ReservationStatus.CONFIRMED)
    )
    keeps_arrival = "check_in_at" in new.assumed and new.arrival_day == old.arrival_day
    keeps_departure = "check_out_at" in new.assumed and new.departure_day == old.departure_day
    check_in_at = old.check_in_at if keeps_arrival else new.check_in_at
    check_out_at = old.check_out_at if keeps_departure else new.check_out_at
    if check_out_at <= check_in_at:
        check_in_at, check_out_at = new.check_in_at, new.check_out_at
    # A feed that cannot tell guests from closures does not undo what someone has verified.
    says_less = new.status is ReservationStatus.UNVERIFIED and not old.is_cancelled
    stay = replace(
        stay,
        check_in_at=check_in_at,
        check_out_at=check_out_at,
        status=old.status if says_less or "status" in new.assumed else new.status,
        external_id=new.external_id or old.external_id,
        where=new.where,
    )
    return Change(record, stay, source)


def adding_to(record: KnownStay, new: Stay, source: Source) -> Change:
    """A source adds what it knows of the guest to a stay whose dates are decided elsewhere."""
    old, owner, problem = record.stay, record.source.kind, None
    overwrite = source.kind is SourceKind.CSV and owner is not SourceKind.MANUAL
    stay, same_days = _with_details(old, new, overwrite), old.days == new.days
    verifies = old.status is ReservationStatus.UNVERIFIED and same_days and not new.is_cancelled
    # Nothing else would ever cancel a stay that came from an uploaded calendar.
    cancels = new.is_cancelled and owner is SourceKind.CALENDAR_FILE
    if verifies or cancels:
        stay = replace(stay, status=new.status)
    elif old.is_cancelled != new.is_cancelled or not (same_days or old.is_cancelled):
        decider = "it was entered by hand" if owner is SourceKind.MANUAL else "its calendar says"
        kept = f"{old.status.lower()}, {old.arrival_day} to {old.departure_day}"
        problem = Problem(new.where, f"the stay is kept as {decider}: {kept}")
    return Change(record, stay, record.source, record.missing_since, problem=problem)


def _with_details(old: Stay, new: Stay, overwrite: bool) -> Stay:
    details: dict[str, Any] = {
        name: value
        for name in _DETAILS
        if (value := getattr(new, name)) is not None and (overwrite or getattr(old, name) is None)
    }
    if "guest_name" in details and name_words(new) < name_words(old):
        del details["guest_name"]
    if new.amount is not None and (overwrite or old.amount is None):
        details |= {"amount": new.amount, "currency": new.currency or old.currency}
    return replace(old, **details)
