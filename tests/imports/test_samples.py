"""Invented feeds and an export in the shapes that booking sites use, from first poll to last."""

from decimal import Decimal

import pytest

from domain.errors import InvalidInput
from domain.imports.ical import read_calendar
from tests.imports.support import LARCH, Ledger, calendar, outcomes, sample, utc, writes


@pytest.fixture
def ledger():
    ledger = Ledger()
    ledger.poll(sample(1))
    return ledger


def test_airbnb_feed_gives_stays_in_the_propertys_time():
    feed = read_calendar(sample(1), LARCH)
    assert (feed.blocks, feed.problems) == (2, [])
    assert [
        (s.confirmation_code, s.check_in_at, s.check_out_at, s.nights, s.phone_last4)
        for s in feed.stays
    ] == [
        ("HMTEST000A", utc(2, 7, 23), utc(2, 12, 18), 5, "0142"),
        ("HMTEST000B", utc(2, 12, 23), utc(2, 15, 18), 3, "0177"),
        ("HMTEST000C", utc(2, 26, 23), utc(3, 1, 18), 3, "0109"),
        ("HMTEST000D", utc(3, 12, 23), utc(3, 15, 17), 3, None),
    ]
    assert {(s.status, s.guest_name) for s in feed.stays} == {("CONFIRMED", None)}


@pytest.mark.parametrize("number", [1, 2, 6, 7, 8])
def test_first_poll_is_a_backfill_and_a_repeat_changes_nothing(number):
    ledger = Ledger()
    first = ledger.poll(sample(number))
    assert set(outcomes(first)) == {"CREATED"}
    assert not any(change.announce for change in first.changes)
    assert writes(ledger.poll(sample(number).replace("T160000Z", "T170000Z"))) == []
    assert writes(ledger.upload(sample(number))) == []


def test_second_poll_extends_adds_and_marks_missing(ledger):
    past, in_house = ledger["A"], ledger["B"]
    plan = ledger.poll(sample(2), utc(2, 13))
    assert outcomes(plan) == ["UPDATED", "UNCHANGED", "CREATED", "MISSING"]
    assert [c.stay.confirmation_code for c in plan.changes if c.announce] == ["HMTEST000E"]
    assert ledger["A"] == past
    assert (ledger["B"].id, ledger["B"].stay.check_out_at) == (in_house.id, utc(2, 17, 18))
    assert (ledger["C"].stay.status, ledger["C"].missing_since) == ("CONFIRMED", utc(2, 13))


def test_missing_stay_is_cancelled_after_15_minutes_and_can_come_back(ledger):
    original = ledger["C"]
    ledger.poll(sample(2), utc(2, 13))
    assert writes(ledger.poll(sample(2), utc(2, 13, 16, 14))) == []
    ledger.poll(sample(2), utc(2, 13, 16, 15))
    assert ledger["C"].stay.status == "CANCELLED"
    ledger.poll(sample(1), utc(2, 14))
    assert ledger["C"] == original


def test_stay_that_returns_in_time_is_no_longer_missing(ledger):
    ledger.poll(sample(2), utc(2, 13))
    ledger.poll(sample(1), utc(2, 13, 17))
    ledger.poll(sample(2), utc(2, 13, 18))
    assert (ledger["C"].stay.status, ledger["C"].missing_since) == ("CONFIRMED", utc(2, 13, 18))


def test_empty_feed_is_suspect_until_a_person_decides(ledger):
    ledger.poll(sample(2), utc(2, 13))
    for day in (14, 15):
        plan = ledger.poll(sample(3), utc(2, day))
        assert ("empty" in plan.suspect, plan.changes) == (True, [])
    ledger.poll(sample(3), utc(2, 15), absences_confirmed=True)
    assert ledger.statuses == ["CONFIRMED"] + ["CANCELLED"] * 4


def test_empty_feed_is_normal_with_no_future_stays(ledger):
    plan = ledger.poll(calendar(), utc(6, 1))
    assert (plan.suspect, plan.changes) == (None, [])


