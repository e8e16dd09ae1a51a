"""Reads a CSV export of reservations, one row at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import TypeVar

from domain.errors import InvalidInput
from domain.imports.amounts import proven_decimal_mark, read_amount, read_count, read_currency
from domain.imports.columns import Column, map_columns, read_status
from domain.imports.dates import DateOrder, OrderEvidence, read_date, read_time
from domain.imports.listings import match_listings
from domain.imports.stays import Problem, Rental, Stay, StayStatus, Unreadable, stay_between
from domain.imports.table import cell_text, find_table, is_total
from domain.imports.text import MAX_VALUE_LENGTH, bounded, fold, last_four_digits, quoted, tidy

T = TypeVar("T")
Row = dict[Column, str]

_PARTY = (Column.ADULTS, Column.CHILDREN, Column.INFANTS)
_NAMING_A_STAY = {
    Column.CONFIRMATION_CODE,
    Column.GUEST_NAME,
    Column.LAST_NAME,
    Column.CHECK_IN,
    Column.CHECK_OUT,
}
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+?\d+|\dE\+\d+", re.IGNORECASE)
_FORMATTED_NUMBER = re.compile(r"(\d{1,3}(?:[ ,.'’]\d{3})+|\d+)(?:[.,]00?)?")


@dataclass(frozen=True, slots=True)
class CsvChoices:
    """A person's answers, for whatever the file does not make plain."""

    columns: Mapping[Column, str | None] = field(default_factory=dict)
    date_order: DateOrder | None = None
    listings: Mapping[str, Rental] = field(default_factory=dict)
    statuses: Mapping[str, StayStatus] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Preview:
    headers: list[str]
    columns: dict[Column, str]
    rows: list[list[str]]
    row_count: int
    date_order: DateOrder | None
    listings: dict[str, Rental | None]
    unknown_statuses: list[str]
    questions: list[str]
    stays: list[Stay]
    problems: list[Problem]


