"""SQL that the two databases spell differently."""

from collections.abc import Collection
from enum import StrEnum
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from domain.db.types import TextList

Q = TypeVar("Q", bound=sa.Executable)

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
        [text] = texts
        return value == (constant(text) if isinstance(text, StrEnum) else text)
    return _Among(value, sa.literal(list(texts), TextList()))


class _HoldsAny(FunctionElement[bool]):
    type = sa.Boolean()
    inherit_cache = True
    _is_implicitly_boolean = True


@compiles(_HoldsAny)
def _holds_any_on_postgres(element: _HoldsAny, compiler: SQLCompiler, **options: Any) -> str:
    items, texts = (compiler.process(each, **options) for each in element.clauses)
    return f"({items}::jsonb ?| {texts})"


@compiles(_HoldsAny, "sqlite")
def _holds_any_on_sqlite(element: _HoldsAny, compiler: SQLCompiler, **options: Any) -> str:
    items, texts = (compiler.process(each, **options) for each in element.clauses)
    wanted = f"SELECT value FROM json_each({texts})"
    return f"EXISTS (SELECT 1 FROM json_each({items}) WHERE value IN ({wanted}))"


def holds_any(column: sa.Column[list[str]], texts: list[str]) -> sa.ColumnElement[bool]:
    """The list in this column has one of `texts`."""
    return _HoldsAny(column, sa.literal(texts, TextList()))


def constant(text: str) -> sa.ColumnElement[str]:
    """One of our own words, written into the SQL so that a partial index can match it."""
    if not text.replace("_", "").replace(".", "").isalnum():
        raise ValueError(f"{text!r} is not a plain word")
    return sa.literal_column(f"'{text}'")


def planned_each_time(query: Q) -> Q:
    """For a query whose best plan depends on its values, as a rare filter's differs from a common
    one's. PostgreSQL otherwise settles on one plan for all."""
    return query.execution_options(keeps_plan=False)


class _Unsought(FunctionElement[str]):
    type = sa.Text()
    inherit_cache = True


@compiles(_Unsought)
def _unsought_on_postgres(element: _Unsought, compiler: SQLCompiler, **options: Any) -> str:
    return compiler.process(element.clauses, **options)


@compiles(_Unsought, "sqlite")
def _unsought_on_sqlite(element: _Unsought, compiler: SQLCompiler, **options: Any) -> str:
    return f"+{compiler.process(element.clauses, **options)}"


def often_common(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """Keeps SQLite to the order of ids. It cannot tell when an index would give it most rows."""
    return _Unsought(column)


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
    only_if = clause.update_whereclause
    where = "" if only_if is None else f" WHERE {compiler.process(only_if, **options)}"
    return f"ON CONFLICT ({target}) DO UPDATE SET {changes}{where}"


@compiles(postgresql.dml.OnConflictDoNothing, "sqlite")
def _do_nothing_on_sqlite(clause: Any, compiler: SQLCompiler, **options: Any) -> str:
    return "ON CONFLICT DO NOTHING"
