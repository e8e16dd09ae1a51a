"""A filtered list of records, paged by key. It serves a GraphQL connection and a list tool."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar, get_type_hints

import pydantic
import sqlalchemy as sa
from pydantic.alias_generators import to_camel

from domain import limits
from domain.access.actor import Confinement
from domain.db import Record
from domain.db.ids import prefix_of
from domain.db.sql import among_few, planned_each_time
from domain.desk import Work
from domain.errors import InvalidInput, LimitExceeded
from domain.operations.definition import Operation, ToolKind, always, register
from domain.operations.filters import Condition, Conditions
from domain.operations.inputs import Count, Id, Input, Moment, about
from domain.operations.results import brief
from domain.search.matching import saying

R = TypeVar("R", bound=Record)
Where = Callable[[Work, Any], Conditions | Awaitable[list[Condition]]]
Order = Sequence[sa.ColumnElement[datetime]]

DEFAULT_PAGE_SIZE = 50
TOOL_PAGE_SIZE = 20

_MOMENTS = pydantic.TypeAdapter(list[Moment])


@dataclass(frozen=True)
class Window:
    """Relay's paging arguments."""

    first: int | None = None
    after: str | None = None
    last: int | None = None
    before: str | None = None


@dataclass(frozen=True)
class Page(Generic[R]):
    nodes: Sequence[R]
    has_next_page: bool
    has_previous_page: bool


@dataclass(frozen=True, eq=False)
class Listing(Generic[R]):
    name: str
    kind: type[R]
    description: str
    filter: type[Input]
    where: Where
    key: sa.Column[str]
    """Holds the ids. The conditions are about its table, where a record has one matching row."""

    @cached_property
    def _filtered(self) -> type[Record]:
        return next(each for each in Record.kinds.values() if each.table is self.key.table)

    async def conditions(self, work: Work, filter: Input, *within: Condition) -> list[Condition]:
        found = self.where(work, filter)
        conditions = [*(found if isinstance(found, Iterator) else await found), *within]
        if text := getattr(filter, "search", None):
            conditions.append(await saying(work, self._filtered, text, *conditions))
        return conditions

    async def page(
        self, work: Work, conditions: Sequence[Condition], window: Window, by: Order = ()
    ) -> Page[R]:
        """Newest first, or in rising order of the columns `by`."""
        kind, key, size = self.kind, self.key, page_size(self.kind, window, by)
        order = sa.asc if bool(by) == (window.last is None) else sa.desc
        # Ids are picked first, since an index may hold all that this takes.
        ids = self._filtered.select(key).where(*conditions)
        here = sa.tuple_(*by, key) if by else key
        if window.after:
            cursor = _position(kind, by, "after", window.after)
            ids = ids.where(here > cursor if by else here < cursor)
        if window.before:
            cursor = _position(kind, by, "before", window.before)
            ids = ids.where(here < cursor if by else here > cursor)
        ids = ids.order_by(*map(order, (*by, key))).limit(size + 1)
        query = kind.select().where(among_few(kind.id, ids)).order_by(*map(order, (*by, kind.id)))
        rows = await work.db.all(kind, planned_each_time(query))
        if window.last is None:
            return Page(rows[:size], len(rows) > size, window.after is not None)
        return Page(rows[:size][::-1], window.before is not None, len(rows) > size)

    async def count(self, work: Work, conditions: Sequence[Condition]) -> int:
        query = self._filtered.select(sa.func.count()).where(*conditions)
        return int(await work.db.value(planned_each_time(query)))

    def as_tool(
        self,
        name: str,
        permission: str,
        description: str,
        *,
        columns: Sequence[str] = (),
        legend: Callable[[Work], Awaitable[dict[str, Any]]] | None = None,
        item: Callable[[Work, R], Awaitable[dict[str, Any]]] | None = None,
        for_guest: Callable[[Confinement], Condition] | None = None,
    ) -> None:
        """Offers the list to agents. Without `for_guest`, a guest's session cannot use it."""

        async def run(work: Work, input: Any) -> dict[str, Any]:
            within = [for_guest(work.guest)] if work.guest and for_guest else []
            conditions = await self.conditions(work, input, *within)
            page = await self.page(
                work, conditions, Window(input.limit, input.after), order_of(input)
            )
            items = [await item(work, row) if item else brief(row, *columns) for row in page.nodes]
            result: dict[str, Any] = {"items": items}
            if page.has_next_page:
                last = cursor_of(page.nodes[-1], order_of(input))
                result["more"] = f'Cut short. For the rest, pass "after": "{last}".'
            return result | await legend(work) if legend else result

        derive: Callable[..., type[Input]] = pydantic.create_model
        arguments = derive(
            f"{name}Input",
            __base__=self.filter,
            limit=(Count, about("Rows to return.", TOOL_PAGE_SIZE, ge=1, le=100)),
            after=(Id | None, about("Continues a list that was cut short.", None)),
        )
        guest = always if for_guest else None
        register(
            Operation(
                name,
                ToolKind.QUERY,
                permission,
                description,
                arguments,
                dict,
                run,
                name,
                api=False,
                guest=guest,
            )
        )


LISTINGS: dict[str, Listing[Any]] = {}


def listing(kind: type[R], key: sa.Column[str] | None = None) -> Callable[[Where], Listing[R]]:
    """Defines a list by a function that gives the SQL conditions for a filter.

    It can leave out the filter's `search` field, which every list applies in the same way.
    """

    def decorate(where: Where) -> Listing[R]:
        name = to_camel(where.__name__)
        description = " ".join((inspect.getdoc(where) or "").split())
        _, filter_type, _ = get_type_hints(where).values()
        LISTINGS[name] = defined = Listing(
            name, kind, description, filter_type, where, kind.id if key is None else key
        )
        return defined

    return decorate


def order_of(filter: Input) -> Order:
    """A filter that can ask for another order than newest first has the property `order`."""
    return getattr(filter, "order", ())


def cursor_of(record: Record, by: Order) -> str:
    """It holds the row's place, since the row itself may move before the next page is read."""
    return "~".join([record.id, *(getattr(record, each.name).isoformat() for each in by)])


def _position(kind: type[Record], by: Order, name: str, cursor: str) -> Any:
    record_id, *moments = cursor.split("~")
    if prefix_of(record_id) == kind.prefix and len(moments) == len(by):
        with suppress(pydantic.ValidationError):
            return (*_MOMENTS.validate_python(moments), record_id) if by else record_id
    raise InvalidInput(f"{name} is not a cursor from this list.", name)


def page_size(kind: type[Record], window: Window, by: Order) -> int:
    """Checks the window, and gives the number of rows that it asks for."""
    if window.first is not None and window.last is not None:
        raise InvalidInput("Give first or last, not both.", "last")
    for name, cursor in (("after", window.after), ("before", window.before)):
        if cursor is not None:
            _position(kind, by, name, cursor)
    name, size = ("first", window.first) if window.last is None else ("last", window.last)
    if size is None:
        return DEFAULT_PAGE_SIZE
    if size < 0:
        raise InvalidInput(f"{name} cannot be negative.", name)
    if size > limits.PAGE_SIZE:
        raise LimitExceeded(f"A page holds {limits.PAGE_SIZE} rows at most.", name)
    return size
