"""Compiles SQLAlchemy statements once, for running directly on the driver.

A statement is cached for as long as it lives, so one that is a module constant is compiled once.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.sql import visitors

from domain.db.cipher import Cipher
from domain.db.types import Converted, Converter

Query = sa.Select[*tuple[Any, ...]]
Statement = Query | sa.CompoundSelect[*tuple[Any, ...]] | sa.Insert | sa.Update | sa.Delete
Params = Mapping[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class Compiled:
    sql: str
    tables: frozenset[str]
    is_scoped: bool
    keeps_plan: bool
    parameters: Sequence[str]
    constants: dict[str, Any]
    storers: Sequence[tuple[int, Converter]]
    columns: Sequence[str]
    loaders: Sequence[tuple[int, Converter]]

    def arguments(self, params: Params, organization_id: str | None) -> list[Any]:
        given = {**self.constants, "org": organization_id, **params}
        return _converted([given[name] for name in self.parameters], self.storers)

    def loaded(self, rows: Sequence[Any]) -> Sequence[Sequence[Any]]:
        return [_converted(list(row), self.loaders) for row in rows] if self.loaders else rows


def _converted(values: list[Any], converters: Sequence[tuple[int, Converter]]) -> list[Any]:
    for position, convert in converters:
        if (value := values[position]) is not None:
            values[position] = convert(value)
    return values


class Compiler:
    def __init__(self, dialect: sa.Dialect, cipher: Cipher) -> None:
        self._dialect = dialect
        self._cipher = cipher
        self._compiled: WeakKeyDictionary[Statement, Compiled] = WeakKeyDictionary()
        self._converters: WeakKeyDictionary[Converted, Any] = WeakKeyDictionary()

    def __call__(self, statement: Statement) -> Compiled:
        compiled = self._compiled.get(statement)
        if compiled is None:
            compiled = self._compiled[statement] = self._compile(statement)
        return compiled

    def _compile(self, statement: Statement) -> Compiled:
        compiler = statement.compile(dialect=self._dialect)
        if compiler.post_compile_params:
            raise TypeError("use domain.db.sql.among in place of in_(list)")
        names = compiler.positiontup or []
        binds = [compiler.binds[name] for name in names]
        columns = statement.exported_columns
        return Compiled(
            sql=compiler.string,
            tables=frozenset(_tables_in(statement)),
            is_scoped="org" in names,
            keeps_plan=statement.get_execution_options().get("keeps_plan", True),
            parameters=names,
            constants={
                name: bind.effective_value
                for name, bind in zip(names, binds, strict=True)
                if not bind.required
            },
            storers=self._converters_of([bind.type for bind in binds], 0),
            columns=[sys.intern(str(name)) for name in columns.keys()],  # noqa: SIM118
            loaders=self._converters_of([each.type for each in columns], 1),
        )

    def _converters_of(self, types: Sequence[Any], side: int) -> list[tuple[int, Converter]]:
        pairs = enumerate(map(self._pair, types))
        return [(position, pair[side]) for position, pair in pairs if pair]

    def _pair(self, column_type: Any) -> Any:
        if isinstance(column_type, sa.Boolean) and self._dialect.name == "sqlite":
            return int, bool
        if not isinstance(column_type, Converted):
            return None
        if column_type not in self._converters:
            self._converters[column_type] = column_type.converters(self._dialect.name, self._cipher)
        return self._converters[column_type]


def _tables_in(statement: Statement) -> set[str]:
    found = (getattr(each, "table", each) for each in visitors.iterate(statement))
    return {each.name for each in found if isinstance(each, sa.Table)}