@pytest.mark.parametrize(("number", "cause"), [(4, "cut short"), (5, "web page")])
def test_broken_feed_is_refused(number, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_calendar(sample(number), LARCH)


def test_booking_com_dates_are_unverified():
    feed = read_calendar(sample(6), LARCH)
    assert [(s.check_in_at, s.nights, s.status, s.guest_name) for s in feed.stays] == [
        (utc(2, 18, 23), 3, "UNVERIFIED", None),
        (utc(2, 21, 23), 1, "UNVERIFIED", None),
        (utc(3, 3, 23), 3, "UNVERIFIED", None),
    ]
    assert feed.blocks == 1


def test_timed_feed_keeps_its_own_times():
    feed = read_calendar(sample(7), LARCH)
    assert [(s.guest_name, s.check_in_at, s.check_out_at, s.status) for s in feed.stays] == [
        ("Wren Halloway", utc(2, 12, 1), utc(2, 15, 18), "CONFIRMED"),
        ("Ferrow, Ines", utc(3, 12, 23), utc(3, 15, 16), "CONFIRMED"),
        ("Kip Alderney", utc(3, 20, 21), utc(3, 22, 17), "CONFIRMED"),
        ("Noor Vasko", utc(4, 1, 22), utc(4, 4, 17), "CANCELLED"),
    ]
    assert feed.stays[0].nights == 4
    assert "unlock" not in repr(feed)
    assert [str(problem) for problem in feed.problems] == [
        'Entry 5 ("p5@pms.example"): skipped, because the check-out (2027-04-10) '
        "is not after the check-in (2027-04-12)"
    ]


def test_new_uid_with_the_same_start_and_guest_is_the_same_stay():
    ledger = Ledger()
    ledger.poll(sample(7))
    (change,) = writes(ledger.poll(sample(8), utc(2, 13)))
    assert (change.outcome, change.before.id, change.announce) == ("REIDENTIFIED", 0, False)
    assert (change.stay.external_id, change.stay.check_out_at) == ("p9@pms.example", utc(2, 17, 18))


@pytest.mark.parametrize("default", [None, LARCH])
def test_export_adds_to_the_feeds_stays(ledger, default):
    plan = ledger.import_csv(sample(9), default)
    assert outcomes(plan) == ["UPDATED", "UPDATED", "CREATED", "CREATED"]
    assert [(s.guest_name, s.guest_phone, s.guests, s.amount) for s in ledger.stays[:2]] == [
        ("Zoë Brannock", "+1 303-555-0142", 2, Decimal("1140.50")),
        ("Idris Penhale", "+1 720-555-0177", 3, Decimal("702.00")),
    ]
    assert [ledger[letter].stay.status for letter in "BXY"] == [
        "CONFIRMED",
        "CANCELLED",
        "CONFIRMED",
    ]
    assert [str(problem) for problem in plan.problems] == [
        'Row 6: skipped, because the listing "Unmapped cabin" does not match exactly one property'
    ]
    assert writes(ledger.import_csv(sample(9), default)) == []
    assert writes(ledger.poll(sample(1))) == []


@pytest.mark.parametrize("way", ["poll", "upload"])
def test_older_export_does_not_shorten_a_stay(way):
    ledger = Ledger()
    for number in (1, 2):
        getattr(ledger, way)(sample(number))
    plan = ledger.import_csv(sample(9))
    stay = ledger["B"].stay
    assert (stay.guest_name, stay.check_out_at) == ("Idris Penhale", utc(2, 17, 18))
    assert "kept as its calendar says: confirmed, 2027-02-12 to 2027-02-17" in str(plan.problems)


def test_feed_takes_over_the_stays_of_an_earlier_export():
    ledger = Ledger()
    ledger.import_csv(sample(9))
    ledger.poll(sample(2), utc(2, 13))
    record = ledger["B"]
    assert (record.source.kind, record.stay.guest_name) == ("FEED", "Idris Penhale")
    assert record.stay.check_out_at == utc(2, 17, 18)
