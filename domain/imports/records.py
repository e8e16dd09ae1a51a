"""Calendar feeds, and the progress of file imports."""

from datetime import datetime, timedelta
from enum import auto

from domain.db import Col, Record, column, index, reference, sealed, unscoped_index
from domain.rentals.records import Property, Word

_SILENT_FOR = timedelta(minutes=1)


class CalendarFeed(Record, table="calendar_feeds", prefix="cal", viewed_with="view_connectors"):
    name: Col[str]
    property_id: Col[str] = reference(Property)
    url: Col[str] = sealed()
    host: Col[str]
    producer: Col[str | None]
    """The program that writes it, by which an uploaded copy of it is known too."""
    due_at: Col[datetime]
    leased_until: Col[datetime | None]
    working: Col[bool | None]
    last_success_at: Col[datetime | None]
    last_error: Col[str | None] = sealed()
    last_error_at: Col[datetime | None]
    suspect: Col[str | None]
    suspect_polls: Col[int] = column(default=0)
    problems: Col[list[str]] = sealed(default=[])
    entries: Col[dict[str, bool] | None]
    """What the last good poll listed, and whether each entry repeated another source's stay."""
    created_at: Col[datetime]

    indexes = (index("property_id"), unscoped_index("due_at"))


class ImportStatus(Word):
    """An INTERRUPTED import has stored part of its file. Importing it again stores the rest."""

    RUNNING = auto()
    FINISHED = auto()
    INTERRUPTED = auto()


class FileImport(Record, table="file_imports", prefix="import", viewed_with="view_reservations"):
    name: Col[str | None]
    total: Col[int]
    done: Col[int] = column(default=0)
    updated_at: Col[datetime]
    created_at: Col[datetime]

    def status_at(self, now: datetime) -> ImportStatus:
        if self.done == self.total:
            return ImportStatus.FINISHED
        is_silent = now - self.updated_at > _SILENT_FOR
        return ImportStatus.INTERRUPTED if is_silent else ImportStatus.RUNNING
