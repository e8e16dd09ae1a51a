from datetime import datetime

from domain.imports.records import CalendarFeed, FileImport, ImportStatus
from domain.rentals.records import Property
from resolvers.imports import import_status
from schema.declare import field, reference, shows


@shows(CalendarFeed)
class CalendarFeedType:
    """An iCal link that keeps a property's reservations up to date."""

    name: str = field("What it is called.")
    property: Property = reference("Whose calendar it is.")
    host: str = field("The host of its link. The rest is a secret, and is never shown.")
    working: bool | None = field("Whether the last poll gave a whole calendar.")
    last_success_at: datetime | None = field("When a poll last did.")
    last_error: str | None = field("Why a poll last failed.")
    last_error_at: datetime | None = field("When that was.")
    suspect: str | None = field("Why a person should look. Meanwhile no absence cancels a stay.")
    problems: list[str] = field(
        "The entries that the last good poll skipped or did not store as given.",
        permission="view_reservations",
    )
    due_at: datetime = field("When it is polled next.")
    created_at: datetime = field("When it was added.")


@shows(FileImport)
class FileImportType:
    """One run of `importReservations` or `nightdesk import`, from when its file has been read."""

    name: str | None = field("The file's name.")
    status: ImportStatus = field("Whether it has ended.", import_status)
    total: int = field("The stays in the file.")
    done: int = field("Those that have been dealt with.")
    created_at: datetime = field("When it began to store them.")
