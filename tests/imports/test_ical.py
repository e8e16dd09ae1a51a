import pytest

from domain.errors import InvalidInput, LimitExceeded
from domain.imports.ical import read_calendar
from domain.limits import CALENDAR_CHARACTERS
from tests.imports.support import LARCH, calendar, entry, sample, utc


def read(*entries, **options):
    return read_calendar(calendar(*entries, **options), LARCH)


@pytest.mark.parametrize(
    ("title", "status", "name", "code"),
    [
        ("Reserved - Anna Block", "CONFIRMED", "Anna Block", None),
        ("BOOKED: Forrest Byrne", "CONFIRMED", "Forrest Byrne", None),
        ("Reservation for Ana Ruiz (Airbnb)", "CONFIRMED", "Ana Ruiz", None),
        ("Ana Ruiz (HMABCDEFGH)", "CONFIRMED", "Ana Ruiz", "HMABCDEFGH"),
        ("Booking #482913", "CONFIRMED", None, "482913"),
        ("Tentative - Ana", "TENTATIVE", "Ana", None),
        ("Booking request: Ana", "TENTATIVE", "Ana", None),
        ("Reservation Ana (cancelled)", "CANCELLED", "Ana", None),
        ("Holden Price", "UNVERIFIED", "Holden Price", None),
        ("Booking.com (Not available)", "UNVERIFIED", None, None),
        ("Busy", "UNVERIFIED", None, None),
        ("", "UNVERIFIED", None, None),
    ],
)
def test_titles(title, status, name, code):
    (stay,) = read(entry("1", "20270301", "20270304", title, "STATUS:CONFIRMED")).stays
    assert (stay.status, stay.guest_name, stay.confirmation_code) == (status, name, code)


@pytest.mark.parametrize(
    "title", ["Blocked", "Owner stay", "Reserved - Owner", "MAINTENANCE: roof", "Not available"]
)
def test_blocks_are_not_stays(title):
    feed = read(entry("1", title=title), producer="-//HomeAway.com, Inc.//EN")
    assert (feed.stays, feed.blocks) == ([], 1)


def test_description_gives_the_guest():
    text = r"DESCRIPTION:Guest: Ana Ruiz\nPHONE: +1 303 555 0101\n"
    text += r"E-mail: a@example.com\nGuests: 3 adults"
    (stay,) = read(entry("1", "20270301", "20270304", "Larch", text)).stays
    assert (stay.status, stay.guest_name, stay.phone_last4) == ("CONFIRMED", "Ana Ruiz", "0101")
    assert (stay.guest_email, stay.guests) == ("a@example.com", 3)


@pytest.mark.parametrize(
    "lines",
    [
        ("DTSTART;VALUE=DATE:20270301", "DURATION:P3D"),
        ("DTSTART:20270301T000000Z", "DTEND:20270304T000000Z"),
        ("DTSTART:20270301T070000Z", "DTEND:20270304T070000Z"),
        ("DTSTART:20270301T000000", "DTEND:20270304T235959"),
        ("DTSTART;TZID=Asia/Tokyo;VALUE=DATE:20270301", "DTEND;TZID=Asia/Tokyo:20270304"),
        ("DTSTART;TZID=Eastern Standard Time:20270301T180000", "DTEND:20270304"),
    ],
)
def test_ways_to_write_the_same_dates(lines):
    (stay,) = read(entry("1", "", "", "Reserved", *lines)).stays
    assert (stay.check_in_at, stay.check_out_at) == (utc(3, 1, 23), utc(3, 4, 18))


def test_one_calendars_custom_zone_does_not_reach_another():
    event = entry("1", "", "20270304", "Reserved", "DTSTART;TZID=Custom:20270301T150000")
    for offset, hour in (("+0100", 14), ("-0500", 20)):
        zone = (
            "BEGIN:VTIMEZONE\nTZID:Custom\nBEGIN:STANDARD\nDTSTART:19700101T000000\n"
            f"TZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}\nEND:STANDARD\nEND:VTIMEZONE"
        )
        assert read(zone, event).stays[0].check_in_at == utc(3, 1, hour)
    assert 'time zone "Custom" is unknown' in str(read(event).problems[0])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (entry("bad", ""), "no DTSTART"),
        (entry("bad", "20270231"), "DTSTART is not one valid date"),
        (entry("bad", "20270301", "99991231"), "year 9999"),
        (entry("bad", "20270301", "", "Reserved", "DTEND 20270309"), "end cannot be read"),
        (entry("bad", "20270301", "20270304", "Reserved", "RRULE:FREQ=WEEKLY"), "repeats"),
        (entry("bad", title="x" * 300), "longer than 255"),
    ],
)
def test_bad_entry_is_reported_and_the_rest_is_read(bad, cause):
    feed = read(bad, entry("good"))
    assert [stay.external_id for stay in feed.stays] == ["good"]
    assert cause in feed.problems[0].cause
    assert feed.undecided == {"bad"}


def test_latest_revision_of_an_entry_wins():
    feed = read(entry("1", "20270301", "20270306", "Reserved", "SEQUENCE:2"), entry("1"))
    assert [stay.nights for stay in feed.stays] == [5]


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n", "  \n"])
def test_line_ends_and_a_byte_order_mark_make_no_difference(line_end):
    saved = "\ufeff\n" + line_end.join(sample(7).splitlines()) + "\n\n"
    assert read_calendar(saved, LARCH) == read_calendar(sample(7), LARCH)


def test_spaces_at_a_fold_lose_neither_the_code_nor_the_phone():
    text = r"DESCRIPTION:Reservation URL: https://www.airbnb.com/hosting/reservations/details/"
    text += r"HMTEST000A\nPhone Number (Last 4 Digits): 0142"
    for at in range(text.index("//"), len(text)):
        if text[at - 1] != "\\":
            (stay,) = read(
                entry("1", "20270301", "20270304", "", text[:at] + " ", f"  {text[at:]}")
            ).stays
            assert (stay.confirmation_code, stay.phone_last4) == ("HMTEST000A", "0142"), at


def test_no_truncation_or_lost_marker_passes_for_a_calendar():
    whole = sample(2).strip()
    damaged = [whole[:length] for length in range(len(whole))]
    damaged += [whole.replace(marker, "", 1) for marker in ("BEGIN:VEVENT", "END:VEVENT")]
    for content in [*damaged, f"{whole}\n{sample(4)}"]:
        with pytest.raises(InvalidInput):
            read_calendar(content, LARCH)


def test_oversized_calendar_is_refused():
    with pytest.raises(LimitExceeded):
        read_calendar(" " * (CALENDAR_CHARACTERS + 1), LARCH)
