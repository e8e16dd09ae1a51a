"""Keeps one stay for a booking that several calendars list, as when sites mirror each other.

The calendar that knows most about it decides it or, among equals, the first. The others' entries
are no stays, but their feeds remember them. That tells a mirror that lags behind a cancellation or
a move from a new guest who has taken the nights.
"""

from collections.abc import Sequence
from dataclasses import replace

from domain.imports.changes import Change, Plan, adding_to, cancelling, following
from domain.imports.hindsight import Entries, Hindsight, entry_key
from domain.imports.matching import CERTAINTY, KnownStay, Source, match_repeats, names_a_guest
from domain.imports.stays import Problem, Stay
from domain.rentals.records import ReservationStatus

_LAGS = "it may repeat a stay that has been cancelled or moved, so it is not confirmed"


def merge_repeats(
    plan: Plan,
    entries: Sequence[Stay],
    source: Source,
    elsewhere: Sequence[KnownStay],
    hindsight: Hindsight,
) -> None:
    """The plan has a change for each entry. Other calendars or people decide `elsewhere`."""
    repeated = match_repeats(elsewhere, [change.stay for change in plan.changes])
    for at, (entry, change, other) in enumerate(zip(entries, plan.changes, repeated, strict=True)):
        if change.source != source:
            continue
        lags = _is_unproven(change) and _may_lag(entry, change, other, hindsight.entries_of(source))
        if lags:
            change = _doubted(change)
        if other:
            change = _beside(other, change, entry, hindsight)
        has_yielded = change.source != source or change.stay.is_cancelled != entry.is_cancelled
        plan.changes[at], plan.entries[entry_key(entry)] = change, lags or has_yielded


def note_dropped_repeats(plan: Plan, absent: Sequence[KnownStay], earlier: Entries) -> int:
    """Keeps them in mind until they are cancelled, in case they return. Gives their number."""
    keys = [entry_key(record.stay) for record in absent if not _is_confirmed(record)]
    repeats = [key for key in keys if earlier.get(key)]
    plan.entries = dict.fromkeys(repeats, True) | plan.entries
    return len(repeats)


def _is_confirmed(record: KnownStay | None) -> bool:
    return record is not None and record.stay.status is ReservationStatus.CONFIRMED


def _is_unproven(change: Change) -> bool:
    is_from_a_file = change.before and change.before.source != change.source
    return not (change.stay.is_cancelled or is_from_a_file or _is_confirmed(change.before))


def _may_lag(entry: Stay, change: Change, other: KnownStay | None, earlier: Entries | None) -> bool:
    meets_a_cancelled = other is not None and other.stay.is_cancelled
    if earlier is None:
        return meets_a_cancelled
    if meets_a_cancelled and change.before is None:
        return names_a_guest(entry) or entry_key(entry) in earlier
    # The entry may have another UID than at the last poll.
    spellings = (entry, change.before.stay) if change.before else (entry,)
    return any(earlier.get(entry_key(each)) for each in spellings) and not _is_confirmed(other)


def _doubted(change: Change) -> Change:
    """Only a person can tell it from a booking of its own, so no door opens yet."""
    stay = replace(change.stay, status=ReservationStatus.UNVERIFIED)
    return replace(change, stay=stay, announce=False, problem=Problem(change.where, _LAGS))


def _beside(other: KnownStay, change: Change, entry: Stay, hindsight: Hindsight) -> Change:
    """What becomes of a change, given that `other` looks like the same booking."""
    ours, theirs = change.stay, other.stay
    has_their_code = ours.confirmation_code and ours.confirmation_code == theirs.confirmation_code
    if ours.is_cancelled != theirs.is_cancelled and not has_their_code:
        return change  # A guest may cancel on one site and book on another.
    if change.before:
        yields = _has_caught_up(change, other) and not _was_verified(change.before, entry)
        return cancelling(change.before) if yields else change
    is_named = names_a_guest(theirs) and not hindsight.is_bare_in_its_feed(other)
    knows_more = _knowledge(ours) > (CERTAINTY[theirs.status], is_named)
    if ours.is_cancelled or other.is_forgotten or not knows_more:
        return adding_to(other, ours, change.source)
    # Whoever takes the nights of a guest who has just cancelled must not get that guest's PIN.
    may_be_anothers = hindsight.may_be_gone(other) or hindsight.came_before(other, change.source)
    if (other.is_anyones and may_be_anothers) or other.source.kind is not change.source.kind:
        return change
    return replace(following(other, ours, change.source), problem=change.problem)


def _has_caught_up(change: Change, other: KnownStay) -> bool:
    """A mirror that lagged behind a change of dates has had a stay of its own meanwhile."""
    ours, theirs = change.stay, other.stay
    is_same = ours.days == theirs.days and not other.is_forgotten
    return is_same and _is_confirmed(other) and _knowledge(ours) <= _knowledge(theirs)


def _was_verified(record: KnownStay, entry: Stay) -> bool:
    """Someone has seen a guest behind the closed dates, so they mirror nothing."""
    return _is_confirmed(record) and entry.status is ReservationStatus.UNVERIFIED


def _knowledge(stay: Stay) -> tuple[int, bool]:
    return CERTAINTY[stay.status], names_a_guest(stay)
