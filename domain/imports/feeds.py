"""The calendar links of booking sites, which keep a property's reservations up to date."""

import re
from typing import Annotated

import sqlalchemy as sa
from pydantic import AfterValidator

from domain import audit
from domain.desk import Work
from domain.errors import Conflict
from domain.imports.matching import SourceKind
from domain.imports.polling import AT_PROPERTY, POLL_EVERY, poll_now
from domain.imports.records import CalendarFeed
from domain.operations.definition import Outside, mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Id, Ids, Input, Name, Refers, Update, about, kept
from domain.operations.listing import listing
from domain.rentals.fields import PropertyId
from domain.rentals.records import Property, Reservation
from domain.web import Address, after_checking, host_of

_Link = Annotated[Address, AfterValidator(lambda url: re.sub("(?i)^webcals?:", "https:", url))]
_FeedId = Annotated[Id, Refers(CalendarFeed)]
_Polled = CalendarFeed | Outside[CalendarFeed]

_RELEASE_STAYS = Reservation.update_where(
    Reservation.property_id == sa.bindparam("home"), Reservation.source_key == sa.bindparam("feed")
).values(
    source=SourceKind.CALENDAR_FILE.value,
    source_key=sa.bindparam("producer"),
    missing_since=sa.null(),
)


class CreateCalendarFeedInput(Input):
    property_id: PropertyId = about("Whose calendar it is.")
    url: _Link = about("The iCal link. It is stored encrypted, and only its host is shown.")
    name: Name | None = about("What to call it. By default, its host.", None)


@mutation("modify_connectors")
async def create_calendar_feed(work: Work, input: CreateCalendarFeedInput) -> _Polled:
    """Adds a feed and polls it once, which emits no events. It also needs modify_reservations."""
    work.actor.require("modify_reservations")

    async def create(work: Work) -> CalendarFeed:
        await _require_new(work, input.property_id, input.url)
        host = host_of(input.url)
        shown = {"name": input.name or host, "host": host, "property_id": input.property_id}
        feed = work.db.insert(
            CalendarFeed, url=input.url, due_at=work.now + POLL_EVERY, created_at=work.now, **shown
        )
        audit.note(work, "calendar_feed.created", feed, {}, shown)
        return feed

    return _then_polled(work, after_checking(work, input.url, create))


class UpdateCalendarFeedInput(Update):
    feed_id: _FeedId = about("The feed.")
    name: Name = kept("What to call it.")
    url: _Link = kept("A new link to the same calendar.")


@mutation("modify_connectors")
async def update_calendar_feed(work: Work, input: UpdateCalendarFeedInput) -> _Polled:
    """Renames a feed, or gives it a new link and polls that. It also needs modify_reservations."""
    work.actor.require("modify_reservations")

    async def update(work: Work) -> CalendarFeed:
        feed = await work.db.get(CalendarFeed, input.feed_id, lock=True)
        shown = input.given("feed_id", "url")
        audit.note_changes(work, "calendar_feed.changed", feed, shown)
        if input.url and input.url != feed.url:
            await _require_new(work, feed.property_id, input.url)
            audit.note(work, "calendar_feed.changed", feed, {}, {"url": "(changed)"})
            work.db.update(feed, url=input.url, host=host_of(input.url))
        return work.db.update(feed, **shown)

    if input.url:
        return _then_polled(work, after_checking(work, input.url, update))
    return await update(work)


class PollCalendarFeedInput(Input):
    feed_id: _FeedId = about("The feed.")
    cancel_missing: bool = about(
        "Your word that the upcoming stays which the calendar lacks are cancelled.", False
    )


@mutation("modify_connectors")
async def poll_calendar_feed(work: Work, input: PollCalendarFeedInput) -> _Polled:
    """Polls a feed now. If that fails, `working` is false. It also needs modify_reservations."""
    work.actor.require("modify_reservations")
    if input.cancel_missing:
        feed = await work.db.get(CalendarFeed, input.feed_id)
        audit.note(work, "calendar_feed.absences_confirmed", feed, {}, {"cancel_missing": True})
    return Outside.unforeseen(
        lambda _: poll_now(
            work.desk, work.actor, input.feed_id, absences_confirmed=input.cancel_missing
        )
    )


class DeleteCalendarFeedInput(Input):
    feed_id: _FeedId = about("The feed.")


@mutation("modify_connectors", locks="feed_id")
async def delete_calendar_feed(work: Work, input: DeleteCalendarFeedInput) -> CalendarFeed:
    """Stops polling a feed. Its stays remain, and another feed that lists them takes them over."""
    feed = await work.db.get(CalendarFeed, input.feed_id)
    work.db.queue(_RELEASE_STAYS, home=feed.property_id, feed=feed.id, producer=feed.producer)
    work.db.delete(feed)
    audit.note(work, "calendar_feed.deleted", feed, {"name": feed.name, "host": feed.host}, {})
    return feed


class CalendarFeedFilter(Input):
    property_ids: Ids | None = about("Of these properties.", None)


@listing(CalendarFeed)
def calendar_feeds(work: Work, filter: CalendarFeedFilter) -> Conditions:
    """The iCal links that are polled every 15 minutes."""
    yield from matching((CalendarFeed.property_id, filter.property_ids))


def _then_polled(work: Work, saving: Outside[CalendarFeed]) -> Outside[CalendarFeed]:
    async def send(key: str) -> CalendarFeed:
        return await poll_now(work.desk, work.actor, (await saving.send(key)).id)

    return Outside.unforeseen(send)


async def _require_new(work: Work, property_id: str, url: str) -> None:
    home = await work.db.get(Property, property_id, lock=True)
    if any(feed.url == url for feed in await work.db.all(CalendarFeed, AT_PROPERTY, home=home.id)):
        raise Conflict(f"url: {home.name} already has this calendar.", "url")
