"""Says what a call would change, by running its own code with the writes held back."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel

from domain.db import Change, Record
from domain.db.types import Sealed
from domain.desk import Work
from domain.operations.definition import Outside, ToolKind
from domain.operations.perform import Call, perform, place_of, resolve
from domain.operations.results import plain, shown_columns

_NOT_NEWS = {"id", "created_at"}
# A reading is written again when its unit changes, and a new one is no reason to ask twice.
_NO_PREMISES = _NOT_NEWS | {"temperature", "temperature_unit"}
_HIDDEN = "(hidden)"


class FieldChange(msgspec.Struct, frozen=True, array_like=True):
    field: str
    before: Any
    after: Any


class RecordChange(msgspec.Struct, frozen=True, array_like=True):
    verb: str
    """`create`, `update` or `delete`."""
    noun: str
    label: str
    record_id: str | None
    """None for a record that does not exist yet."""
    fields: list[FieldChange]
    premises: dict[str, Any] = {}
    """The values that it would overwrite or delete. If one changes first, the proposal is stale."""


class Preview(msgspec.Struct, frozen=True, array_like=True):
    summary: str
    changes: list[RecordChange]
    stays: dict[str, Any] = {}
    """How each stay that it concerns stood."""


async def rehearse(work: Work, call: Call) -> tuple[Preview, Any]:
    """The preview, and the result that the call would give. Raises what the call would raise."""
    summary = await summarize(work, call)
    with work.db.rehearsal() as changes:
        result = await perform(work, call, approved=True)
    if isinstance(result, Outside):
        result = result.expected
    shown = changes if call.operation.kind is ToolKind.MUTATION else []
    return Preview(summary, [each for change in shown for each in _described(change)]), result


async def summarize(work: Work, call: Call) -> str:
    """The operation's sentence, with the names of the records that the call touches."""
    operation, records = call.operation, await resolve(work, call)
    if operation.summary is None:
        return operation.description.partition(". ")[0].removesuffix(".")
    words: dict[str, Any] = {name: _spoken(value) for name, value in call.input}
    words |= {name.removesuffix("_id"): record.label() for name, record in records}
    if "{property}" in operation.summary and "property" not in words:
        property_id = place_of(records).property_id or ""
        kind = Record.kind_of(property_id)
        words["property"] = (
            (await work.db.get(kind, property_id)).label() if kind else "no property"
        )
    return operation.summary.format_map(words)


def _spoken(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, StrEnum):
        return value.lower().replace("_", " ")
    return plain(value)


def _described(change: Change) -> Iterator[RecordChange]:
    before, after = change
    record = after or before
    if record is None or not record.previewed:
        return
    if before is None:
        yield RecordChange("create", record.noun, record.label(), None, _fields(None, record))
    elif after is None or after.is_gone():
        premises = _premises(before, None)
        yield RecordChange("delete", record.noun, before.label(), record.id, [], premises)
    else:
        fields, premises = _fields(before, after), _premises(before, after)
        yield RecordChange("update", record.noun, before.label(), record.id, fields, premises)


def _premises(before: Record, after: Record | None) -> dict[str, Any]:
    shown = shown_columns(type(before))
    return {
        name: plain(old)
        for name, old in before.__dict__.items()
        if (after is None or after.__dict__[name] != old)
        and name not in _NO_PREMISES
        and (name in shown or name == "version_id" or isinstance(before.table.c[name].type, Sealed))
    }


def _fields(before: Record | None, after: Record) -> list[FieldChange]:
    shown, changes = shown_columns(type(after)), []
    for name, new in after.__dict__.items():
        old = before and before.__dict__[name]
        is_news = old != new or name in after.previewed_unchanged
        if not is_news or name in _NOT_NEWS or (before is None and not new):
            continue
        if name in shown:
            changes.append(FieldChange(shown[name], plain(old), plain(new)))
        elif isinstance(after.table.c[name].type, Sealed):
            changes.append(FieldChange(to_camel(name), old and _HIDDEN, new and _HIDDEN))
    return changes
