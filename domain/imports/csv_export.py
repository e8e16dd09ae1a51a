"""Surveys a CSV export of reservations, to learn how its rows are to be read and what to ask."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice

from domain.errors import InvalidInput
from domain.imports.columns import HEADERS, Column
from domain.imports.csv_rows import RowReader, nights_in
from domain.imports.dates import DateOrder, OrderEvidence
from domain.imports.listings import match_listings
from domain.imports.statuses import read_status
from domain.imports.stays import Problem, Rental, Stay, Unreadable
from domain.imports.table import Row, Table
from domain.imports.text import MAX_VALUE_LENGTH, fold, quoted
from domain.imports.values import proven_decimal_mark
from domain.rentals.records import ReservationStatus

_ENDS = (Column.CHECK_IN, Column.CHECK_OUT)
_NAMING_A_STAY = {Column.CONFIRMATION_CODE, Column.GUEST_NAME, Column.LAST_NAME, *_ENDS}


@dataclass(frozen=True, slots=True)
class CsvChoices:
    """A person's answers, for whatever the file does not make plain."""

    columns: Mapping[Column, str | None] = field(default_factory=dict)
    date_order: DateOrder | None = None
    listings: Mapping[str, Rental] = field(default_factory=dict)
    statuses: Mapping[str, ReservationStatus] = field(default_factory=dict)


class CsvExport:
    """Opening a file surveys it once, so that one that is unsound is refused before any stay."""

    def __init__(
        self, content: str, rentals: Iterable[Rental], default: Rental | None, choices: CsvChoices
    ) -> None:
        self.table = Table(content, HEADERS, choices.columns)
        self._default = default
        self._statuses = {fold(word): status for word, status in choices.statuses.items()}
        self._dates = OrderEvidence()
        self._status_words: set[str] = set()
        self.row_count = 0
        listings: dict[str, None] = {}
        marks: set[str | None] = set()
        for row in self._rows():
            self.row_count += 1
            values = row.values
            if row.is_aligned and all(len(each) <= MAX_VALUE_LENGTH for each in values.values()):
                listings[values.get(Column.LISTING, "")] = None
                self._status_words.add(values.get(Column.STATUS, ""))
                marks.add(proven_decimal_mark(values.get(Column.AMOUNT, "")))
                days = [values[end] for end in _ENDS if end in values]
                self._dates.weigh(row.number, days, nights_in(values) if len(days) == 2 else None)
        marks.discard(None)
        self._decimal_mark = marks.pop() if len(marks) == 1 else None
        self.date_order = choices.date_order or self._dates.order
        self.listings = match_listings(listings, rentals, default, choices.listings)

    def read(self, most_rows: int | None = None) -> Iterator[Stay | Problem]:
        """Raises InvalidInput at once if a question is open. A bad row gives a Problem."""
        if questions := self.questions():
            raise questions[0]
        assert self.date_order  # Or it would be a question.
        reader = RowReader(
            self.table, self.date_order, self._decimal_mark, self.listings, self._statuses
        )
        return chain.from_iterable(map(reader.read, islice(self._rows(), most_rows)))

    def questions(self) -> list[InvalidInput]:
        """What a person must settle before the file can be read."""
        questions, columns = [], self.table.positions.keys()
        needed = {"check-in": {Column.CHECK_IN}, "check-out": {Column.CHECK_OUT, Column.NIGHTS}}
        if missing := [name for name, any_of in needed.items() if not any_of & columns]:
            headers = ", ".join(map(quoted, self.table.headers[:30]))
            message = f"No column was recognized as the {' or the '.join(missing)} date."
            questions.append(InvalidInput(f"{message} Choose among {headers}.", "mapping"))
        if Column.LISTING not in columns and self._default is None:
            message = "No column names a property. Choose the property that these stays belong to."
            questions.append(InvalidInput(message, "propertyId"))
        if self.date_order is None:
            questions.append(InvalidInput(self._dates.question, "dateOrder"))
        return questions

    def unknown_statuses(self) -> Iterator[str]:
        for word in sorted(self._status_words):
            try:
                read_status(word, self._statuses)
            except Unreadable:
                yield word

    def _rows(self) -> Iterator[Row[Column]]:
        has_dates = Column.CHECK_IN in self.table.positions
        return (row for row in self.table.rows() if not (has_dates and _is_decoration(row)))


def _is_decoration(row: Row[Column]) -> bool:
    """A total, a payout line or a note: it has no dates, and names no stay."""
    if all(end in row.values for end in _ENDS):
        return False
    if row.is_total:
        return True
    if len(row.filled) == 1:
        return not re.search(r"\d", row.filled[0])
    return not row.values.keys() & _NAMING_A_STAY
