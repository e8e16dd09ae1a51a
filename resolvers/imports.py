"""The computed fields of imports."""

from domain.imports.records import FileImport, ImportStatus
from resolvers.context import Context


def import_status(record: FileImport, context: Context) -> ImportStatus:
    return record.status_at(context.work.now)
