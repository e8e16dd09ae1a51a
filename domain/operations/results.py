"""Turns what an operation returns into the compact JSON that a model reads and the log keeps."""

from datetime import datetime
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel

from domain.cache import memoized
from domain.db import Record
from domain.db.types import Sealed
from domain.operations.inputs import Shape

_BOOKKEEPING = {"organization_id", "updated_at", "deleted_at", "keywords"}


def brief(record: Record, *only: str) -> dict[str, Any]:
    """A record's filled-in columns, or just these. Sealed and unlisted columns are left out."""
    shown, values = shown_columns(type(record)), record.__dict__
    return {
        shown[name]: plain(value)
        for name in only or shown
        if (value := values[name]) is not None and value != []
    }


@memoized
def shown_columns(kind: type[Record]) -> dict[str, str]:
    """The columns that may be shown, each with its outside name."""
    hidden = _BOOKKEEPING.union(kind.unlisted)
    return {
        str(each.name): to_camel(str(each.name))
        for each in kind.table.columns
        if each.name not in hidden and not isinstance(each.type, Sealed)
    }


def plain(value: Any) -> Any:
    match value:
        case None | bool() | int() | float():
            return value
        case str():
            return str(value)
        case datetime():
            return value.isoformat(timespec="seconds").replace("+00:00", "Z")
        case Record():
            return brief(value)
        case Shape():
            return plain({to_camel(name): each for name, each in value if each is not None})
        case dict():
            return {name: plain(each) for name, each in value.items()}
        case list() | tuple():
            return [plain(each) for each in value]
    return msgspec.to_builtins(value)
