"""One booking in two calendars, and two bookings of the same nights."""

from dataclasses import replace

import pytest

from domain.imports.matching import Source, SourceKind
from domain.rentals.records import ReservationStatus
from tests.imports.support import Ledger, calendar, entry, utc, writes

CLOSED = "CLOSED - Not available"
CODE = "Reserved (HMTEST000A)"
JULY = "20270701", "20270703"


def listing(site, title, start="20270301", end="20270304"):
    """With a stay of its own, so that losing the other does not make the calendar suspect."""
    month = {"airbnb": 6, "mirror": 7, "third": 8}[site]
    entries = [entry(f"{site} 1", start, end, title)] if title else []
    return calendar(*entries, entry(f"{site} 2", f"20270{month}01", f"20270{month}03"))


class Home(Ledger):
    def sees(self, site, title, *dates, day=10):
        return self.poll(listing(site, title, *dates), utc(2, day), feed=site)

    @property
    def march(self):
        stays = (each for each in self.records.values() if each.stay.check_in_at < utc(6, 1))
        return [(each.stay.status, each.source.key) for each in stays]


@pytest.fixture
def home():
    return Home()


@pytest.mark.parametrize("mirror_first", [False, True])
@pytest.mark.parametrize(
    ("original", "copy"), [(CODE, CLOSED), (CODE, "Reserved"), ("Reserved", CLOSED)]
)
def test_the_calendar_that_knows_most_has_the_one_stay(home, original, copy, mirror_first):
    polls = [("airbnb", original), ("mirror", copy)][:: -1 if mirror_first else 1]
    for poll in polls:
        home.sees(*poll)
    for poll in polls:
        plan = home.sees(*poll, day=11)
        assert (writes(plan), plan.problems) == ([], [])
    assert home.march == [("CONFIRMED", "airbnb")]


@pytest.mark.parametrize(
    ("original", "copy"),
    [(CODE, "Ana Ruiz (HMTEST000A)"), ("Reserved - Ana", "Reserved - Ana Ruiz")],
)
def test_a_mirror_of_a_known_guest_does_not_decide_the_dates(home, original, copy):
    home.sees("airbnb", original, "20270301", "20270306")
    [problem] = home.sees("mirror", copy).problems
    assert "kept as its calendar says: confirmed, 2027-03-01 to 2027-03-06" in problem.cause
    assert home.march == [("CONFIRMED", "airbnb")]
    assert home.stays[0].guest_name.startswith("Ana")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (CODE, "Reserved (HMTEST000B)"),
        (CODE, "Reserved - Leo"),
        ("Reserved - Ana", "Reserved - Leo"),
        ("Tentative - Ana", "Reserved"),
        ("Reserved", "Tentative - Ana"),
    ],
)
def test_another_guest_on_the_same_nights_is_another_stay(home, first, second):
    home.sees("airbnb", first)
    home.sees("mirror", second)
    assert [site for _, site in home.march] == ["airbnb", "mirror"]


@pytest.mark.parametrize(
    ("copy", "meanwhile"), [(CODE, []), ("Reserved", ["UNVERIFIED"]), (CLOSED, ["UNVERIFIED"])]
)
def test_a_mirror_that_lags_does_not_undo_a_cancellation(home, copy, meanwhile):
    for title, day in ((CODE, 10), (None, 11), (None, 12), (None, 13)):
        home.sees("airbnb", title, day=day)
        home.sees("mirror", copy, day=day)
    assert [status for status, _ in home.march] == ["CANCELLED", *meanwhile]
    for day in (14, 15):
        home.sees("mirror", None, day=day)
    assert {status for status, _ in home.march} == {"CANCELLED"}


def test_a_mirror_that_catches_up_with_new_dates_leaves_one_stay(home):
    moved = "20270310", "20270312"
    home.sees("airbnb", CODE, *moved)
    home.sees("mirror", "Reserved")
    home.sees("mirror", "Reserved", *moved)
    assert writes(home.sees("mirror", "Reserved", *moved)) == []
    assert home.march == [("CONFIRMED", "airbnb"), ("CANCELLED", "mirror")]


