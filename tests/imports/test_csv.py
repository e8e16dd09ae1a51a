import csv
import io
from decimal import Decimal

import pytest

from domain.errors import InvalidInput, LimitExceeded
from domain.imports.columns import Column
from domain.imports.dates import DateOrder
from domain.limits import CSV_LINES
from domain.rentals.records import ReservationStatus
from tests.imports.support import LARCH, SPRUCE, open_csv, read_csv, sample, utc

MARCH = (utc(3, 4, 23), utc(3, 6, 18))
ROWS = list(csv.reader(io.StringIO(sample(9).lstrip("\ufeff"))))[:-1]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def one_cell(header, *values):
    rows = [["2027-03-04", "2027-03-06", value] for value in values]
    return saved([["Check-in", "Check-out", header], *rows])


@pytest.mark.parametrize(
    "content",
    [
        saved(ROWS, delimiter="\t", lineterminator="\r"),
        "sep=;\n" + saved(ROWS, delimiter=";"),
        saved([["Reservations, 2027"], ["Listing", "all"], [], *ROWS, [""] * 13]),
        saved([*ROWS, ["Total", *[""] * 11, "$2,497.75"]]),
        saved([*ROWS[:3], [], ["---"] * 13, ROWS[0], *ROWS[3:]]),
        saved([[f" {name.upper()} " for name in ROWS[0]], *ROWS[1:]]),
        saved([[*reversed(row), ""] for row in ROWS]),
    ],
)
def test_file_as_people_save_it_reads_like_the_clean_one(content):
    assert read_csv(content) == (read_csv(sample(9))[0], [])


@pytest.mark.parametrize(
    "content",
    [
        "Reservation ID,Listing Number,Property Name,Inquirer,Check-in,Check-out,Nights Stay,"
        "Adults,Children,Status\nHA-7,12,Larch 4B (12),Ana Ruiz,2027-03-04,2027-03-06,2,2,1,Booked",
        "Book number;Booked by;Guest name(s);Check-in;Check-out;Status;People;Unit type\n"
        "4012.0;Leo Ruiz;Ana Ruiz;2027-03-04;2027-03-06;ok;3;Double room",
        "id,firstName,lastName,arrivalDate,nights,numberOfGuests\n9,Ana,Ruiz,2027-03-04,2,3",
        "Gast;Anreise;Abreise;Personen;Status\nAna Ruiz;04.03.2027;06.03.2027;3;Bestätigt",
    ],
)
def test_other_sites_exports(content):
    (stay,), problems = read_csv(content)
    assert (stay.check_in_at, stay.check_out_at, problems) == (*MARCH, [])
    assert (stay.guest_name, stay.guests, stay.status) == ("Ana Ruiz", 3, "CONFIRMED")


@pytest.mark.parametrize(
    "spelling",
    [
        "2027/3/{}",
        "2027030{}",
        "{} Mar 2027",
        "0{}-MAR-27",
        "Thursday, March {}th, 2027",
        "{}. März 2027",
        "{} de marzo de 2027",
        "2027-03-0{} 00:00:00",
        "2027-03-0{}T00:00:00.000Z",
    ],
)
def test_date_spellings(spelling):
    (stay,), _ = read_csv(saved([["From", "To"], [spelling.format(4), spelling.format(6)]]))
    assert (stay.check_in_at, stay.check_out_at) == MARCH


@pytest.mark.parametrize(
    "row",
    [
        "2027-03-04 3:30 PM,2027-03-06 10 am,,",
        "2027-03-04T22:30:00Z,2027-03-06T18:00:00+01:00,,",
        "2027-03-04,2027-03-06,15:30,10",
        "2027-03-04,2027-03-06,15.30 Uhr,10h00",
        "46450.645833,46452.416667,,",
    ],
)
def test_stated_times_beat_the_usual_ones(row):
    (stay,), _ = read_csv(f"Check-in,Check-out,Check-in time,Check-out time\n{row}")
    assert (stay.check_in_at, stay.check_out_at) == (utc(3, 4, 22, 30), utc(3, 6, 17))


