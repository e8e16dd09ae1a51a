"""Imports a spreadsheet of properties."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import Any

from pydantic.alias_generators import to_camel

from domain import limits
from domain.access.records import lock_organization
from domain.desk import Work
from domain.errors import InvalidInput, LimitExceeded
from domain.imports.dates import read_time
from domain.imports.headers import header_keys
from domain.imports.report import ImportReport
from domain.imports.stays import Problem, Unreadable
from domain.imports.table import Row, Table
from domain.imports.text import fold, quoted
from domain.imports.values import (
    read_count,
    read_currency,
    read_id,
    read_number,
    read_yes_or_no,
    unrounded,
)
from domain.operations.definition import Outside, mutation
from domain.operations.inputs import ZONES, Input, about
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
_SECRETS = ("wifi_password", "door_code", "gate_code", "lockbox_code")
_VERBATIM = ("wifi_name", "wifi_password", "notes")
_ZONES = {name.lower(): name for name in ZONES}
_LIKELY_ZONES = {
    word: zones
    for words, zones in {
        "eastern est edt et": "America/New_York",
        "central cst cdt ct": "America/Chicago",
        "mountain mst mdt mt": "America/Denver or America/Phoenix",
        "pacific pst pdt pt": "America/Los_Angeles",
    }.items()
    for word in words.split()
}


def _read_zone(text: str) -> str:
    if zone := _ZONES.get(text.lower().replace(" ", "_")):
        return zone
    word = re.sub(r" (standard|daylight|time|us|canada)\b", "", fold(text))
    likely = _LIKELY_ZONES.get(word, "America/Denver or Europe/Paris")
    raise Unreadable(f"{quoted(text)} does not name one time zone; write it like {likely}")


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("pets_allowed", "smoking_allowed", "events_allowed"), read_yes_or_no),
    **dict.fromkeys(("check_in_time", "check_out_time"), lambda text: f"{read_time(text):%H:%M}"),
    **dict.fromkeys(_SECRETS, unrounded),
    "external_id": read_id,
    "timezone": _read_zone,
    "max_guests": read_count,
    "bedrooms": lambda text: 0 if fold(text) == "studio" else read_count(text),
    "bathrooms": read_number,
    "currency": read_currency,
    "tags": lambda text: [tag for tag in re.split("[,;|]", text) if tag.strip()],
}
_ALL = Property.select()

_Home = tuple[str, CreatePropertyInput]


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


def _read(content: str) -> tuple[list[_Home], list[Problem]]:
    table = Table(content, header_keys(_HEADERS), verbatim=_VERBATIM)
    if "name" not in table.positions:
        raise InvalidInput('No column names the properties. Call one "Name".', "content")
    listed = (row for row in table.rows() if not row.is_total)
    rows = list(islice(listed, limits.PROPERTIES_PER_IMPORT + 1))
    if len(rows) > limits.PROPERTIES_PER_IMPORT:
        raise LimitExceeded(f"A file may hold {limits.PROPERTIES_PER_IMPORT:,} properties at most.")
    homes, problems, notes = [], list(_unread_columns(table, rows)), _notes_among(rows)
    for row in rows:
        try:
            row.require_aligned()
            if row.number in notes:
                raise Unreadable("it looks like a note; if it is a property, fill another column")
            values = {
                to_camel(name): _READERS.get(name, str)(text) for name, text in row.values.items()
            }
            homes.append((row.where, CreatePropertyInput.parse(values)))
        except (Unreadable, InvalidInput, LimitExceeded) as error:
            problems.append(Problem(row.where, f"skipped, because {_cause(error, table)}"))
    return homes, problems


def _cause(error: Exception, table: Table[str]) -> str:
    """Names a field as the file does, since its author has never seen the API's name."""
    headers = {to_camel(name): table.headers[at] for name, at in table.positions.items()}
    field, _, rule = str(error).partition(": ")
    header = headers.get(field.partition(".")[0])
    return (f"column {quoted(header)}: {rule}" if header else str(error)).rstrip(".")


def _unread_columns(table: Table[str], rows: list[Row[str]]) -> Iterator[Problem]:
    used = {at for row in rows for at, cell in enumerate(row.cells) if cell.strip()}
    for at, header in enumerate(table.headers):
        if at in used and at not in table.positions.values():
            cause = (
                "not imported, because a property has no such detail, or another column gives it"
            )
            yield Problem(f"Column {quoted(header)}", cause)


def _notes_among(rows: list[Row[str]]) -> set[int]:
    """A footer or a heading is one cell after a gap, where the properties have more."""
    if all(len(row.filled) == 1 for row in rows):
        return set()
    return {
        row.number
        for above, row in pairwise(rows)
        if len(row.filled) == 1 and row.number > above.number + 1
    }


async def _store(rows: list[_Home], problems: list[Problem], work: Work) -> ImportReport:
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
