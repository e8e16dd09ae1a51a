import sys
from argparse import Namespace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from domain.access.actor import Actor
from domain.catalog import OPERATIONS
from domain.desk import Desk
from domain.imports.files import ImportReservationsInput, import_file
from domain.imports.previews import ImportPreview
from domain.imports.report import ImportReport
from domain.imports.text import fold
from domain.operations.requests import request
from domain.rentals.records import Property
from nightdesk.errors import CannotStart
from nightdesk.options import chosen_organization
from nightdesk.runtime import open_runtime
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    content = _read(options.file, options.encoding)
    async with open_runtime(Settings.load()) as runtime:
        desk = runtime.desk
        actor = Actor.system(await chosen_organization(desk, options.organization))
        if options.properties:
            _print(await request(desk, actor, OPERATIONS["importProperties"], {"content": content}))
            return
        arguments = {"content": content} | await _choices(desk, actor, options)
        if options.preview:
            preview = await request(desk, actor, OPERATIONS["previewImport"], arguments)
            await _print_preview(desk, actor, preview)
        else:
            input = ImportReservationsInput.parse(arguments | {"name": options.file.name[-200:]})
            _print(await import_file(desk, actor, input, _Progress()))


def _read(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding)
    except UnicodeError:
        fix = "Save it as CSV in UTF-8, or give --encoding, such as cp1252 or utf-16"
        raise CannotStart(f"{path} is not {encoding} text. {fix}.") from None
    except (OSError, LookupError) as error:
        raise CannotStart(str(error)) from None


async def _choices(desk: Desk, actor: Actor, options: Namespace) -> dict[str, Any]:
    homes = await desk.read(actor).db.rows(Property.select(Property.id, Property.name))

    def property_id(wanted: str) -> str:
        found = [key for key, name in homes if wanted == key or fold(wanted) == fold(name)]
        if len(found) != 1:
            raise CannotStart(f"{wanted!r} is not the id or name of exactly one property")
        return str(found[0])

    return {
        "propertyId": options.property and property_id(options.property),
        "dateOrder": options.date_order and _constant(options.date_order),
        "mapping": [
            {"column": _constant(column), "header": header or None}
            for column, header in options.column
        ],
        "listings": [
            {"listing": listing, "propertyId": property_id(name)}
            for listing, name in options.listing
        ],
        "statuses": [{"word": word, "status": status} for word, status in options.status],
    }


def _constant(word: str) -> str:
    return word.upper().replace("-", "_")


def _word(constant: str) -> str:
    return constant.lower().replace("_", "-")


class _Progress:
    """One line that is rewritten on a terminal, and a line for each tenth in a log."""

    def __init__(self) -> None:
        self._tenths = 0

    def __call__(self, done: int, total: int) -> None:
        tenths = 10 * done // total if total else 0
        if sys.stderr.isatty() or tenths > self._tenths:
            end = "\r" if sys.stderr.isatty() and done < total else "\n"
            print(f"{done:,} of {total:,} stays", end=end, file=sys.stderr, flush=True)
        self._tenths = tenths


async def _print_preview(desk: Desk, actor: Actor, preview: ImportPreview) -> None:
    homes = {each.id: each for each in await desk.read(actor).db.all(Property, Property.select())}
    for each in preview.mapping:
        print(f'Column "{each.header}": {_word(each.column)}')
    if preview.date_order:
        print(f"Dates: {_word(preview.date_order)}")
    for stay in preview.stays:
        home = homes[stay.property_id]
        zone, times = ZoneInfo(home.timezone), (stay.check_in_at, stay.check_out_at)
        span = " to ".join(f"{each.astimezone(zone):%Y-%m-%d %H:%M}" for each in times)
        amount = stay.total_amount and f"{stay.total_amount} {stay.currency or home.currency}"
        details = [span, home.name, _word(stay.status), stay.guest_name, amount]
        print(*filter(None, details), sep=", ")
    for line in preview.problems + preview.questions:
        print(line)
    for listing in preview.listings:
        if listing.property_id is None:
            print(f'The listing "{listing.listing}" needs --listing, or its rows are skipped')
    for word in preview.unknown_statuses:
        print(f'The status "{word}" needs --status, or its rows are skipped')
    print(f"{preview.row_count:,} rows, none stored")


def _print(report: ImportReport) -> None:
    for problem in report.problems:
        print(problem)
    print(f"{report.created:,} created, {report.updated:,} updated, {report.unchanged:,} unchanged")