@pytest.mark.parametrize(
    "rows",
    ["3/4/27,3/6/27,2", "4/3/27,6/3/27,2", "4/3/2027,6/3/2027,\n20/3/2027,22/3/2027,"],
)
def test_date_order_is_proved_by_any_row(rows):
    stays, _ = read_csv(f"From,To,Nights\n{rows}")
    assert (stays[0].check_in_at, stays[0].check_out_at) == MARCH


@pytest.mark.parametrize(
    ("more", "cause"),
    [("", "Nothing shows .* row 2"), ("3/20/27,3/22/27\n20/3/27,22/3/27", "row 3.* row 4")],
)
def test_unproved_date_order_is_asked_for(more, cause):
    content = f"From,To\n4/3/2027,6/3/2027\n{more}"
    with pytest.raises(InvalidInput, match=cause) as refusal:
        read_csv(content)
    assert refusal.value.field == "dateOrder"
    assert read_csv(content, date_order=DateOrder.DAY_FIRST)[0][0].check_in_at == MARCH[0]


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("$1,140", "1140", "USD"),
        ("1.140,50 €", "1140.50", "EUR"),
        ("1\u202f140,5 EUR", "1140.5", "EUR"),
        ("CHF 1'140.50", "1140.50", "CHF"),
        ("3.500.000 IDR", "3500000", "IDR"),
        ("₹1,14,000.00", "114000", "INR"),
        ("(CA$20.00)", "-20", "CAD"),
        ("-£20", "-20", "GBP"),
        ("702", "702", "USD"),
    ],
)
def test_amounts(text, amount, currency):
    (stay,), _ = read_csv(one_cell("Price", text))
    assert (stay.amount, stay.currency) == (Decimal(amount), currency)


@pytest.mark.parametrize(
    "text", ["4012000", "4 012 000", "4.012.000", "4,012,000.00", '="4012000"']
)
def test_booking_number_survives_a_spreadsheets_formatting(text):
    assert read_csv(one_cell("Book number", text))[0][0].confirmation_code == "4012000"


def test_amount_that_contradicts_its_currency_is_reported():
    (stay,), (problem,) = read_csv("From,To,Price,Currency\n2027-03-04,2027-03-06,$5,ＥＵＲ")
    assert stay.amount is None
    assert "not in the row's currency, EUR" in problem


def test_other_rows_or_the_header_settle_an_ambiguous_amount():
    assert read_csv(one_cell("Price", "1.234", "80,50"))[0][0].amount == 1234
    (stay,), _ = read_csv(one_cell("Total (EUR)", "1.234"))
    assert (stay.amount, stay.currency) == (1234, "EUR")


@pytest.mark.parametrize(
    ("header", "text"),
    [("Total (KWD)", "1.234"), ("Price", "#REF!"), ("Adults", "NaN"), ("Phone", "1.30356E+10")],
)
def test_bad_detail_is_reported_and_the_stay_is_kept(header, text):
    (stay,), (problem,) = read_csv(one_cell(header, text))
    assert (stay.amount, stay.guests, stay.guest_phone) == (None, None, None)
    assert problem.startswith(f'Row 2: imported without "{header}"')
    assert text in problem


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("cancelled_by_guest", "CANCELLED"),
        ("Booking request cancelled", "CANCELLED"),
        ("no_show", "CANCELLED"),
        ("Not confirmed", "TENTATIVE"),
        ("New inquiry", "TENTATIVE"),
        ("Arriving in 3 days", "CONFIRMED"),
        ("", "UNVERIFIED"),
    ],
)
def test_statuses(text, status):
    assert read_csv(one_cell("Status", text))[0][0].status == status


