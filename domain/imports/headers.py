"""Recognizes a CSV file's columns by their headers."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from domain.errors import InvalidInput
from domain.imports.text import fold, quoted

C = TypeVar("C")


def header_key(header: str) -> str:
    """One key for "Check-in" and "checkIn", and one for "# of adults" and "Adults"."""
    return re.sub(r"^(?:number ?of|no of|of )| ", "", fold(header))


def header_keys(names: Mapping[C, str]) -> dict[C, list[str]]:
    """From each column's names, with commas between. Of several in one file, the first wins."""
    return {column: list(map(header_key, each.split(","))) for column, each in names.items()}


def locate(
    headers: Sequence[str], wanted: Mapping[C, list[str]], by_hand: Mapping[C, str | None]
) -> dict[C, int]:
    """Where each column is. A choice made by hand wins, and None leaves a column out."""
    positions: dict[C, int] = {}
    keys = [header_key(header) for header in headers]
    for column, header in by_hand.items():
        if header is None:
            continue
        if header_key(header) not in keys:
            raise InvalidInput(f"The file has no column named {quoted(header)}.", "mapping")
        exact = header in headers
        positions[column] = headers.index(header) if exact else keys.index(header_key(header))
    free = {key: at for at, key in reversed(list(enumerate(keys))) if at not in positions.values()}
    # A unit or a format in brackets, as in "Total (EUR)", is no part of the name.
    for key, at in list(free.items()):
        if not any(key in names for names in wanted.values()):
            free.setdefault(header_key(headers[at].partition("(")[0]), at)
    for column, names in wanted.items():
        if column not in by_hand and (name := next((n for n in names if n in free), None)):
            positions[column] = free[name]
    return positions
