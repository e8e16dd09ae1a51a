"""Resolves ids to records, under the reader's permissions."""

from collections.abc import Awaitable, Callable, Sequence
from inspect import isawaitable
from typing import Any, TypeVar

import sqlalchemy as sa

from domain.cache import memoized
from domain.db import Record
from domain.db.sql import among
from domain.desk import Work
from resolvers.context import Batch, Context

R = TypeVar("R", bound=Record)
Resolver = Callable[..., Any]
"""Called with the parent, the Context and the field's arguments."""


def by_id(kinds: Sequence[type[Record]]) -> Resolver:
    """An unknown id gives null, and another organization's id is an unknown id."""

    async def resolve(_: None, context: Context, id: str) -> Record | None:
        if len(kinds) == 1:
            context.actor.require(*kinds[0].viewed_with)
        kind = Record.kind_of(id)
        if kind is None or kind not in kinds:
            return None
        context.actor.require(*kind.viewed_with)
        record = await context.fetch(kind, id)
        if record is None or record.hidden_from(context.actor):
            return None
        return None if record.is_gone() and not kind.found_when_deleted else record

    return resolve


def referenced(kind: type[Record], attribute: str, *, public: bool) -> Resolver:
    """Follows an id, or a list of ids, that the parent holds."""

    def resolve(parent: object, context: Context) -> Any:
        wanted = getattr(parent, attribute)
        if not public and wanted:
            context.actor.require(*kind.viewed_with)
        if isinstance(wanted, list):
            return context.get_all(kind, wanted)
        return context.record(kind, wanted)

    return resolve


def children(kind: type[R], column: sa.Column[Any]) -> Resolver:
    """The rows whose column holds the parent's id, oldest first. For lists that stay short."""

    def resolve(parent: Record, context: Context) -> Awaitable[list[R]]:
        context.actor.require(*kind.viewed_with)
        return context.load(children_by(kind, column.name), parent.id)

    return resolve


@memoized
def children_by(kind: type[R], column: str) -> Batch[str, list[R]]:
    query = kind.select().where(among(kind.table.c[column], "parents"))

    async def batch(work: Work, parents: list[str]) -> list[list[R]]:
        found: dict[str, list[R]] = {parent: [] for parent in parents}
        for row in sorted(await work.db.all(kind, query, parents=parents), key=lambda row: row.id):
            if not row.is_gone():
                found[getattr(row, column)].append(row)
        return [found[parent] for parent in parents]

    return batch


def counted(resolver: Resolver) -> Resolver:
    """For a list of records that has no page size."""

    async def resolve(parent: object, context: Context, **arguments: Any) -> Any:
        records = resolver(parent, context, **arguments)
        return context.count_listed(await records if isawaitable(records) else records)

    return resolve


def guarded(resolver: Resolver, permission: str) -> Resolver:
    def resolve(parent: object, context: Context, **arguments: Any) -> Any:
        context.actor.require(permission)
        return resolver(parent, context, **arguments)

    return resolve
