"""Finds the table in a CSV file: its separator, its header and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from domain import limits
from domain.errors import InvalidInput, LimitExceeded
from domain.imports.columns import KNOWN_HEADERS, header_key
from domain.imports.stays import Unreadable
from domain.imports.text import fold, tidy

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_HEADER_WITHIN_CHARACTERS = 100_000
_NO_VALUE = ("", "-", "–", "—", "n/a", "null")
# How exports keep a spreadsheet from taking digits for a number: ="0142", or '+1 303…
_KEPT_AS_TEXT = re.compile(r"""^="(.*)"$|^'([+\d].*)""")
_YEAR_OR_DATE = re.compile(r"\d{4}|\d[-/.]\w+[-/.]\d")


@dataclass(frozen=True, slots=True)
class Table:
    content: str
    separator: str
    header_row: int
    headers: list[str]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below the header, numbered as a spreadsheet shows them."""
        number, header = 0, None
        try:
            # Strict, because a quote that never closes would swallow the rows after it.
            for number, cells in enumerate(_split(self.content, self.separator, strict=True), 1):
                if number == self.header_row:
                    header = cells
                elif header and cells != header and any(cell.strip() for cell in cells):
                    yield number, cells
        except csv.Error as error:
            cause = f"a quotation mark there is out of place or never closed ({error})"
            raise InvalidInput(f"Row {number + 1} cannot be read: {cause}.", "content") from None

    def is_aligned(self, cells: list[str]) -> bool:
        return not any(cell.strip() for cell in cells[len(self.headers) :])

    def require_aligned(self, cells: list[str]) -> None:
        if not self.is_aligned(cells):
            raise Unreadable("it has more cells than the header; a value may need quotes")


def is_total(cells: list[str]) -> bool:
    first = next(cell for cell in cells if cell.strip())
    return re.fullmatch(r"(?:grand |sub ?)?totals?|sum|summe", fold(first)) is not None


def cell_text(cell: str) -> str:
    """Empty if the cell holds no value."""
    text = tidy(cell)
    if kept := _KEPT_AS_TEXT.match(text):
        text = kept[1] or kept[2] or ""
    return "" if text.lower() in _NO_VALUE else text


def find_table(content: str, expected_headers: Iterable[str] = ()) -> Table:
    """The header is the early row with the most known names or, failing that, the most names."""
    if len(content) > limits.CSV_CHARACTERS:
        raise LimitExceeded(f"A CSV file may hold at most {limits.CSV_CHARACTERS:,} characters.")
    if max(content.count("\n"), content.count("\r")) > limits.CSV_LINES:
        raise LimitExceeded(f"A CSV file may hold at most {limits.CSV_LINES:,} lines.")
    content = content.lstrip("\ufeff")
    opening = content[:_HEADER_WITHIN_CHARACTERS]
    if not opening.strip():
        raise InvalidInput("The file is empty.", "content")
    if opening.lstrip().startswith(("<", "{", "PK\x03\x04", "%PDF")):
        raise InvalidInput("This is not a CSV or iCal file. Export or save it as CSV.", "content")
    known = KNOWN_HEADERS | {header_key(header) for header in expected_headers}
    best, table = (0, 1), None
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            for number, cells in enumerate(islice(_split(opening, separator), _HEADER_WITHIN_ROWS)):
                names = [c for c in cells if c.strip() and not _YEAR_OR_DATE.search(c)]
                recognized = len({header_key(name) for name in names} & known)
                if recognized < 2 and any(_YEAR_OR_DATE.search(cell) for cell in cells):
                    continue
                score = (recognized if recognized >= 2 else 0, len(names))
                is_lone_column = table is None and len(names) == recognized == 1
                if score > best or is_lone_column:
                    best, table = score, Table(content, separator, number + 1, _distinct(cells))
    if table is None:
        raise InvalidInput("The file has no header row that names its columns.", "content")
    if len(table.headers) > limits.CSV_COLUMNS:
        raise LimitExceeded(f"A CSV file may hold at most {limits.CSV_COLUMNS} columns.")
    return table


def _split(content: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(content, newline=None))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _distinct(cells: list[str]) -> list[str]:
    """Gives every column a name of its own, so that a mapping can point at it."""
    uses: Counter[str] = Counter()
    headers = []
    for number, cell in enumerate(cells, start=1):
        name = tidy(cell) or f"Column {number}"
        uses[name] += 1
        headers.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return headers
