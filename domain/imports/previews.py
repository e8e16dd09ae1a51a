"""Shows how a file of reservations would be read, and stores nothing."""

import asyncio
from datetime import datetime
from decimal import Decimal
from itertools import islice

from domain import limits
from domain.desk import Work
from domain.imports.columns import Column
from domain.imports.csv_export import CsvExport
from domain.imports.dates import DateOrder
from domain.imports.files import PreviewImportInput, open_file
from domain.imports.ical import Calendar
from domain.imports.stays import Problem, Stay
from domain.operations.definition import query
from domain.operations.inputs import Id, Output, about
from domain.rentals.records import ReservationStatus

_PREVIEWED_ROWS = 10


class MappedColumn(Output):
    """A column that the import reads."""

    column: Column = about("What it holds.")
    header: str = about("Its header.")


class MatchedListing(Output):
    """A listing name in the file."""

    listing: str = about("As the file writes it.")
    property_id: Id | None = about("Null if it matches no one property. Its rows are then skipped.")


class PreviewedStay(Output):
    """A stay as the file gives it."""

    property_id: Id = about("Where.")
    status: ReservationStatus = about("Whether it is going to happen.")
    check_in_at: datetime = about("When it starts.")
    check_out_at: datetime = about("When it ends.")
    guest_name: str | None = about("The guest's name.")
    confirmation_code: str | None = about("Its code.")
    total_amount: Decimal | None = about("What it costs.")
    currency: str | None = about("The amount's ISO 4217 code.")


class ImportPreview(Output):
    """How a file would be read."""

    row_count: int = about("Its rows or calendar entries.")
    headers: list[str] = about("A CSV file's headers.", [])
    mapping: list[MappedColumn] = about("The columns that are read.", [])
    date_order: DateOrder | None = about("As given, or as the file proves it.", None)
    listings: list[MatchedListing] = about("The first 1,000 listing names.", [])
    unknown_statuses: list[str] = about("Status words whose rows would be skipped.", [])
    questions: list[str] = about("What must be settled before it can be imported.", [])
    stays: list[PreviewedStay] = about("The stays in its first ten rows.")
    problems: list[str] = about("The problems in those rows.")


@query("modify_reservations")
async def preview_import(work: Work, input: PreviewImportInput) -> ImportPreview:
    """How `importReservations` would read a file. It stores nothing."""
    file = await open_file(work, input)
    if isinstance(file, Calendar):
        return ImportPreview(
            row_count=len(file.stays) + file.blocks + len(file.problems),
            stays=[_previewed(stay) for stay in file.stays[:_PREVIEWED_ROWS]],
            problems=[str(each) for each in file.problems[:_PREVIEWED_ROWS]],
        )
    return await asyncio.to_thread(_preview_of, file)


def _preview_of(file: CsvExport) -> ImportPreview:
    table, questions = file.table, [each.message for each in file.questions()]
    first = [] if questions else list(file.read(_PREVIEWED_ROWS))
    listings = (
        MatchedListing(listing=name, property_id=rental and rental.id)
        for name, rental in file.listings.items()
        if name
    )
    return ImportPreview(
        row_count=file.row_count,
        headers=table.headers,
        mapping=[MappedColumn(column=key, header=table.header_of(key)) for key in table.positions],
        date_order=file.date_order,
        listings=list(islice(listings, limits.LIST_ITEMS)),
        unknown_statuses=list(islice(file.unknown_statuses(), limits.LIST_ITEMS)),
        questions=questions,
        stays=[_previewed(each) for each in first if isinstance(each, Stay)],
        problems=[str(each) for each in first if isinstance(each, Problem)],
    )


def _previewed(stay: Stay) -> PreviewedStay:
    return PreviewedStay(
        property_id=stay.rental.id,
        status=stay.status,
        check_in_at=stay.check_in_at,
        check_out_at=stay.check_out_at,
        guest_name=stay.guest_name,
        confirmation_code=stay.confirmation_code,
        total_amount=stay.amount,
        currency=stay.currency,
    )
