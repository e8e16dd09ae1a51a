"""Keeps an import from giving one night to two confirmed stays, and loses neither of them.

A stay that would clash is stored as TENTATIVE, so it gets no door code. One that is already
confirmed keeps its dates, so nobody is locked out.
"""

from bisect import bisect_right, insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from domain.imports.changes import Change
from domain.imports.stays import Problem, Stay
from domain.rentals.records import ReservationStatus


class Span(NamedTuple):
    start: datetime
    end: datetime


def without_overlaps(
    changes: Sequence[Change], others: Iterable[Span]
) -> tuple[list[Change], list[Problem]]:
    """`others` are the property's confirmed stays that these changes leave alone."""
    settled, fixed = list(changes), sorted(others)
    problems: list[Problem] = []
    while True:
        # A stay that keeps its dates after all may be in the way of one that was placed before it.
        taken, clashes = list(fixed), len(problems)
        for at in sorted(range(len(settled)), key=lambda at: _claim(settled[at])):
            change = settled[at]
            if change.stay.status is not ReservationStatus.CONFIRMED:
                continue
            span = _span(change.stay)
            if _claim(change) and (other := _in_the_way(taken, span)):
                settled[at], outcome = _yielding(change)
                day = change.stay.rental.day_of
                cause = (
                    f"it overlaps the confirmed stay from {day(other.start)} to {day(other.end)}"
                )
                problems.append(Problem(change.where, f"{cause}, so {outcome}"))
                if _held(change):
                    break
            else:
                insort(taken, span)
        if len(problems) == clashes:
            return settled, problems


def _span(stay: Stay) -> Span:
    return Span(stay.check_in_at, stay.check_out_at)


def _held(change: Change) -> Span | None:
    old = change.before and change.before.stay
    return _span(old) if old and old.status is ReservationStatus.CONFIRMED else None


def _claim(change: Change) -> int:
    """Stays that keep their dates come first, then those that move, then the newly confirmed."""
    held = _held(change)
    return 2 if held is None else int(held != _span(change.stay))


def _in_the_way(taken: list[Span], span: Span) -> Span | None:
    at = bisect_right(taken, span.start, key=lambda each: each.end)
    return taken[at] if at < len(taken) and taken[at].start < span.end else None


def _yielding(change: Change) -> tuple[Change, str]:
    if held := _held(change):
        stay = replace(change.stay, check_in_at=held.start, check_out_at=held.end)
        return replace(change, stay=stay), "it keeps the dates that it had"
    stay = replace(change.stay, status=ReservationStatus.TENTATIVE)
    return replace(change, stay=stay), "it is stored as tentative"
