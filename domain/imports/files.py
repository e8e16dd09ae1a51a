"""Imports a CSV or iCal file of reservations."""

import asyncio
from collections.abc import Callable
from typing import Any

from domain import limits
from domain.access.actor import Actor
from domain.desk import Desk, Work
from domain.errors import InvalidInput, NotFound
from domain.imports.changes import Plan
from domain.imports.columns import Column
from domain.imports.csv_export import CsvChoices, CsvExport
from domain.imports.dates import DateOrder
from domain.imports.ical import Calendar, is_calendar, read_calendar
from domain.imports.ledger import Ledger
from domain.imports.reconcile import reconcile_calendar_file, reconcile_csv
from domain.imports.records import FileImport
from domain.imports.report import ImportReport
from domain.imports.stays import Rental, Stay
from domain.imports.stored import rental_of
from domain.operations.definition import Outside, mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Id, Input, Name, about
from domain.operations.listing import listing
from domain.rentals.fields import PropertyId
from domain.rentals.records import Property, ReservationStatus

_IMPORTS_KEPT = 50
_PROPERTIES = Property.select(  # Only what `rental_of` reads, since there may be thousands.
    Property.id,
    Property.name,
    Property.timezone,
    Property.check_in_time,
    Property.check_out_time,
    Property.currency,
)
_FORGET_OLD = FileImport.delete_where(
    FileImport.id.in_(
        FileImport.select(FileImport.id)
        .order_by(FileImport.id.desc())
        .limit(_IMPORTS_KEPT)
        .offset(_IMPORTS_KEPT - 1)
    )
)


class ColumnChoice(Input):
    """Which of a file's columns holds something."""

    column: Column = about("What it holds.")
    header: str | None = about("Its header. Null leaves that detail out.", None)


class ListingChoice(Input):
    """Which property a listing name in a file means."""

    listing: str = about("As the file writes it.")
    property_id: Id = about("The property.")


class StatusChoice(Input):
    """What a status word in a file means."""

    word: Name = about("As the file writes it.")
    status: ReservationStatus = about("What it means.")


def _choices(description: str) -> Any:
    return about(description, [], max_length=limits.LIST_ITEMS)


class PreviewImportInput(Input):
    content: str = about("The text of a CSV or iCal file.")
    property_id: PropertyId | None = about("Needed unless the rows name their property.", None)
    mapping: list[ColumnChoice] = _choices("For columns that are not recognized, or wrongly.")
    date_order: DateOrder | None = about("Needed if the file cannot prove what 3/4 means.", None)
    listings: list[ListingChoice] = _choices("For listings that are not named as a property is.")
    statuses: list[StatusChoice] = _choices("For status words that are not recognized.")


class ImportReservationsInput(PreviewImportInput):
    """`propertyId` is needed unless the rows name their property."""

    name: Name | None = about("The file's name, for the list of imports.", None)


@mutation("modify_reservations")
async def import_reservations(
    work: Work, input: ImportReservationsInput
) -> ImportReport | Outside[ImportReport]:
    """Reads an iCal or CSV file. Importing it again changes nothing. See also `fileImports`."""
    return Outside.unforeseen(lambda _: import_file(work.desk, work.actor, input))


async def import_file(
    desk: Desk,
    actor: Actor,
    input: ImportReservationsInput,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> ImportReport:
    ledger = Ledger(desk, actor)
    plan = await _plan(desk.read(actor), ledger, input)
    total = len(plan.changes)

    async def begin(work: Work) -> FileImport:
        await work.db.run(_FORGET_OLD)
        times = {"created_at": work.now, "updated_at": work.now}
        return work.db.insert(FileImport, name=input.name, total=total, **times)

    async def advance(work: Work, done: int) -> None:
        work.db.update(record, done=done, updated_at=work.now)
        on_progress(done, total)

    record = await desk.transact(actor, begin)
    return await ledger.store(plan, advance)


async def _plan(work: Work, ledger: Ledger, input: PreviewImportInput) -> Plan:
    file = await open_file(work, input)
    if isinstance(file, Calendar):
        known = await ledger.load(stay.rental for stay in file.stays)
        return await asyncio.to_thread(reconcile_calendar_file, known, file)
    rows = await asyncio.to_thread(list, file.read())
    known = await ledger.load(row.rental for row in rows if isinstance(row, Stay))
    return await asyncio.to_thread(reconcile_csv, known, rows)


async def open_file(work: Work, input: PreviewImportInput) -> Calendar | CsvExport:
    rentals = {home.id: rental_of(home) for home in await work.db.all(Property, _PROPERTIES)}

    def rental(property_id: str) -> Rental:
        if property_id not in rentals:
            raise NotFound("propertyId: there is no such property.", "propertyId")
        return rentals[property_id]

    default = rental(input.property_id) if input.property_id else None
    if is_calendar(input.content):
        if default is None:
            raise InvalidInput("Choose the property that this calendar belongs to.", "propertyId")
        return await asyncio.to_thread(read_calendar, input.content, default)
    choices = CsvChoices(
        {each.column: each.header for each in input.mapping},
        input.date_order,
        {each.listing: rental(each.property_id) for each in input.listings},
        {each.word: each.status for each in input.statuses},
    )
    return await asyncio.to_thread(CsvExport, input.content, rentals.values(), default, choices)


class FileImportFilter(Input):
    name: Name | None = about("With exactly this name.", None)


@listing(FileImport)
def file_imports(work: Work, filter: FileImportFilter) -> Conditions:
    """The last 50 imports of reservations, with their progress."""
    yield from matching((FileImport.name, filter.name))
