"""The sample feeds, served over HTTP and polled through the API."""

import asyncio
from copy import copy

import pytest

from domain.imports.polling import poll_calendars
from tests.imports.support import calendar, entry, sample, utc
from tests.support.marks import one_database
from tests.support.rentals import events_of, rejects
from tests.support.scenes import create, fetch, key_with, nodes
from tests.support.waiting import eventually

FEED = "id host working lastSuccessAt lastError suspect problems"
STAY = """id status confirmationCode checkInAt checkOutAt guestName guestPhone phoneLast4
    totalAmount missingSince accessCodes { pin endsAt }"""
REPORT = "created updated unchanged problems"


class Home:
    """A property in Denver with a lock whose codes follow its stays, and with one feed."""

    def __init__(self, app, api, site):
        self.clock, self.api, self.site, self.feed = app.clock, api, site, None

    async def open(self, name):
        usual = {"timezone": "America/Denver", "checkInTime": "16:00", "checkOutTime": "11:00"}
        self.id = await create(self.api, "Property", name=name, **usual)
        self.path = f"/{self.id}.ics"
        await create(self.api, "Device", name="Door", type="LOCK", propertyId=self.id)
        await self.api.mutate("setStayCodes", propertyId=self.id, enabled=True)
        return self

    async def poll(self, content, **options):
        self.site.pages[self.path] = sample(content) if isinstance(content, int) else content
        if self.feed:
            return await self.api.mutate("pollCalendarFeed", FEED, feedId=self.feed, **options)
        link = {"propertyId": self.id, "url": f"{self.site.url}{self.path}?s=token"}
        made = await self.api.mutate("createCalendarFeed", FEED, **link)
        self.feed = made["id"]
        return made

    async def stays(self):
        found = await nodes(self.api, f'reservations(filter: {{propertyIds: ["{self.id}"]}})', STAY)
        return sorted(found, key=lambda stay: (stay["checkInAt"], stay["checkOutAt"]))

    async def stay(self, letter):
        [stay] = [s for s in await self.stays() if s["confirmationCode"] == f"HMTEST000{letter}"]
        return stay

    async def pin_until(self, stay, end):
        async def check():
            self.clock.advance(seconds=2)
            codes = (await fetch(self.api, "reservation", stay["id"], STAY))["accessCodes"]
            return [code["pin"] for code in codes if moment(code["endsAt"]) >= end]

        return await eventually(check)


def moment(text):
    return text[5:16]


def spans(stays):
    return [(moment(stay["checkInAt"]), moment(stay["checkOutAt"])) for stay in stays]


@pytest.fixture
def open_home(app, api, site):
    app.clock.set(utc(2, 10))
    return lambda name: Home(app, api, site).open(name)


