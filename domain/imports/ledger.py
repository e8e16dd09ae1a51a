"""Stores a plan, a few hundred stays to a transaction, so that sessions never wait long for it.

The plan is made from a snapshot. Each transaction locks its rows and leaves alone what has changed
since, so an import can race an edit or its own twin, and can be repeated after an interruption.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.db.sql import among
from domain.desk import Desk, Work
from domain.imports.changes import Change, Outcome, Plan
from domain.imports.matching import KnownStay, match_stays
from domain.imports.overlaps import Span, without_overlaps
from domain.imports.report import ImportReport
from domain.imports.stays import Problem, Rental
from domain.imports.stored import columns_of, known_stay
from domain.rentals.records import (
    GUEST_DETAILS,
    Property,
    PropertyStatus,
    Reservation,
    ReservationStatus,
)
from domain.rentals.reservations import announce
from domain.rentals.storing import differences

STAYS_PER_TRANSACTION = 200
_STAYS_PER_READ = 1_000
_LONGEST_IMPORT = timedelta(hours=1)
_BOOKKEEPING = {"source", "source_key", "missing_since"}
_CANCELLED_AT_SOURCE = "Its calendar or export says so."

_IDS = Reservation.select(Reservation.id).where(among(Reservation.property_id, "properties"))
_IN_SPAN = (
    Reservation.property_id == sa.bindparam("property_id"),
    Reservation.check_out_at > sa.bindparam("start"),
    Reservation.check_in_at < sa.bindparam("end"),
)
_CONFIRMED = Reservation.select(
    Reservation.id, Reservation.check_in_at, Reservation.check_out_at
).where(*_IN_SPAN, Reservation.status == ReservationStatus.CONFIRMED)
_BY_OTHERS_LATELY = Reservation.select(Reservation.id).where(
    *_IN_SPAN,
    Reservation.created_at > sa.bindparam("since"),
    Reservation.created_at != sa.bindparam("own_stamp"),
)


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)


class Ledger:
    """One import or poll. `load` gives what the plan must know, and `store` carries it out."""

    def __init__(self, desk: Desk, actor: Actor) -> None:
        self._desk = desk
        self._actor = actor
        self._stamp: datetime = desk.clock.now()
        """The `created_at` of every stay that it adds, which tells them from a twin's."""
        self._known_ids: set[str] = set()

    async def load(self, rentals: Iterable[Rental]) -> list[KnownStay]:
        by_id = {rental.id: rental for rental in rentals}
        ids = sorted(await self._desk.read(self._actor).db.values(_IDS, properties=by_id))
        self._known_ids, known = set(ids), []
        for at in range(0, len(ids), _STAYS_PER_READ):
            db = self._desk.read(self._actor).db
            rows = await db.get_all(Reservation, ids[at : at + _STAYS_PER_READ])
            known += [known_stay(row, by_id[row.property_id]) for row in rows]
        return known

    async def store(
        self, plan: Plan, first: Callable[[Work, int], Awaitable[None]]
    ) -> ImportReport:
        """`first` opens each transaction, and is told how many changes are settled after it."""
        writes = await asyncio.to_thread(_in_order, plan.changes)
        done = len(plan.changes) - len(writes)
        whole = _Tally(Counter(unchanged=done), list(plan.problems))

        async def store_some(changes: list[Change], done: int, work: Work) -> _Tally:
            await first(work, done)
            return await self._store(work, changes)

        for at in range(0, len(writes) or 1, STAYS_PER_TRANSACTION):
            changes = writes[at : at + STAYS_PER_TRANSACTION]
            done += len(changes)
            tally = await self._desk.transact(self._actor, partial(store_some, changes, done))
            whole.counts += tally.counts
            whole.problems += tally.problems
        return ImportReport.of(whole.counts, whole.problems)

    async def _store(self, work: Work, changes: list[Change]) -> _Tally:
        tally = _Tally()
        stored = (change.before.id for change in changes if change.before)
        await work.db.preload(Reservation, stored, lock=True)
        await work.db.preload(Property, map(_property_id, changes), lock=True)
        settled = []
        for _, group in groupby(sorted(changes, key=_property_id), _property_id):
            settled += await self._settle(work, list(group), tally)
        for change in settled:
            tally.counts[await self._write(work, change)] += 1
        return tally

    async def _settle(self, work: Work, changes: list[Change], tally: _Tally) -> list[Change]:
        """What is left of one property's changes, given what is stored now."""
        home = await work.db.get(Property, _property_id(changes[0]))
        stays = [change.stay for change in changes]
        stays += [change.before.stay for change in changes if change.before]
        span = {
            "property_id": home.id,
            "start": min(stay.check_in_at for stay in stays),
            "end": max(stay.check_out_at for stay in stays),
        }
        possible = []
        for change, now in zip(changes, await self._as_stored(work, changes, span), strict=True):
            if now and now != change.before:
                if now.stay == change.stay:
                    tally.counts["unchanged"] += 1
                else:
                    cause = "skipped, because the stay changed meanwhile; import it again"
                    tally.problems.append(Problem(change.where, cause))
            elif home.status is PropertyStatus.INACTIVE and _is_new_guest(change, work.now):
                cause = f"skipped, because {home.name} is inactive and takes no new stays"
                tally.problems.append(Problem(change.where, cause))
            else:
                possible.append(change)
        own = {change.before.id for change in possible if change.before}
        confirmed = await work.db.rows(_CONFIRMED, **span)
        others = (Span(start, end) for key, start, end in confirmed if key not in own)
        settled, problems = without_overlaps(possible, others)
        tally.problems += problems
        return settled

    async def _as_stored(
        self, work: Work, changes: Sequence[Change], span: dict[str, object]
    ) -> list[KnownStay | None]:
        """Each change's record as it is now. A new stay has one if a twin import came first."""
        rental, db = changes[0].stay.rental, work.db
        since = self._stamp - _LONGEST_IMPORT
        recent = await db.values(_BY_OTHERS_LATELY, since=since, own_stamp=self._stamp, **span)
        newcomers = await db.get_all(Reservation, set(recent) - self._known_ids)
        new = [change.stay for change in changes if not change.before]
        twins = iter(match_stays((known_stay(row, rental) for row in newcomers), new))
        return [
            known_stay(await db.get(Reservation, change.before.id), rental)
            if change.before
            else next(twins)
            for change in changes
        ]

    async def _write(self, work: Work, change: Change) -> str:
        values = columns_of(change)
        if change.before is None:
            row = work.db.insert(Reservation, created_at=self._stamp, **values)
            if change.announce:
                await announce(work, "reservation.created", row)
            return "created"
        row = await work.db.get(Reservation, change.before.id)
        if row.forgotten_at:  # Its source still names the guest.
            values |= {name: getattr(row, name) for name in GUEST_DETAILS}
        changes = differences(row, values)
        if "status" in changes:
            is_cancelled = change.stay.is_cancelled
            changes["cancellation_reason"] = _CANCELLED_AT_SOURCE if is_cancelled else None
        work.db.update(row, **changes)
        return "updated" if changes.keys() - _BOOKKEEPING else "unchanged"


def _property_id(change: Change) -> str:
    return change.stay.rental.id


def _in_order(changes: Iterable[Change]) -> list[Change]:
    """Dates are freed before they are taken, and each transaction covers a short span."""

    def order(change: Change) -> tuple[object, ...]:
        frees = change.outcome is Outcome.CANCELLED
        return not frees, change.before is None, _property_id(change), change.stay.check_in_at

    return sorted((change for change in changes if change.needs_write), key=order)


def _is_new_guest(change: Change, now: datetime) -> bool:
    is_coming = change.stay.check_out_at > now and not change.stay.is_cancelled
    return change.before is None and is_coming
