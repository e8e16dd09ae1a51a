"""Adding, changing and removing a record that can carry another system's id."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import pydantic

from domain.db import Record
from domain.db.sql import holds_any
from domain.desk import Work
from domain.errors import Conflict, NotFound
from domain.operations.definition import Operation, ToolKind, register
from domain.operations.inputs import Input, Name, about
from domain.rentals.fields import EXTERNAL_ID

R = TypeVar("R", bound=Record)
Values = dict[str, Any]


async def add(work: Work, kind: type[R], values: Values) -> R:
    await require_free(work, kind, values.get("external_id"))
    return work.db.insert(kind, created_at=work.now, **values)


async def change(work: Work, record: R, values: Values) -> R:
    changes = differences(record, values)
    await require_free(work, type(record), changes.get("external_id"))
    return work.db.update(record, **changes)


def remove(work: Work, record: R, **changes: Any) -> R:
    """The row stays for the history that names it, and its external id is free again."""
    return work.db.update(record, deleted_at=work.now, external_id=None, **changes)


async def strike_from(work: Work, kind: type[Record], column: str, record_id: str) -> None:
    """Takes a deleted record out of every list of ids in this column."""
    holders = kind.select(kind.id).where(holds_any(kind.table.c[column], [record_id]))
    for holder in await work.db.get_all(kind, await work.db.values(holders), lock=True):
        rest = [each for each in getattr(holder, column) if each != record_id]
        work.db.update(holder, **{column: rest})


def differences(record: Record, values: Values) -> Values:
    return {name: value for name, value in values.items() if getattr(record, name) != value}


async def holder_of(work: Work, kind: type[Record], external_id: str) -> str | None:
    holders = kind.select(kind.id).where(kind.table.c.external_id == external_id)
    return next(iter(await work.db.values(holders)), None)


async def require_free(work: Work, kind: type[Record], external_id: str | None) -> None:
    if external_id and await holder_of(work, kind, external_id):
        raise Conflict(f"externalId: another {kind.noun} has this one.", "externalId")


def define_upsert(
    kind: type[R],
    permission: str,
    fields: type[Input],
    create: Callable[[Work, Any], Awaitable[Any]],
    update: Callable[[Work, R, Values], Awaitable[Any]] = change,
    name: str | None = None,
) -> None:
    """Adds `upsert<Kind>`. It is never a tool, so that leave to create is no leave to overwrite."""

    async def target(work: Work, input: Any) -> str | None:
        return await holder_of(work, kind, input.external_id)

    async def run(work: Work, input: Any) -> Any:
        record_id = await target(work, input)
        if record_id is None:
            try:
                return await create(work, input)
            except Conflict:  # Perhaps a twin of this call committed since the lookup.
                record_id = await target(work, input)
                if record_id is None:
                    raise
        record = await work.db.get(kind, record_id, lock=True)
        if record.is_gone():
            raise NotFound(f"The {kind.noun} has just been deleted. Try again.", "externalId")
        return await update(work, record, input.given())

    name = name or kind.__name__
    arguments = pydantic.create_model(
        f"Upsert{name}Input", __base__=fields, external_id=(Name, about(EXTERNAL_ID))
    )
    description = (
        f"Creates the {kind.noun} with this `externalId` or, if it exists, sets the given fields."
    )
    register(
        Operation(
            f"upsert{name}",
            ToolKind.MUTATION,
            permission,
            description,
            arguments,
            kind,
            run,
            finds_target=target,
        )
    )