def test_cancelled_column_cancels_only_where_it_says_so():
    cells = ["2027-01-09", "WAHR", "FALSCH", "", "Not cancelled"]
    stays, (problem,) = read_csv(one_cell("Cancelled", *cells))
    assert [stay.is_cancelled for stay in stays] == [True, True, False, False]
    assert '"Not cancelled" is neither yes nor no' in problem


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("B,2027-02-30,2027-03-06,,ok", '"2027-02-30" is not a date'),
        ("B,Mar 4,Mar 6,,ok", '"Mar 4" is not a date'),
        ("B,2027-03-06,2027-03-04,,ok", "not after the check-in"),
        ("B,2027-03-04,2027-03-06,5,ok", "is 2 nights, but the row says 5"),
        ("B,27-03-04,27-03-06,,ok", "write the years in full"),
        ("B,,,,ok", "no check-in date"),
        ("B,2027-03-04,2027-03-06,2,Maybe", '"Maybe" is unknown'),
        ("B,2027-03-04,2027-03-06,2,Owner stay", "blocked dates"),
        ("B,2027-03-04,2027-03-06,2,Confirmed (card declined)", "is unknown"),
        ("B,2027-03-04,2027-03-06,2,ok,extra", "more cells than the header"),
        ("4.01E+09,2027-03-04,2027-03-06,2,ok", "a spreadsheet has rounded"),
    ],
)
def test_bad_row_is_named_and_the_rest_is_read(row, cause):
    stays, (problem,) = read_csv(f"Code,From,To,Nights,Status\n\n{row}\nA,2027-03-04,,2,ok")
    assert [stay.confirmation_code for stay in stays] == ["A"]
    assert problem.startswith("Row 3: skipped")
    assert cause in problem


def test_listings_match_whole_names_only():
    names = ["larch 4b", "Spruce 2 – loft", "Spruce 21", "The Den"]
    stays, problems = read_csv(one_cell("Listing", *names), listings={"the den": SPRUCE})
    assert [stay.rental for stay in stays] == [LARCH, SPRUCE, SPRUCE]
    assert ["Spruce 21" in problem for problem in problems] == [True]
    assert read_csv(one_cell("Listing", "Spruce 2 - up", "Spruce 2 - down"))[0] == []


def test_unknown_headers_are_previewed_and_mapped_by_hand():
    content = "Varaukset\n\nVieras;Tulo;Lähtö;Tila\nAna Ruiz;2027-03-04;2027-03-06;Peruttu\n"
    file = open_csv(content, default=None)
    assert (file.table.headers, file.table.positions) == (["Vieras", "Tulo", "Lähtö", "Tila"], {})
    dates, home = file.questions()
    assert "check-in or the check-out" in dates.message
    assert "Choose the property" in home.message
    columns = {Column.CHECK_IN: "tulo", Column.CHECK_OUT: "Lähtö", Column.STATUS: "Tila"}
    (stay,), _ = read_csv(
        content, columns=columns, statuses={"peruttu": ReservationStatus.CANCELLED}
    )
    assert (stay.check_in_at, stay.check_out_at, stay.status) == (*MARCH, "CANCELLED")
    with pytest.raises(InvalidInput, match='no column named "Saapuu"'):
        read_csv(content, columns={Column.CHECK_IN: "Saapuu"})


def test_survey_shows_what_was_detected():
    file = open_csv(sample(9))
    assert (file.row_count, len(list(file.read(most_rows=2)))) == (5, 2)
    assert (file.date_order, file.table.header_of(Column.AMOUNT)) == ("MONTH_FIRST", "Earnings")
    assert file.listings == {"Larch 4B, creek view": LARCH, "Unmapped cabin": None}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\ufeff\n", "empty"),
        (sample(5), "not a CSV"),
        ("Ana,2027-03-04,2027-03-06", "no header row"),
        ('Guest,From,To\n"Ana,2027-03-04,2027-03-06\nLeo,2027-03-07,2027-03-09', "Row 2 .* quot"),
    ],
)
def test_unsound_file_is_refused(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_csv(content)


def test_too_many_rows_are_refused():
    with pytest.raises(LimitExceeded, match="lines"):
        read_csv("From,To\n" + "2027-03-04,2027-03-06\n" * CSV_LINES)