class CsvExport:
    """Opening a file surveys it once, so that one that is unsound is refused before any stay."""

    def __init__(
        self,
        content: str,
        rentals: Iterable[Rental] = (),
        default: Rental | None = None,
        choices: CsvChoices | None = None,
    ) -> None:
        choices = choices or CsvChoices()
        self._table = find_table(content, filter(None, choices.columns.values()))
        self._positions = map_columns(self._table.headers, choices.columns)
        self._statuses = {fold(word): status for word, status in choices.statuses.items()}
        self._default = default
        self._dates = OrderEvidence()
        self.row_count = 0
        self._status_words: set[str] = set()
        listings: dict[str, None] = {}
        marks: set[str | None] = set()
        for number, row, cells in self._rows():
            self.row_count += 1
            if self._table.is_aligned(cells) and all(
                len(v) <= MAX_VALUE_LENGTH for v in row.values()
            ):
                listings[row.get(Column.LISTING, "")] = None
                self._status_words.add(row.get(Column.STATUS, ""))
                marks.add(proven_decimal_mark(row.get(Column.AMOUNT, "")))
                days = [row[end] for end in (Column.CHECK_IN, Column.CHECK_OUT) if end in row]
                self._dates.weigh(number, days, _nights(row) if len(days) == 2 else None)
        marks.discard(None)
        self._decimal_mark = marks.pop() if len(marks) == 1 else None
        self._date_order = choices.date_order or self._dates.order
        self._listings = match_listings(listings, rentals, default, choices.listings)

    def read(self) -> Iterator[Stay | Problem]:
        """Raises InvalidInput at once if a question is open. A bad row gives a Problem."""
        if questions := self._questions():
            raise questions[0]
        return self._read(self._rows())

    def preview(self, rows: int = 10) -> Preview:
        """What `read` would make of the first rows, and what it must be told before it can."""
        first = list(islice(self._rows(), rows))
        questions = [question.message for question in self._questions()]
        results = [] if questions else list(self._read(first))
        return Preview(
            headers=self._table.headers,
            columns={column: self._table.headers[at] for column, at in self._positions.items()},
            rows=[[tidy(cell) for cell in cells] for _, _, cells in first],
            row_count=self.row_count,
            date_order=self._date_order,
            listings={name: rental for name, rental in self._listings.items() if name},
            unknown_statuses=sorted(filter(self._is_unknown_status, self._status_words)),
            questions=questions,
            stays=[result for result in results if isinstance(result, Stay)],
            problems=[result for result in results if isinstance(result, Problem)],
        )

    def _is_unknown_status(self, word: str) -> bool:
        with suppress(KeyError):
            read_status(word, self._statuses)
            return False
        return True

    def _questions(self) -> list[InvalidInput]:
        questions = []
        needed = {"check-in": {Column.CHECK_IN}, "check-out": {Column.CHECK_OUT, Column.NIGHTS}}
        if missing := [name for name, any_of in needed.items() if not any_of & {*self._positions}]:
            headers = ", ".join(map(quoted, self._table.headers[:30]))
            message = f"No column was recognized as the {' or the '.join(missing)} date."
            questions.append(InvalidInput(f"{message} Choose among {headers}.", "mapping"))
        if Column.LISTING not in self._positions and self._default is None:
            message = "No column names a property. Choose the property that these stays belong to."
            questions.append(InvalidInput(message, "propertyId"))
        if self._date_order is None:
            questions.append(InvalidInput(self._dates.question, "dateOrder"))
        return questions

    def _rows(self) -> Iterator[tuple[int, Row, list[str]]]:
        for number, cells in self._table.rows():
            row = {
                column: value
                for column, at in self._positions.items()
                if at < len(cells) and (value := cell_text(cells[at]))
            }
            if Column.CHECK_IN not in self._positions or not _is_decoration(row, cells):
                yield number, row, cells

    def _read(self, rows: Iterable[tuple[int, Row, list[str]]]) -> Iterator[Stay | Problem]:
        for number, row, cells in rows:
            where = f"Row {number}"
            left_out: list[str] = []
            try:
                self._table.require_aligned(cells)
                stay = self._with_details(self._stay(row, where), row, left_out)
            except Unreadable as error:
                yield Problem(where, f"skipped, because {error}")
            else:
                yield stay
                yield from (Problem(where, cause) for cause in left_out)

    def _stay(self, row: Row, where: str) -> Stay:
        for value in row.values():
            bounded(value)
        status = self._status(row)
        listing = row.get(Column.LISTING, "")
        if (rental := self._listings[listing]) is None:
            if not listing:
                raise Unreadable("it names no property")
            raise Unreadable(f"the listing {quoted(listing)} does not match exactly one property")
        stay = stay_between(rental, *self._span(row))
        names = [row[part] for part in (Column.FIRST_NAME, Column.LAST_NAME) if part in row]
        code = _unrounded(row.get(Column.CONFIRMATION_CODE, ""))
        if number := _FORMATTED_NUMBER.fullmatch(code):
            code = re.sub(r"\D", "", number[1])
        return replace(
            stay,
            status=status or StayStatus.CONFIRMED,
            confirmation_code=code.upper() or None,
            guest_name=row.get(Column.GUEST_NAME) or bounded(" ".join(names)) or None,
            guest_email=row.get(Column.EMAIL),
            listing=listing or None,
            where=where,
            assumed=stay.assumed if status else (*stay.assumed, "status"),
        )

    def _status(self, row: Row) -> StayStatus | None:
        """None if the file does not say."""
        if Column.STATUS not in self._positions:
            cancelled = fold(row.get(Column.CANCELLED_ON, "")) not in ("", "no", "n", "false", "0")
            return StayStatus.CANCELLED if cancelled else None
        text = row.get(Column.STATUS, "")
        try:
            status = read_status(text, self._statuses)
        except KeyError:
            raise Unreadable(f"the status {quoted(text)} is unknown; say what it means") from None
        if status is None:
            raise Unreadable(f"{quoted(text)} marks blocked dates, not a guest's stay")
        return status

    def _span(self, row: Row) -> tuple[date, date]:
        if Column.CHECK_IN not in row:
            raise Unreadable("it has no check-in date")
        order = self._date_order or DateOrder.DAY_FIRST
        start, nights = read_date(row[Column.CHECK_IN], order), _nights(row)
        if Column.CHECK_OUT in row:
            end = read_date(row[Column.CHECK_OUT], order)
        elif nights is None:
            raise Unreadable("it has no check-out date")
        else:
            end = date.fromordinal(min(start.toordinal() + nights, date.max.toordinal()))
        # A time can put an end on the day next to the one that the nights count from.
        slack = isinstance(start, datetime) or isinstance(end, datetime)
        apart = end.toordinal() - start.toordinal()
        if nights is not None and apart > 0 and abs(apart - nights) > slack:
            raise Unreadable(f"{start} to {end} is {apart} nights, but the row says {nights}")
        return (
            _at_time(start, row.get(Column.CHECK_IN_TIME)),
            _at_time(end, row.get(Column.CHECK_OUT_TIME)),
        )

    def _with_details(self, stay: Stay, row: Row, left_out: list[str]) -> Stay:
        """A detail that cannot be read is reported and left out: the guest is still coming."""

        def detail(column: Column, read: Callable[[str], T]) -> T | None:
            try:
                return read(row[column]) if column in row else None
            except Unreadable as error:
                header = quoted(self._table.headers[self._positions[column]])
                left_out.append(f"imported without {header}, because {error}")
                return None

        def money(text: str) -> tuple[Decimal, str | None]:
            value, unit = read_amount(text, self._decimal_mark, currency or usual)
            if currency and unit != currency:
                raise Unreadable(f"{quoted(text)} is not in the row's currency, {currency}")
            return value, unit

        detail(Column.NIGHTS, read_count)
        party = [detail(c, read_count) for c in _PARTY if c in row]
        guests = detail(Column.GUESTS, read_count)
        if guests is None and None not in party and Column.ADULTS in row:
            guests = sum(filter(None, party))
        usual = self._currency_in_header() or stay.rental.currency
        currency = detail(Column.CURRENCY, lambda text: read_currency(text, usual))
        amount, currency = detail(Column.AMOUNT, money) or (None, None)
        phone, email = detail(Column.PHONE, _unrounded), stay.guest_email
        if phone and "@" in phone:  # A column named "Contact" may hold either.
            phone, email = None, email or phone
        return replace(
            stay,
            guest_phone=phone,
            phone_last4=last_four_digits(phone or ""),
            guest_email=email,
            guests=guests or None,
            amount=amount,
            currency=currency,
        )

    def _currency_in_header(self) -> str | None:
        if Column.AMOUNT in self._positions:
            header = self._table.headers[self._positions[Column.AMOUNT]]
            if unit := re.search(r"\((?!NET|VAT|TAX)([A-Z]{3}|[€£])\)", header):
                return read_currency(unit[1], None)
        return None


def _is_decoration(row: Row, cells: list[str]) -> bool:
    """A total, a payout line or a note: it has no dates, and names no stay."""
    if Column.CHECK_IN in row and Column.CHECK_OUT in row:
        return False
    if is_total(cells):
        return True
    filled = [cell for cell in cells if cell.strip()]
    if len(filled) == 1:
        return not re.search(r"\d", filled[0])
    return not row.keys() & _NAMING_A_STAY


def _nights(row: Row) -> int | None:
    with suppress(KeyError, Unreadable):
        return read_count(row[Column.NIGHTS])
    return None


def _unrounded(text: str) -> str:
    if _ROUNDED_BY_SPREADSHEET.fullmatch(text):
        raise Unreadable(f"a spreadsheet has rounded {quoted(text)}; use the original export")
    return text


def _at_time(day: date, text: str | None) -> date:
    """A time column may also say "flexible", which leaves the usual time."""
    return datetime.combine(day, read_time(text)) if text and re.search(r"\d", text) else day
