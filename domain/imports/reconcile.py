"""Decides what a poll or a file changes.

A stay has one source, which alone decides its dates and status. A feed takes a stay over from a
file, and a calendar file from a CSV file, because an export may be weeks old. Only a feed cancels
a stay by leaving it out, and only on two good polls.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from domain.imports.ical import Calendar
from domain.imports.matching import KnownStay, Source, SourceKind, match_stays, name_words
from domain.imports.stays import Problem, Stay
from domain.imports.text import quoted
from domain.rentals.records import ReservationStatus

CANCEL_AFTER = timedelta(minutes=15)
# When this many upcoming stays vanish together, and they are most of them, the feed is at fault.
SUSPECT_LOSS = 3

_PRECEDENCE = [SourceKind.CSV, SourceKind.CALENDAR_FILE, SourceKind.FEED, SourceKind.MANUAL]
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
    """The whole record as it should now be stored, and what was stored before."""

    outcome: Outcome
    before: KnownStay | None
    stay: Stay
    source: Source
    missing_since: datetime | None = None
    # Whether this is news that deserves a `reservation.created` event.
    announce: bool = False

    @property
    def where(self) -> str:
        return self.stay.where or f"The stay from {self.stay.arrival_day}"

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

    def count(self, *outcomes: Outcome) -> int:
        return sum(change.outcome in outcomes for change in self.changes)


def reconcile_csv(known: Iterable[KnownStay], rows: Iterable[Stay | Problem]) -> Plan:
    """`known` holds every stay, from any source, of the properties that the file may name."""
    known, plan = list(known), Plan()
    firsts: dict[Hashable, Stay] = {}
    for row in rows:
        if isinstance(row, Problem):
            plan.problems.append(row)
            continue
        key = row.confirmation_code or (
            row.check_in_at,
            row.check_out_at,
            row.guest_name,
            row.status,
        )
        first = firsts.setdefault((row.rental.id, key), row)
        if first != row:
            cause = f"skipped, because {first.where.lower()} gives other details for the same stay"
            plan.problems.append(Problem(row.where, cause))
    _plan_listed(plan, known, list(firsts.values()), Source(SourceKind.CSV))
    _report_moves(plan, known)
    return plan


def reconcile_calendar_file(known: Iterable[KnownStay], calendar: Calendar) -> Plan:
    """An uploaded calendar may be old or partial, so what it leaves out stays as it is."""
    plan = Plan(problems=list(calendar.problems))
    _plan_listed(plan, known, calendar.stays, Source(SourceKind.CALENDAR_FILE, calendar.producer))
    return plan


def reconcile_poll(
    known: Iterable[KnownStay],
    calendar: Calendar,
    feed_id: str,
    now: datetime,
    *,
    first_poll: bool = False,
    absences_confirmed: bool = False,
) -> Plan:
    """`absences_confirmed` is a person's word that the stays which the feed lacks are cancelled."""
    known, source = list(known), Source(SourceKind.FEED, feed_id)
    plan = Plan(problems=list(calendar.problems))
    fresh = _untrimmed(calendar.stays, [r.stay for r in known if r.source == source], now)
    _plan_listed(plan, known, fresh, source, announce_after=None if first_poll else now)
    listed = {change.before.id for change in plan.changes if change.before}
    expected = [
        record
        for record in known
        if record.source == source
        and record.stay.status is not ReservationStatus.CANCELLED
        and record.stay.check_out_at > now
    ]
    undecided = calendar.undecided - {None}
    absent = [r for r in expected if r.id not in listed and r.stay.external_id not in undecided]
    if absences_confirmed:
        plan.changes += map(_cancel, absent)
        return plan
    plan.suspect = _suspicion(plan, calendar, len(absent), len(expected))
    if plan.suspect is None:
        for record in absent:
            _plan_absent(plan, record, now)
    return plan


def _untrimmed(fresh: list[Stay], known: list[Stay], now: datetime) -> list[Stay]:
    """A feed of closed dates may drop the nights that have passed. The guest arrived as before."""
    under_way = {
        stay.departure_day: stay
        for stay in known
        if stay.check_in_at <= now < stay.check_out_at and not _is_cancelled(stay)
    }

    def restore(stay: Stay) -> Stay:
        old = under_way.get(stay.departure_day)
        if old is None or stay.status is not ReservationStatus.UNVERIFIED:
            return stay
        trimmed = old.arrival_day < stay.arrival_day <= stay.rental.day_of(now)
        return replace(stay, check_in_at=old.check_in_at) if trimmed else stay

    return [restore(stay) for stay in fresh]


def _suspicion(plan: Plan, calendar: Calendar, absent: int, expected: int) -> str | None:
    if not absent:
        return None
    if calendar.is_empty:
        return "The calendar is empty, though it had upcoming stays."
    if absent >= SUSPECT_LOSS and absent * 2 > expected:
        return f"The calendar has lost {absent} of its {expected} upcoming stays at once."
    if calendar.problems and (None in calendar.undecided or plan.count(Outcome.REIDENTIFIED)):
        return "A stay is missing from the calendar, and may be an entry that cannot be read."
    return None


