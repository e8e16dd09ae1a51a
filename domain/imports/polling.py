"""Polls calendar feeds. One worker polls a feed at a time, and a bad poll changes no stay."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from domain import limits
from domain.access.actor import Actor
from domain.connectors.contact import note_contact
from domain.db.types import Instant
from domain.desk import Desk, Work
from domain.errors import Conflict, InvalidInput, LimitExceeded, NotFound, OutsideFailure
from domain.imports.hindsight import Hindsight
from domain.imports.ical import Calendar, read_calendar
from domain.imports.ledger import Ledger
from domain.imports.reconcile import reconcile_poll
from domain.imports.records import CalendarFeed
from domain.imports.stays import Rental
from domain.imports.stored import rental_of
from domain.messages.notices import NotifyTeamInput, notify_team
from domain.rentals.records import Property
from domain.side_by_side import run_side_by_side
from domain.web import Web

POLL_EVERY = timedelta(minutes=15)

_TIMEOUT = timedelta(seconds=30)
_LEASE = timedelta(minutes=2)
_FEEDS_AT_ONCE = 20
_TRY_AGAIN_SECONDS = 0.1
_SUSPECT_POLLS_TO_TELL = 2

_NOW = sa.bindparam("now", type_=Instant())
_DUE = (
    sa.select(CalendarFeed.organization_id, CalendarFeed.id)
    .where(
        CalendarFeed.due_at <= _NOW,
        CalendarFeed.leased_until.is_(None) | (CalendarFeed.leased_until <= _NOW),
    )
    .order_by(CalendarFeed.due_at)
    .limit(_FEEDS_AT_ONCE * 2)
)
AT_PROPERTY = CalendarFeed.select().where(CalendarFeed.property_id == sa.bindparam("home"))


async def poll_calendars(desk: Desk) -> None:
    await run_side_by_side(desk, _DUE, _poll_if_due, _FEEDS_AT_ONCE)


async def _poll_if_due(desk: Desk, actor: Actor, feed_id: str) -> None:
    with suppress(NotFound):  # It has been deleted meanwhile.
        if feed := await desk.transact(actor, partial(_claim, feed_id, True)):
            await _poll(desk, actor, feed, absences_confirmed=False)


async def poll_now(
    desk: Desk, actor: Actor, feed_id: str, *, absences_confirmed: bool = False
) -> CalendarFeed:
    """Waits for a poll that is under way, and then makes its own."""
    for _ in range(int(_TIMEOUT.total_seconds() / _TRY_AGAIN_SECONDS)):
        if feed := await desk.transact(actor, partial(_claim, feed_id, False)):
            return await _poll(desk, actor, feed, absences_confirmed)
        await asyncio.sleep(_TRY_AGAIN_SECONDS)
    raise Conflict("The calendar is being polled. Try again in a minute.", "feedId")


async def _claim(feed_id: str, only_if_due: bool, work: Work) -> CalendarFeed | None:
    feed = await work.db.get(CalendarFeed, feed_id, lock=True)
    is_leased = feed.leased_until and feed.leased_until > work.now
    if is_leased or (only_if_due and feed.due_at > work.now):
        return None
    return work.db.update(feed, leased_until=work.now + _LEASE)


async def _poll(
    desk: Desk, actor: Actor, feed: CalendarFeed, absences_confirmed: bool
) -> CalendarFeed:
    rental = rental_of(await desk.read(actor).db.get(Property, feed.property_id))
    try:
        calendar = await _fetch(desk, feed, rental)
    except (OutsideFailure, InvalidInput, LimitExceeded) as error:
        return await desk.transact(actor, partial(_finish, feed, OutsideFailure(error.message)))
    ledger = Ledger(desk, actor)
    plan = await asyncio.to_thread(
        reconcile_poll,
        await ledger.load([rental]),
        calendar,
        feed.id,
        desk.clock.now(),
        await _hindsight(desk.read(actor), feed.property_id),
        absences_confirmed=absences_confirmed,
    )
    report = await ledger.store(plan, partial(_require_existing, feed))

    async def succeed(work: Work) -> CalendarFeed:
        polls = feed.suspect_polls + 1 if plan.suspect else 0
        if polls == _SUSPECT_POLLS_TO_TELL:
            text = f"The calendar “{feed.name}” needs a look. {plan.suspect} Nothing was cancelled."
            notice = NotifyTeamInput(text=text, property_id=feed.property_id)
            await notify_team(work.acting_as(Actor.system(actor.organization_id)), notice)
        polled = await _finish(feed, None, work)
        return work.db.update(
            polled,
            producer=calendar.producer,
            suspect=plan.suspect,
            suspect_polls=polls,
            problems=report.problems,
            entries=plan.entries,
        )

    return await desk.transact(actor, succeed)


async def _hindsight(work: Work, property_id: str) -> Hindsight:
    feeds = await work.db.all(CalendarFeed, AT_PROPERTY, home=property_id)
    return Hindsight(
        entries_by_feed={each.id: each.entries for each in feeds},
        suspect_feeds={each.id for each in feeds if each.suspect},
        polled_at={each.id: each.last_success_at for each in feeds},
    )


async def _fetch(desk: Desk, feed: CalendarFeed, rental: Rental) -> Calendar:
    reply = await desk.service(Web).fetch(
        feed.url, timeout=_TIMEOUT.total_seconds(), max_bytes=limits.CALENDAR_CHARACTERS
    )
    if reply.status != 200:
        raise OutsideFailure(f"{feed.host} answered {reply.status}.")
    return await asyncio.to_thread(read_calendar, reply.body.decode(errors="replace"), rental)


async def _require_existing(feed: CalendarFeed, work: Work, done: int) -> None:
    """Stops a poll whose feed has been deleted, since nothing would own the stays that it adds."""
    await work.db.get(CalendarFeed, feed.id, lock=True)


async def _finish(feed: CalendarFeed, failure: OutsideFailure | None, work: Work) -> CalendarFeed:
    feed = note_contact(work, await work.db.get(CalendarFeed, feed.id, lock=True), failure)
    return work.db.update(feed, leased_until=None, due_at=work.now + POLL_EVERY)
