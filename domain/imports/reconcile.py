"""Decides what a poll or a file changes.

A stay has one source, which alone decides its dates and status. A feed takes a stay over from a
file, and a calendar file from a CSV file, because an export may be weeks old. Only a feed cancels
a stay by leaving it out, and only on two good polls.
"""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from domain.imports.changes import Change, Outcome, Plan, adding_to, cancelling, following
from domain.imports.hindsight import Hindsight
from domain.imports.ical import Calendar
from domain.imports.matching import KnownStay, Source, SourceKind, match_stays, names_a_guest
from domain.imports.mirrors import merge_repeats, note_dropped_repeats
from domain.imports.stays import Problem, Stay
from domain.imports.text import quoted
from domain.rentals.records import ReservationStatus

CANCEL_AFTER = timedelta(minutes=15)
# When this many upcoming stays vanish together, and they are most of them, the feed is at fault.
SUSPECT_LOSS = 3

_PRECEDENCE = [SourceKind.CSV, SourceKind.CALENDAR_FILE, SourceKind.FEED, SourceKind.MANUAL]
_NO_HINDSIGHT = Hindsight()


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
    hindsight: Hindsight,
    *,
    absences_confirmed: bool = False,
) -> Plan:
    """`absences_confirmed` is a person's word that the stays which the feed lacks are cancelled."""
    known, source = list(known), Source(SourceKind.FEED, feed_id)
    plan = Plan(problems=list(calendar.problems))
    others = [r.stay for r in known if r.source != source and not hindsight.may_be_gone(r)]
    fresh = _untrimmed(calendar.stays, others + [r.stay for r in known if r.source == source], now)
    earlier = hindsight.entries_of(source)
    is_first_poll = earlier is None
    _plan_listed(plan, known, fresh, source, hindsight, None if is_first_poll else now)
    listed = {change.before.id for change in plan.changes if change.before}
    expected = [
        record
        for record in known
        if record.source == source
        and not record.stay.is_cancelled
        and record.stay.check_out_at > now
    ]
    undecided = calendar.undecided - {None}
    absent = [r for r in expected if r.id not in listed and r.stay.external_id not in undecided]
    if absences_confirmed:
        plan.changes += map(cancelling, absent)
        return plan
    # A mirror that catches up has lost nothing.
    repeats = note_dropped_repeats(plan, absent, earlier or {})
    plan.suspect = _suspicion(plan, calendar, len(absent) - repeats, len(expected) - repeats)
    if plan.suspect:  # What a faulty calendar leaves out may come back.
        plan.entries = {**(earlier or {}), **plan.entries}
    else:
        for record in absent:
            _plan_absent(plan, record, now)
    return plan


def _untrimmed(fresh: list[Stay], known: list[Stay], now: datetime) -> list[Stay]:
    """A feed of closed dates may drop the nights that have passed. The guest arrived as before."""
    under_way = {
        stay.departure_day: stay
        for stay in known
        if stay.check_in_at <= now < stay.check_out_at and not stay.is_cancelled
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
    has_new_uids = any(change.outcome is Outcome.REIDENTIFIED for change in plan.changes)
    if calendar.problems and (None in calendar.undecided or has_new_uids):
        return "A stay is missing from the calendar, and may be an entry that cannot be read."
    return None


def _plan_absent(plan: Plan, record: KnownStay, now: datetime) -> None:
    since = record.missing_since or now
    if record.stay.check_in_at <= since:
        # Some feeds drop a stay once it has begun, and cancelling would lock the guest out.
        cause = "it has left the calendar while under way; cancel it by hand if the guest has gone"
        plan.problems.append(Problem(f"The stay from {record.stay.arrival_day}", cause))
    elif now - since >= CANCEL_AFTER:
        plan.changes.append(cancelling(record))
        return
    plan.changes.append(Change(record, record.stay, record.source, since))


def _plan_listed(
    plan: Plan,
    known: Iterable[KnownStay],
    fresh: list[Stay],
    source: Source,
    hindsight: Hindsight = _NO_HINDSIGHT,
    announce_after: datetime | None = None,
) -> None:
    ordered = sorted(known, key=lambda record: (record.source != source, record.stay.is_cancelled))
    continuable = [record for record in ordered if _may_continue(source, record.source)]
    elsewhere = [record for record in ordered if not _may_continue(source, record.source)]
    changes = plan.changes
    continued = match_stays(continuable, fresh, unless=partial(_may_replace, source, hindsight))
    for stay, record in zip(fresh, continued, strict=True):
        if record is None:
            is_news = announce_after is not None and stay.check_out_at > announce_after
            changes.append(Change(None, stay, source, announce=is_news and not stay.is_cancelled))
        elif _PRECEDENCE.index(source.kind) >= _PRECEDENCE.index(record.source.kind):
            changes.append(following(record, stay, source))
        else:
            changes.append(adding_to(record, stay, source))
    if source.kind is not SourceKind.CSV:
        merge_repeats(plan, fresh, source, elsewhere, hindsight)
    plan.problems += [change.problem for change in plan.changes if change.problem]


def _may_replace(source: Source, hindsight: Hindsight, record: KnownStay, stay: Stay) -> bool:
    """A new booking on the nights of a nameless guest, whose PIN it must not inherit."""
    is_new = stay.external_id != record.stay.external_id and hindsight.came_before(record, source)
    return is_new and record.is_anyones and names_a_guest(stay)


def _may_continue(source: Source, owner: Source) -> bool:
    """Another calendar's stay, or one entered by hand, may be a double booking instead."""
    if source.kind is SourceKind.CSV or source == owner:
        return True
    return owner.kind not in (source.kind, SourceKind.MANUAL)


def _report_moves(plan: Plan, known: list[KnownStay]) -> None:
    """One code at two properties is a guest who was moved, or who booked both."""
    listed = {change.before.id for change in plan.changes if change.before}
    others = {
        (record.stay.confirmation_code, record.stay.guest_name): record.stay.rental
        for record in known
        if record.stay.confirmation_code and record.id not in listed
        if not record.stay.is_cancelled
    }
    for change in plan.changes:
        stay = change.stay
        rental = others.get((stay.confirmation_code or "", stay.guest_name))
        if rental and rental.id != stay.rental.id and change.outcome is Outcome.CREATED:
            cause = f"this stay is also at {quoted(rental.name)}; cancel it there if it has moved"
            plan.problems.append(Problem(stay.where, cause))