def _plan_absent(plan: Plan, record: KnownStay, now: datetime) -> None:
    since = record.missing_since or now
    if record.stay.check_in_at <= since:
        # Some feeds drop a stay once it has begun, and cancelling would lock the guest out.
        cause = "it has left the calendar while under way; cancel it by hand if the guest has gone"
        plan.problems.append(Problem(f"The stay from {record.stay.arrival_day}", cause))
    elif now - since >= CANCEL_AFTER:
        plan.changes.append(_cancel(record))
        return
    plan.changes.append(Change(Outcome.MISSING, record, record.stay, record.source, since))


def _cancel(record: KnownStay) -> Change:
    cancelled = replace(record.stay, status=ReservationStatus.CANCELLED)
    return Change(Outcome.CANCELLED, record, cancelled, record.source)


def _plan_listed(
    plan: Plan,
    known: Iterable[KnownStay],
    fresh: list[Stay],
    source: Source,
    announce_after: datetime | None = None,
) -> None:
    visible = [record for record in known if _may_match(source, record.source)]
    visible.sort(key=lambda record: (record.source != source, _is_cancelled(record.stay)))
    for stay, record in zip(fresh, match_stays(visible, fresh), strict=True):
        if record is None:
            is_news = announce_after is not None and stay.check_out_at > announce_after
            announce = is_news and not _is_cancelled(stay)
            plan.changes.append(Change(Outcome.CREATED, None, stay, source, announce=announce))
        elif _PRECEDENCE.index(source.kind) >= _PRECEDENCE.index(record.source.kind):
            merged = _follow(record.stay, stay)
            plan.changes.append(Change(_outcome(record.stay, merged), record, merged, source))
        else:
            _plan_addition(plan, record, stay, source)


def _may_match(source: Source, owner: Source) -> bool:
    if source.kind is SourceKind.CSV or source == owner:
        return True
    return owner.kind not in (source.kind, SourceKind.MANUAL)


def _follow(old: Stay, new: Stay) -> Stay:
    """The stay as its own source now gives it. What the source does not say is kept."""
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
    says_less = new.status is ReservationStatus.UNVERIFIED and not _is_cancelled(old)
    return replace(
        stay,
        check_in_at=check_in_at,
        check_out_at=check_out_at,
        status=old.status if says_less or "status" in new.assumed else new.status,
        external_id=new.external_id or old.external_id,
        where=new.where,
    )


def _plan_addition(plan: Plan, record: KnownStay, new: Stay, source: Source) -> None:
    """A file adds what it knows of the guest to a stay whose dates are decided elsewhere."""
    old, owner = record.stay, record.source.kind
    overwrite = source.kind is SourceKind.CSV and owner is not SourceKind.MANUAL
    stay = _with_details(old, new, overwrite)
    same_days = (old.arrival_day, old.departure_day) == (new.arrival_day, new.departure_day)
    verifies = old.status is ReservationStatus.UNVERIFIED and same_days and not _is_cancelled(new)
    # Nothing else would ever cancel a stay that came from an uploaded calendar.
    cancels = _is_cancelled(new) and owner is SourceKind.CALENDAR_FILE
    if verifies or cancels:
        stay = replace(stay, status=new.status)
    elif _is_cancelled(old) != _is_cancelled(new) or not (same_days or _is_cancelled(old)):
        decider = "it was entered by hand" if owner is SourceKind.MANUAL else "its calendar says"
        kept = f"{old.status.lower()}, {old.arrival_day} to {old.departure_day}"
        plan.problems.append(Problem(new.where, f"the stay is kept as {decider}: {kept}"))
    outcome = _outcome(old, stay)
    plan.changes.append(Change(outcome, record, stay, record.source, record.missing_since))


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


def _outcome(old: Stay, new: Stay) -> Outcome:
    if _is_cancelled(new) and not _is_cancelled(old):
        return Outcome.CANCELLED
    if old.external_id and old.external_id != new.external_id:
        return Outcome.REIDENTIFIED
    return Outcome.UNCHANGED if old == new else Outcome.UPDATED


def _report_moves(plan: Plan, known: list[KnownStay]) -> None:
    """One code at two properties is a guest who was moved, or who booked both."""
    listed = {change.before.id for change in plan.changes if change.before}
    others = {
        (record.stay.confirmation_code, record.stay.guest_name): record.stay.rental
        for record in known
        if record.stay.confirmation_code and record.id not in listed
        if not _is_cancelled(record.stay)
    }
    for change in plan.changes:
        stay = change.stay
        rental = others.get((stay.confirmation_code or "", stay.guest_name))
        if rental and rental.id != stay.rental.id and change.outcome is Outcome.CREATED:
            cause = f"this stay is also at {quoted(rental.name)}; cancel it there if it has moved"
            plan.problems.append(Problem(stay.where, cause))


def _is_cancelled(stay: Stay) -> bool:
    return stay.status is ReservationStatus.CANCELLED