@pytest.mark.parametrize("copy", ["Reserved", "Reserved - Ana", CLOSED])
def test_a_mirror_that_lags_behind_a_move_holds_no_nights(home, copy):
    home.sees("airbnb", "Ana (HMTEST000A)")
    home.sees("mirror", copy)
    home.sees("airbnb", "Ana (HMTEST000A)", "20270310", "20270312")
    for _ in range(2):
        assert not any(change.announce for change in home.sees("mirror", copy).changes)
    assert home.march == [("CONFIRMED", "airbnb"), ("UNVERIFIED", "mirror")]


def test_two_mirrors_that_lag_do_not_vouch_for_each_other(home):
    for title, day in ((CODE, 10), (None, 11), (None, 12), (None, 13)):
        home.sees("airbnb", title, day=day)
        home.sees("mirror", CLOSED, day=day)
        home.sees("third", "Reserved", day=day)
    assert [status for status, _ in home.march] == ["CANCELLED", "UNVERIFIED"]


def test_a_mirror_that_empties_is_not_suspect_and_is_still_doubted_if_it_relapses(home):
    lagging = calendar(entry("1"))
    for title, day in ((CODE, 10), (None, 11), (None, 12)):
        home.sees("airbnb", title, day=day)
        home.poll(lagging, utc(2, day), feed="mirror")
    assert home.poll(calendar(), utc(2, 13), feed="mirror").suspect is None
    home.poll(lagging, utc(2, 14), feed="mirror")
    assert home.march == [("CANCELLED", "airbnb"), ("UNVERIFIED", "mirror")]


def test_nights_that_were_freed_are_booked_again_on_another_site(home):
    for title, day in ((CODE, 10), (None, 11), (None, 12)):
        home.sees("airbnb", title, day=day)
        home.sees("mirror", None, day=day)
    assert home.sees("mirror", "Reserved", day=20).changes[0].announce
    assert home.march == [("CANCELLED", "airbnb"), ("CONFIRMED", "mirror")]


def test_a_new_guest_does_not_inherit_the_stay_of_one_who_has_just_cancelled(home):
    home.sees("mirror", "Reserved")
    home.sees("mirror", None)
    home.sees("airbnb", CODE)
    home.sees("mirror", None, day=11)
    assert home.march == [("CANCELLED", "mirror"), ("CONFIRMED", "airbnb")]


@pytest.mark.parametrize(("listed_on", "sites"), [(10, ["mirror", "airbnb"]), (12, ["airbnb"])])
def test_a_nameless_stay_is_taken_over_only_if_it_is_as_new_as_the_booking(home, listed_on, sites):
    """An older one is another guest's, whose calendar has not told of a cancellation yet."""
    home.sees("mirror", "Reserved", day=listed_on)
    home.sees("airbnb", None, day=11)
    home.sees("airbnb", CODE, day=12)
    assert [site for _, site in home.march] == sites


@pytest.mark.parametrize("is_uploaded", [False, True])
def test_a_new_booking_never_continues_an_older_nameless_stay(home, is_uploaded):
    if is_uploaded:
        home.upload(calendar(entry("old")))
        home.sees("airbnb", None, day=11)
    else:
        for day in (10, 11):
            home.poll(calendar(entry("old")), utc(2, day), feed="airbnb")
    home.sees("airbnb", CODE, day=12)
    march = [stay for stay in home.stays if stay.check_in_at < utc(6, 1)]
    assert [stay.confirmation_code for stay in march] == [None, "HMTEST000A"]


def test_an_empty_poll_does_not_make_a_lagging_mirror_a_guest(home):
    home.sees("airbnb", CODE)
    home.sees("mirror", "Reserved")
    home.poll(calendar(), utc(2, 11), feed="mirror")
    for day in (12, 13):
        home.sees("airbnb", None, day=day)
    home.sees("mirror", "Reserved", day=14)
    assert home.march == [("CANCELLED", "airbnb"), ("UNVERIFIED", "mirror")]


