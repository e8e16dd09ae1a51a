"""SQL that the two databases spell differently."""

from collections.abc import Callable, Collection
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


def spelled(
    on_postgres: str, on_sqlite: str, gives: type[sa.types.TypeEngine[Any]] = sa.Boolean
) -> Callable[..., sa.ColumnElement[Any]]:
    """A piece of SQL with a template for each database, in which `{0}` is its first argument."""

    class Spelled(FunctionElement[Any]):
        type = gives()
        inherit_cache = True
        _is_implicitly_boolean = gives is sa.Boolean

    @compiles(Spelled)
    def spell(element: Spelled, compiler: SQLCompiler, **options: Any) -> str:
        template = on_sqlite if compiler.dialect.name == "sqlite" else on_postgres
        return template.format(*(compiler.process(each, **options) for each in element.clauses))

    return Spelled


_among = spelled("({0} = ANY({1}))", "({0} IN (SELECT value FROM json_each({1})))")
_among_few = spelled("({0} = ANY(ARRAY{1}))", "({0} IN {1})")
_holds_any = spelled(
    "({0}::jsonb ?| {1})",
    "EXISTS (SELECT 1 FROM json_each({0}) WHERE value IN (SELECT value FROM json_each({1})))",
)
_unsought = spelled("{0}", "+{0}", sa.Text)


def among(value: sa.ColumnElement[Any], texts: Collection[str] | str) -> sa.ColumnElement[bool]:
    """`value` is one of `texts`. Given one str, that is the name of a parameter to bind later."""
    if isinstance(texts, str):
        return _among(value, sa.bindparam(texts, type_=TextList()))
    if len(texts) == 1:  # Only equality lets an index also give the order.
        [text] = texts
        return value == (constant(text) if isinstance(text, StrEnum) else text)
    return _among(value, sa.literal(list(texts), TextList()))


def holds_any(column: sa.Column[list[str]], texts: list[str]) -> sa.ColumnElement[bool]:
    """The list in this column has one of `texts`."""
    return _holds_any(column, sa.literal(texts, TextList()))


def among_few(value: sa.ColumnElement[Any], query: sa.Select[Any]) -> sa.ColumnElement[bool]:
    """Runs the query once, first. Before a table is analyzed, IN may run it for every row."""
    return _among_few(value, query.correlate(None).scalar_subquery())


def constant(text: str) -> sa.ColumnElement[str]:
    """One of our own words, written into the SQL so that a partial index can match it."""
    if not text.replace("_", "").replace(".", "").isalnum():
        raise ValueError(f"{text!r} is not a plain word")
    return sa.literal_column(f"'{text}'")


def planned_each_time(query: Q) -> Q:
    """For a query whose best plan depends on its values, as a rare filter's differs from a common
    one's. PostgreSQL otherwise settles on one plan for all."""
    return query.execution_options(keeps_plan=False)


def often_common(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """Keeps SQLite to the order of ids. It cannot tell when an index would give it most rows."""
    return _unsought(column)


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
