from dataclasses import replace

import pytest

from domain.imports.matching import Source, SourceKind
from tests.imports.support import SPRUCE, Ledger, calendar, entry, outcomes, utc, writes

OTHER = entry("other", "20270601", "20270603")
CLOSED = "CLOSED - Not available"


def export(status="ok", end="2027-03-04", code="4012", guest="Ana Ruiz"):
    return f"Code,Guest,From,To,Status\n{code},{guest},2027-03-01,{end},{status}"


@pytest.fixture
def ledger():
    return Ledger()


def test_feed_touches_only_its_own_stays(ledger):
    ledger.poll(calendar(entry("1")), feed="airbnb")
    ledger.import_csv("Guest,From,To\nLeo,2027-05-01,2027-05-03")
    before = dict(ledger.records)
    for day in (10, 11, 12):
        ledger.poll(calendar(entry("1", "20270701", "20270704")), utc(2, day), feed="vrbo")
    assert before.items() < ledger.records.items()


@pytest.mark.parametrize("broken", [entry("1", "2027"), entry("", "2027")])
def test_entry_that_cannot_be_read_is_not_absent(ledger, broken):
    ledger.poll(calendar(entry("1"), OTHER))
    for day in (11, 12):
        assert writes(ledger.poll(calendar(broken, OTHER), utc(2, day))) == []


def test_feed_that_loses_most_of_its_stays_is_suspect(ledger):
    ledger.poll(calendar(OTHER, *(entry(f"{m}", f"20270{m}01", f"20270{m}03") for m in (3, 4, 5))))
    for day in (11, 12):
        plan = ledger.poll(calendar(OTHER), utc(2, day))
        assert ("3 of its 4" in plan.suspect, writes(plan)) == (True, [])


def test_guest_in_the_house_is_never_cancelled_by_absence(ledger):
    ledger.poll(calendar(entry("1"), OTHER))
    for day in (2, 3):
        assert "under way" in str(ledger.poll(calendar(OTHER), utc(3, day)).problems)
    assert ledger.statuses == ["CONFIRMED", "CONFIRMED"]


def test_uploaded_calendar_cancels_only_what_it_says_is_cancelled(ledger):
    ledger.upload(calendar(entry("1"), OTHER))
    assert writes(ledger.upload(calendar(OTHER))) == []
    cancelled = entry("1", "20270301", "20270304", "Reserved", "STATUS:CANCELLED")
    assert outcomes(ledger.upload(calendar(cancelled))) == ["CANCELLED"]


@pytest.mark.parametrize("uids", [("a", "b", "c", "d"), ("", "", "", ""), ("x", "x", "x", "x")])
def test_feed_with_useless_uids_keeps_its_stays(ledger, uids):
    for first, second in (uids[:2], uids[2:]):
        plan = ledger.poll(calendar(entry(first), entry(second, "20270304", "20270306")))
    assert [change.before.id for change in plan.changes] == [0, 1]


@pytest.mark.parametrize(
    "successor",
    [entry("2", title="Reserved - Leo Ruiz"), entry("1", "20270401", "20270404", "Reserved - Kip")],
)
def test_another_guest_never_inherits_a_record(ledger, successor):
    ledger.poll(calendar(entry("1", title="Reserved - Ana Ruiz")))
    assert outcomes(ledger.poll(calendar(successor))) == ["CREATED", "MISSING"]


def test_dates_freed_and_taken_again_are_a_new_stay(ledger):
    ledger.poll(calendar(entry("1"), OTHER))
    ledger.poll(calendar(OTHER))
    plan = ledger.poll(calendar(entry("2"), OTHER), utc(2, 11))
    assert outcomes(plan) == ["CREATED", "UNCHANGED", "CANCELLED"]


def test_export_verifies_a_closure_and_the_feed_leaves_it_so(ledger):
    feed = calendar(entry("1", title=CLOSED))
    ledger.poll(feed)
    ledger.import_csv(export())
    assert writes(ledger.poll(feed)) == []
    assert [(s.status, s.guest_name) for s in ledger.stays] == [("CONFIRMED", "Ana Ruiz")]


def test_closure_that_is_trimmed_each_day_keeps_its_arrival(ledger):
    ledger.poll(calendar(entry("1", title=CLOSED)))
    ledger.import_csv(export())
    ledger.poll(calendar(entry("2", "20270302", title=CLOSED)), utc(3, 2))
    assert [(s.status, s.check_in_at) for s in ledger.stays] == [("CONFIRMED", utc(3, 1, 23))]


def test_cancelled_row_does_not_claim_someone_elses_dates(ledger):
    ledger.poll(calendar(entry("1", title=CLOSED)))
    ledger.import_csv(export("cancelled"))
    assert ledger.statuses == ["UNVERIFIED", "CANCELLED"]


def test_first_name_in_a_feed_does_not_replace_the_full_name(ledger):
    ledger.import_csv(export())
    ledger.poll(calendar(entry("1", title="Reserved - Ana")))
    assert [stay.guest_name for stay in ledger.stays] == ["Ana Ruiz"]


def test_later_export_moves_and_cancels_its_own_stay(ledger):
    ledger.import_csv(export())
    assert outcomes(ledger.import_csv(export(end="2027-03-06"))) == ["UPDATED"]
    assert outcomes(ledger.import_csv(export("cancelled"))) == ["CANCELLED"]
    ledger.import_csv("Code,From,To\n4012,2027-03-01,2027-03-04")
    assert ledger.statuses == ["CANCELLED"]


def test_export_leaves_cancelling_to_the_feed_and_says_so(ledger):
    ledger.poll(calendar(entry("1", title="Reserved - Ana")))
    assert "kept as its calendar says" in str(ledger.import_csv(export("cancelled")).problems)
    assert ledger.statuses == ["CONFIRMED"]


def test_stay_entered_by_hand_keeps_its_dates(ledger):
    ledger.import_csv(export(code=""))
    ledger.records[0] = replace(ledger.records[0], source=Source(SourceKind.MANUAL))
    ledger.import_csv(export(end="2027-03-09"))
    assert [(s.confirmation_code, s.nights) for s in ledger.stays] == [("4012", 3)]


def test_late_check_out_survives_a_feed_that_gives_only_days(ledger):
    ledger.poll(calendar(entry("1")))
    late = replace(ledger.stays[0], check_out_at=utc(3, 4, 21))
    ledger.records[0] = replace(ledger.records[0], stay=late)
    assert writes(ledger.poll(calendar(entry("1")))) == []


def test_repeated_rows_give_one_stay(ledger):
    row = export().splitlines()[1]
    plan = ledger.import_csv(f"{export()}\n{row}\n{row.replace('03-04', '03-05')}")
    assert outcomes(plan) == ["CREATED"]
    assert [problem.where for problem in plan.problems] == ["Row 4"]


def test_same_booking_at_another_property_is_pointed_out(ledger):
    ledger.import_csv(export())
    assert 'also at "Larch 4B"' in str(ledger.import_csv(export(), SPRUCE).problems[0])


def test_many_rows_on_the_same_dates_stay_distinct(ledger):
    content = "Guest,From,To\n" + "".join(f"G{n},2027-03-01,2027-03-04\n" for n in range(500))
    assert outcomes(ledger.import_csv(content)) == ["CREATED"] * 500
    assert outcomes(ledger.import_csv(content)) == ["UNCHANGED"] * 500
