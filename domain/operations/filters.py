"""Turns the values of a list's filter into SQL conditions."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from domain.db import Record
from domain.db.sql import among
from domain.desk import Work
from domain.operations.inputs import TimeRange

Condition = sa.ColumnElement[bool]
Conditions = Iterator[Condition]

_DISORDER = timedelta(hours=1)


def matching(*pairs: tuple[sa.ColumnElement[Any], object]) -> Conditions:
    """The condition for each filter value that was given: a list, a time range or one value."""
    for column, wanted in pairs:
        if isinstance(wanted, bool):
            yield column == sa.literal_column(str(wanted).lower())  # As a partial index has it.
        elif isinstance(wanted, list):
            yield among(column, wanted)
        elif isinstance(wanted, TimeRange):
            if wanted.start:
                yield column >= wanted.start
            if wanted.to:
                yield column < wanted.to
        elif wanted is not None:
            yield column == wanted


async def ids_around(work: Work, kind: type[Record], created: TimeRange | None) -> list[Condition]:
    """Where in the list a time range lies, so that a page is not sought from the list's end.

    Ids and times rise together, give or take a transaction. The kind needs an index on the time.
    """
    at, bounds = kind.table.c.created_at, []
    neighbor = kind.select(kind.id).limit(1)
    if created and created.start:
        earlier = neighbor.where(at < created.start - _DISORDER).order_by(at.desc())
        bounds += [kind.id > each for each in await work.db.values(earlier)]
    if created and created.to:
        later = neighbor.where(at > created.to + _DISORDER).order_by(at)
        bounds += [kind.id < each for each in await work.db.values(later)]
    return bounds
