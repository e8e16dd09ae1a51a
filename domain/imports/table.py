"""Finds the table in a CSV file: its separator, its header and its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, NamedTuple

from domain import limits
from domain.errors import InvalidInput, LimitExceeded
from domain.imports.headers import C, header_key, locate
from domain.imports.stays import Unreadable
from domain.imports.text import fold, has_words, tidy

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30
_HEADER_WITHIN_CHARACTERS = 100_000
_NO_VALUE = ("", "-", "–", "—", "n/a", "null")
# How exports keep a spreadsheet from taking digits for a number: ="0142", or '+1 303…
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'([+\d].*)""")
_TOTAL = re.compile(r"(?:grand |sub ?)?totals?|sum|summe")
_YEAR_OR_DATE = re.compile(r"\d{4}|\d[-/.]\w+[-/.]\d")


@dataclass(frozen=True, slots=True)
class Row(Generic[C]):
    number: int
    """As a spreadsheet shows it."""
    cells: list[str]
    values: dict[C, str]
    """Of the known columns, those that hold something."""
    is_aligned: bool

    @property
    def where(self) -> str:
        return f"Row {self.number}"

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def is_total(self) -> bool:
        return _TOTAL.fullmatch(fold(self.filled[0])) is not None

    def require_aligned(self) -> None:
        if not self.is_aligned:
            raise Unreadable("it has more cells than the header; a value may need quotes")


class Table(Generic[C]):
    """The `verbatim` columns keep the spaces and line breaks inside their values."""

    def __init__(
        self,
        content: str,
        wanted: Mapping[C, list[str]],
        by_hand: Mapping[C, str | None] = {},
        verbatim: Collection[C] = (),
    ) -> None:
        self._content = content.lstrip("\ufeff")
        self._verbatim = verbatim
        _require_csv(self._content)
        known = {*chain(*wanted.values()), *map(header_key, filter(None, by_hand.values()))}
        self._header = _find_header(self._content[:_HEADER_WITHIN_CHARACTERS], known)
        self.headers = _distinct(self._header.cells)
        self.positions = locate(self.headers, wanted, by_hand)

    def header_of(self, column: C) -> str:
        return self.headers[self.positions[column]]

    def rows(self) -> Iterator[Row[C]]:
        """Those below the header, but for empty ones, ruled lines and the header again."""
        header, number = self._header, 0
        try:
            # Strict, because a quote that never closes would swallow the rows after it.
            for number, cells in enumerate(_split(self._content, header.separator, strict=True), 1):
                if number > header.number and cells != header.cells and any(map(has_words, cells)):
                    is_aligned = not "".join(cells[len(self.headers) :]).strip()
                    yield Row(number, cells, self._values(cells), is_aligned)
        except csv.Error as error:
            cause = f"a quotation mark there is out of place or never closed ({error})"
            raise InvalidInput(f"Row {number + 1} cannot be read: {cause}.", "content") from None

    def _values(self, cells: list[str]) -> dict[C, str]:
        return {
            column: value
            for column, at in self.positions.items()
            if at < len(cells) and (value := _value_of(cells[at], column in self._verbatim))
        }


class _Header(NamedTuple):
    separator: str
    number: int
    cells: list[str]


def _value_of(cell: str, verbatim: bool) -> str:
    text = cell.strip() if verbatim else tidy(cell)
    if kept := _KEPT_AS_TEXT.fullmatch(text):
        text = kept[1] or kept[2] or ""
    return "" if text.lower() in _NO_VALUE else text


def _require_csv(content: str) -> None:
    if len(content) > limits.CSV_CHARACTERS:
        raise LimitExceeded(f"A CSV file may hold at most {limits.CSV_CHARACTERS:,} characters.")
    if max(content.count("\n"), content.count("\r")) > limits.CSV_LINES:
        raise LimitExceeded(f"A CSV file may hold at most {limits.CSV_LINES:,} lines.")
    opening = content[:_HEADER_WITHIN_CHARACTERS].lstrip()
    if not opening:
        raise InvalidInput("The file is empty.", "content")
    if opening.startswith(("<", "{", "PK\x03\x04", "%PDF")):
        raise InvalidInput("This is not a CSV or iCal file. Export or save it as CSV.", "content")


def _find_header(opening: str, known: set[str]) -> _Header:
    """The early row with the most known names or, failing that, the most names."""
    best, header = (0, 1), None
    for separator in _SEPARATORS:
        with suppress(csv.Error):
            for number, cells in enumerate(islice(_split(opening, separator), _HEADER_WITHIN_ROWS)):
                names = [c for c in cells if c.strip() and not _YEAR_OR_DATE.search(c)]
                recognized = len({header_key(name) for name in names} & known)
                if recognized < 2 and any(_YEAR_OR_DATE.search(cell) for cell in cells):
                    continue
                score = (recognized if recognized >= 2 else 0, len(names))
                is_lone_column = header is None and len(names) == recognized == 1
                if score > best or is_lone_column:
                    best, header = score, _Header(separator, number + 1, cells)
    if header is None:
        raise InvalidInput("The file has no header row that names its columns.", "content")
    if len(header.cells) > limits.CSV_COLUMNS:
        raise LimitExceeded(f"A CSV file may hold at most {limits.CSV_COLUMNS} columns.")
    return header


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
