"""SQL that the two databases spell differently."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from domain.db.types import TextList

NEVER: sa.ColumnElement[bool] = sa.literal_column("0") == sa.literal_column("1")
"""Matches no row. `sa.false()` would erase the conditions beside it, the organization's too."""


class _Among(FunctionElement[bool]):
    type = sa.Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True


@compiles(_Among)
def _among_on_postgres(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    value, texts = (compiler.process(each, **options) for each in element.clauses)
    return f"({value} = ANY({texts}))"


@compiles(_Among, "sqlite")
def _among_on_sqlite(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    value, texts = (compiler.process(each, **options) for each in element.clauses)
    return f"({value} IN (SELECT value FROM json_each({texts})))"


def among(value: sa.ColumnElement[Any], texts: Collection[str] | str) -> sa.ColumnElement[bool]:
    """`value` is one of `texts`. Given one str, that is the name of a parameter to bind later."""
    if isinstance(texts, str):
        return _Among(value, sa.bindparam(texts, type_=TextList()))
    if len(texts) == 1:  # Only equality lets an index also give the order.
        return value == next(iter(texts))
    return _Among(value, sa.literal(list(texts), TextList()))


def constant(text: str) -> sa.ColumnElement[str]:
    """One of our own words, written into the SQL so that a partial index can match it."""
    if not text.replace("_", "").replace(".", "").isalnum():
        raise ValueError(f"{text!r} is not a plain word")
    return sa.literal_column(f"'{text}'")


def total(values: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    """A sum that is an int on both databases, and 0 over no rows."""
    return sa.cast(sa.func.coalesce(sa.func.sum(values), sa.literal_column("0")), sa.BigInteger)


def upsert(table: sa.Table) -> postgresql.Insert:
    """An INSERT that takes `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return postgresql.insert(table)


@compiles(postgresql.dml.OnConflictDoUpdate, "sqlite")
def _do_update_on_sqlite(clause: Any, compiler: SQLCompiler, **options: Any) -> str:
    target = ", ".join(clause.inferred_target_elements)
    changes = ", ".join(
        f"{name} = {compiler.process(value, use_schema=False, **options)}"
        for name, value in dict(clause.update_values_to_set).items()
    )
    return f"ON CONFLICT ({target}) DO UPDATE SET {changes}"


@compiles(postgresql.dml.OnConflictDoNothing, "sqlite")
def _do_nothing_on_sqlite(clause: Any, compiler: SQLCompiler, **options: Any) -> str:
    return "ON CONFLICT DO NOTHING"
