"""Imports a spreadsheet of properties."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any
from unicodedata import normalize

from pydantic.alias_generators import to_camel

from domain import limits
from domain.access.records import lock_organization
from domain.desk import Work
from domain.errors import InvalidInput, LimitExceeded
from domain.imports.amounts import read_count
from domain.imports.columns import header_key
from domain.imports.dates import read_time
from domain.imports.report import ImportReport
from domain.imports.stays import Problem, Unreadable
from domain.imports.table import cell_text, find_table, is_total
from domain.imports.text import fold, quoted
from domain.operations.definition import Outside, mutation
from domain.operations.inputs import Input, about
from domain.rentals import storing
from domain.rentals.properties import CreatePropertyInput, create_property
from domain.rentals.records import Property

_HEADERS = {
    "name": "name, property, property name, listing, listing name, nickname, title, unit",
    "external_id": "external id, id, property id, listing id",
    "timezone": "time zone",
    "address": "address, street, street address",
    "city": "city, town",
    "region": "region, state, province",
    "postal_code": "postal code, zip, zip code, postcode",
    "country": "country",
    "max_guests": "max guests, sleeps, guests, capacity, accommodates",
    "bedrooms": "bedrooms",
    "bathrooms": "bathrooms, baths",
    "wifi_name": "wifi name, wifi, wifi network, ssid",
    "wifi_password": "wifi password",
    "door_code": "door code",
    "gate_code": "gate code",
    "lockbox_code": "lockbox code, lockbox",
    "pets_allowed": "pets allowed, pets",
    "smoking_allowed": "smoking allowed, smoking",
    "events_allowed": "events allowed, events, parties",
    "check_in_time": "check-in time, check-in",
    "check_out_time": "check-out time, check-out",
    "currency": "currency",
    "tags": "tags",
    "notes": "notes",
}
_KEYS = {name: [header_key(each) for each in names.split(",")] for name, names in _HEADERS.items()}
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")
_ALL = Property.select()

_Row = tuple[str, CreatePropertyInput]


def _yes_or_no(text: str) -> bool:
    if fold(text) not in _YES + _NO:
        raise Unreadable(f"{quoted(text)} is neither yes nor no")
    return fold(text) in _YES


def _small_number(text: str) -> float:
    if not re.fullmatch(r"\d{1,3}([.,]\d\d?)?", text):
        raise Unreadable(f"{quoted(text)} is not a number such as 1.5")
    return float(text.replace(",", "."))


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("max_guests", "bedrooms"), read_count),
    **dict.fromkeys(("pets_allowed", "smoking_allowed", "events_allowed"), _yes_or_no),
    **dict.fromkeys(("check_in_time", "check_out_time"), lambda text: f"{read_time(text):%H:%M}"),
    "bathrooms": _small_number,
    "tags": lambda text: [tag for tag in re.split("[,;|]", text) if tag.strip()],
}


class ImportPropertiesInput(Input):
    content: str = about("The text of a CSV file with a Name column.")


@mutation("modify_properties")
async def import_properties(
    work: Work, input: ImportPropertiesInput
) -> ImportReport | Outside[ImportReport]:
    """Adds a CSV file's properties, or updates those with the same external id or name. An empty
    cell changes nothing."""

    async def send(_: str) -> ImportReport:
        rows, problems = await asyncio.to_thread(_read, input.content)
        return await work.desk.transact(work.actor, partial(_store, rows, problems))

    return Outside.unforeseen(send)


def _read(content: str) -> tuple[list[_Row], list[Problem]]:
    table = find_table(content, (key for keys in _KEYS.values() for key in keys))
    keys = [header_key(header) for header in table.headers]
    positions = {
        name: keys.index(key)
        for name, wanted in _KEYS.items()
        if (key := next((each for each in wanted if each in keys), None))
    }
    if "name" not in positions:
        raise InvalidInput('No column names the properties. Call one "Name".', "content")
    filled = (
        (number, cells)
        for number, cells in table.rows()
        if any(map(fold, cells)) and not is_total(cells)
    )
    lines = list(islice(filled, limits.PROPERTIES_PER_IMPORT + 1))
    if len(lines) > limits.PROPERTIES_PER_IMPORT:
        raise LimitExceeded(f"A file may hold {limits.PROPERTIES_PER_IMPORT:,} properties at most.")
    rows, problems = (
        [],
        [
            Problem(
                f"Column {quoted(header)}", "not imported, because a property has no such detail"
            )
            for at, header in enumerate(table.headers)
            if at not in positions.values()
            and any("".join(cells[at : at + 1]) for _, cells in lines)
        ],
    )
    for number, cells in lines:
        try:
            table.require_aligned(cells)
            values = {
                to_camel(name): _READERS[name](normalize("NFKC", text))
                if name in _READERS
                else text
                for name, at in positions.items()
                if at < len(cells) and (text := cell_text(cells[at]))
            }
            rows.append((f"Row {number}", CreatePropertyInput.parse(values)))
        except (Unreadable, InvalidInput, LimitExceeded) as error:
            problems.append(Problem(f"Row {number}", f"skipped, because {error}".rstrip(".")))
    return rows, problems


async def _store(rows: list[_Row], problems: list[Problem], work: Work) -> ImportReport:
    await lock_organization(work)
    counts: Counter[str] = Counter()
    problems, first_rows = list(problems), dict[str, str]()
    homes = await work.db.all(Property, _ALL)
    by_external_id = {home.external_id: home for home in homes if home.external_id}
    by_name = defaultdict(list)
    for home in homes:
        by_name[fold(home.name)].append(home)
    for where, row in rows:
        named = [
            home
            for home in by_name[fold(row.name)]
            if not (home.external_id and row.external_id) and home.id not in first_rows
        ]
        found = [by_external_id[row.external_id]] if row.external_id in by_external_id else named
        first = first_rows.setdefault(row.external_id or fold(row.name) or row.name, where)
        if first != where:
            problems.append(Problem(where, f"skipped, because {first.lower()} has that property"))
        elif len(found) > 1:
            problems.append(Problem(where, "skipped, because several properties have that name"))
        elif not found:
            await create_property(work, row)
            counts["created"] += 1
        else:
            home = await work.db.get(Property, found[0].id, lock=True)
            first_rows[home.id] = where
            changes = storing.differences(home, row.given())
            await storing.change(work, home, changes)
            counts["updated" if changes else "unchanged"] += 1
    return ImportReport.of(counts, problems)