def test_a_long_closure_does_not_keep_a_mirrors_past_alive(home):
    def mirror_polls(day, *entries):
        closure = entry("winter", "20271001", "20280301", CLOSED)
        home.poll(calendar(*entries, closure), utc(2, day), feed="mirror")

    home.sees("airbnb", CODE)
    mirror_polls(10, entry("copy"))
    for day in (11, 12):
        home.sees("airbnb", None, day=day)
        mirror_polls(day)
    mirror_polls(20, entry("new guest"))
    assert home.march == [("CANCELLED", "airbnb"), ("CONFIRMED", "mirror")]


def test_a_feed_that_starts_to_name_its_guests_adds_their_stays_once(home):
    for day in range(10, 16):
        title = "Reserved" if day < 12 else "Reserved - Ana"
        stays = [entry(f"{day} {n}", f"20270{n}01", f"20270{n}04", title) for n in (3, 4, 5)]
        home.poll(calendar(*stays), utc(2, day), feed="airbnb")
    assert [stay.guest_name for stay in home.stays] == [None] * 3 + ["Ana"] * 3


def test_a_lagging_mirror_stays_doubted_though_its_uids_change(home):
    def mirror_polls(day):
        entries = entry(f"take {day}", title="Reserved - Ana"), entry("mirror 2", *JULY)
        home.poll(calendar(*entries), utc(2, day), feed="mirror")

    home.sees("airbnb", "Ana (HMTEST000A)")
    mirror_polls(10)
    for day in (11, 12):
        home.sees("airbnb", None, day=day)
    for day in (13, 14, 15):
        mirror_polls(day)
        assert home.march == [("CANCELLED", "airbnb"), ("UNVERIFIED", "mirror")]


def test_a_closure_that_someone_verified_is_never_cancelled_as_a_mirror(home):
    home.sees("airbnb", CODE)
    home.sees("mirror", CLOSED, "20270310", "20270312")
    record = home.records[2]
    home.records[2] = replace(record, stay=replace(record.stay, status=ReservationStatus.CONFIRMED))
    home.sees("mirror", CLOSED)
    assert home.march == [("CONFIRMED", "airbnb"), ("CONFIRMED", "mirror")]


def test_a_guests_cancelled_booking_leaves_their_other_one_alone(home):
    home.upload(calendar(entry("1", title="Reserved - Ana"), producer="One site"))
    home.upload(calendar(entry("2", title="Cancelled - Ana (HMTEST000A)"), producer="Another"))
    assert [(stay.status, stay.confirmation_code) for stay in home.stays] == [
        ("CONFIRMED", None),
        ("CANCELLED", "HMTEST000A"),
    ]


def test_a_guest_who_follows_an_early_departure_has_a_stay(home):
    home.sees("airbnb", CODE)
    home.poll(listing("airbnb", None), utc(3, 2), feed="airbnb")
    home.poll(listing("mirror", CLOSED, "20270302"), utc(3, 2), feed="mirror")
    assert home.march == [("CONFIRMED", "airbnb"), ("UNVERIFIED", "mirror")]


def test_a_mirror_does_not_keep_a_stay_on_the_strength_of_an_export(home):
    home.import_csv("Code,Guest,From,To\nHMTEST000A,Ana,2027-03-01,2027-03-04")
    home.sees("mirror", CLOSED)
    home.sees("airbnb", CODE)
    for day in (11, 12):
        home.sees("airbnb", CODE, "20270310", "20270312", day=day)
        home.sees("mirror", None, day=day)
    assert home.march == [("CONFIRMED", "airbnb")]


def test_a_closure_trimmed_each_day_still_repeats_a_stay_entered_by_hand(home):
    home.import_csv("Guest,From,To\nAna,2027-03-01,2027-03-04")
    home.records[0] = replace(home.records[0], source=Source(SourceKind.MANUAL))
    assert writes(home.poll(calendar(entry("1", "20270302", title=CLOSED)), utc(3, 2))) == []


def test_an_export_shows_the_guest_whom_a_closure_hid(home):
    home.sees("airbnb", CODE)
    home.sees("mirror", CLOSED)
    home.import_csv("Code,Guest,From,To\n4012,Leo,2027-03-01,2027-03-04")
    home.sees("mirror", CLOSED)
    assert home.march == [("CONFIRMED", "airbnb"), ("CONFIRMED", "mirror")]