async def test_an_airbnb_feed_and_its_export(app, api, site, open_home):
    larch = await open_home("Larch 4B")
    assert (await larch.poll(1))["working"]
    first = await larch.stays()
    assert spans(first) == [
        ("02-07T23:00", "02-12T18:00"),
        ("02-12T23:00", "02-15T18:00"),
        ("02-26T23:00", "03-01T18:00"),
        ("03-12T23:00", "03-15T17:00"),
    ]
    assert [stay["phoneLast4"] for stay in first] == ["0142", "0177", "0109", None]
    assert {(stay["status"], stay["guestName"]) for stay in first} == {("CONFIRMED", None)}

    def load_export():
        return api.mutate("importReservations", REPORT, content=sample(9))

    report = await load_export()
    assert (report["created"], report["updated"]) == (2, 2)
    [problem] = report["problems"]
    assert "Unmapped cabin" in problem
    assert await load_export() == report | {"created": 0, "updated": 0, "unchanged": 4}
    a, b = await larch.stay("A"), await larch.stay("B")
    assert (a["id"], a["guestName"], a["totalAmount"]) == (
        first[0]["id"],
        "Zoë Brannock",
        "1140.50",
    )
    assert (b["guestPhone"], b["totalAmount"]) == ("+1 720-555-0177", "702.00")
    assert (await larch.stay("X"))["status"] == "CANCELLED"
    assert len(await nodes(api, "properties", "id")) == 1
    assert await events_of(api, "reservation.created") == []
    pin = await larch.pin_until(b, "02-15T18:00")

    site.pages[larch.path] = sample(2)
    app.clock.set(utc(2, 13))
    await larch.poll(2)
    await load_export()
    b, c = await larch.stay("B"), await larch.stay("C")
    assert (await larch.stay("A"))["status"] == "CONFIRMED"
    assert (b["id"], moment(b["checkOutAt"])) == (first[1]["id"], "02-17T18:00")
    assert (c["status"], bool(c["missingSince"])) == ("CONFIRMED", True)
    [created] = await events_of(api, "reservation.created")
    assert created["reservationId"] == (await larch.stay("E"))["id"]
    assert await larch.pin_until(b, "02-17T18:00") == pin

    async def bookings():
        return [stay | {"accessCodes": None} for stay in await larch.stays()]

    before = await bookings()
    site.pages[larch.path] = sample(3)
    app.clock.advance(minutes=20)
    for _ in range(3):
        assert "empty" in (await larch.poll(3))["suspect"]
    [notice] = await nodes(api, "teamNotices", "text")
    assert "Nothing was cancelled" in notice["text"]
    for number, cause in ((4, "cut short"), (5, "web page")):
        feed = await larch.poll(number)
        assert (feed["working"], cause in feed["lastError"]) == (False, True)
    assert await bookings() == before
    assert await larch.pin_until(b, "02-17T18:00") == pin

    assert (await larch.poll(2))["suspect"] is None
    assert (await larch.stay("C"))["status"] == "CANCELLED"
    await larch.poll(1)
    back = await larch.stay("C")
    assert (back["id"], back["status"], back["missingSince"]) == (c["id"], "CONFIRMED", None)
    await larch.poll(3, cancelMissing=True)
    assert (await larch.stay("D"))["status"] == "CANCELLED"


async def test_feeds_of_closed_dates_and_of_timed_stays(app, api, site, open_home):
    spruce, aspen = await open_home("Spruce 2"), await open_home("Aspen 7")
    await spruce.poll(6)
    [problem] = (await aspen.poll(7))["problems"]
    assert "p5" in problem
    stays = [stay for stay in await aspen.stays() if stay["status"] != "CANCELLED"]
    assert spans(stays) == [
        ("02-12T01:00", "02-15T18:00"),
        ("03-12T23:00", "03-15T16:00"),
        ("03-20T21:00", "03-22T17:00"),
    ]
    assert stays[1]["guestName"] == "Ferrow, Ines"
    pin = await aspen.pin_until(stays[0], "02-15T18:00")

    site.pages[aspen.path] = sample(8)
    app.clock.set(utc(2, 13))  # Nobody asks for this poll.
    assert await aspen.pin_until(stays[0], "02-17T18:00") == pin
    after = [stay["id"] for stay in await aspen.stays() if stay["status"] != "CANCELLED"]
    assert after == [stay["id"] for stay in stays]
    closed = await spruce.stays()
    assert [start for start, _ in spans(closed)] == ["02-18T23:00", "02-21T23:00", "03-03T23:00"]
    assert [(stay["status"], stay["accessCodes"]) for stay in closed] == [("UNVERIFIED", [])] * 3
    assert await events_of(api, "reservation.created") == []


async def test_two_feeds_of_one_property(app, api, site, open_home):
    home = await open_home("Larch 4B")
    await home.poll(calendar(entry("a", "20270301", "20270304")))
    first_feed, home.feed, home.path = home.feed, None, "/other.ics"
    other = calendar(entry("b", "20270303", "20270306"), entry("c", "20270310", "20270312"))
    [problem] = (await home.poll(other))["problems"]
    assert "overlaps the confirmed stay from 2027-03-01 to 2027-03-04" in problem
    stays = await home.stays()
    assert [stay["status"] for stay in stays] == ["CONFIRMED", "TENTATIVE", "CONFIRMED"]

    link = {"propertyId": home.id, "url": f"{site.url}/other.ics?s=token"}
    assert await rejects(api, "createCalendarFeed", **link) == ("CONFLICT", "url")
    clerk = await key_with(api, "modify_connectors")
    assert (await clerk.refused("createCalendarFeed", **link)).code == "FORBIDDEN"

    await api.mutate("deleteCalendarFeed", feedId=first_feed)
    await api.mutate("cancelReservation", reservationId=stays[0]["id"])
    await api.mutate("deleteCalendarFeed", feedId=home.feed)
    await api.mutate("importReservations", content=other, propertyId=home.id)
    home.feed = None
    await home.poll(other)
    again = [(stay["id"], stay["status"]) for stay in await home.stays()]
    assert again[1:] == [(stay["id"], "CONFIRMED") for stay in stays[1:]]

    async def is_down(request):
        return 503

    site.answer, polls = is_down, site.requests[home.path]
    app.clock.advance(minutes=16)
    await asyncio.gather(*(poll_calendars(app.desk) for _ in range(3)))
    failed = await eventually(lambda: feed_errors(api))
    assert failed == ["127.0.0.1 answered 503."]
    assert site.requests[home.path] == polls + 1


@one_database
async def test_a_booking_that_two_feeds_list_is_one_stay_with_one_code(api, open_home):
    airbnb = await open_home("Larch 4B")
    vrbo = copy(airbnb)
    vrbo.path = "/vrbo.ics"
    for feed in (airbnb, vrbo):
        await feed.poll(calendar())
    await vrbo.poll(calendar(entry("v")))
    [echo] = await vrbo.stays()
    pin = await vrbo.pin_until(echo, "03-04T18:00")
    assert (await airbnb.poll(calendar(entry("a", title="Ana (HMTEST000A)"))))["problems"] == []
    assert (await vrbo.poll(calendar(entry("v"))))["problems"] == []
    [stay] = await airbnb.stays()
    assert (stay["id"], stay["status"], stay["guestName"]) == (echo["id"], "CONFIRMED", "Ana")
    assert await airbnb.pin_until(stay, "03-04T18:00") == pin
    assert len(await events_of(api, "reservation.created")) == 1

    [clash] = (await vrbo.poll(calendar(entry("w", title="Reserved - Leo"))))["problems"]
    assert "overlaps the confirmed stay" in clash


@one_database
async def test_a_mirror_does_not_bring_a_forgotten_guest_back(api, open_home):
    airbnb = await open_home("Larch 4B")
    vrbo = copy(airbnb)
    vrbo.path = "/vrbo.ics"
    await airbnb.poll(calendar(entry("a", title="Ana Ruiz (HMTEST000A)")))
    await vrbo.poll(mirror := calendar(entry("v", title="Reserved - Ana Ruiz")))
    await api.mutate("forgetGuest", reservationId=(await airbnb.stay("A"))["id"])
    await vrbo.poll(mirror)
    assert [stay["guestName"] for stay in await vrbo.stays()] == [None]


@one_database
async def test_a_new_guest_does_not_take_over_a_stay_that_a_suspect_feed_dropped(open_home):
    airbnb = await open_home("Larch 4B")
    vrbo = copy(airbnb)
    vrbo.path = "/vrbo.ics"
    await vrbo.poll(calendar(entry("v")))
    [cancelled] = await vrbo.stays()
    assert (await vrbo.poll(calendar()))["suspect"]
    await airbnb.poll(successor := calendar(entry("a", title="Ana (HMTEST000A)")))
    await vrbo.poll(calendar(), cancelMissing=True)
    await airbnb.poll(successor)
    statuses = {stay["id"]: stay["status"] for stay in await airbnb.stays()}
    assert statuses == {cancelled["id"]: "CANCELLED", (await airbnb.stay("A"))["id"]: "CONFIRMED"}


async def feed_errors(api):
    feeds = await nodes(api, "calendarFeeds", "lastError")
    return [feed["lastError"] for feed in feeds if feed["lastError"]]
