"""Serves a listing as a Relay connection. Rows and the count are each read only if asked for."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from domain.db import Record
from domain.operations.filters import Condition
from domain.operations.listing import Listing, Order, Page, Window, cursor_of, order_of, page_size
from resolvers.context import Context
from resolvers.records import Resolver


class Edge(NamedTuple):
    node: Record
    cursor: str


class PageInfo(NamedTuple):
    has_next_page: bool
    has_previous_page: bool
    start_cursor: str | None
    end_cursor: str | None


class Connection:
    def __init__(
        self, listing: Listing[Any], conditions: Sequence[Condition], window: Window, order: Order
    ) -> None:
        self._listing = listing
        self._conditions = conditions
        self._window = window
        self._order = order
        self._page: asyncio.Future[Page[Record]] | None = None

    def read(self, context: Context) -> "asyncio.Future[Page[Record]]":
        if self._page is None:
            page = self._listing.page(context.work, self._conditions, self._window, self._order)
            self._page = asyncio.ensure_future(page)
        return self._page

    async def nodes(self, context: Context) -> Sequence[Record]:
        return (await self.read(context)).nodes

    async def edges(self, context: Context) -> list[Edge]:
        return [Edge(node, cursor_of(node, self._order)) for node in await self.nodes(context)]

    async def page_info(self, context: Context) -> PageInfo:
        page = await self.read(context)
        first, last = (
            cursor_of(page.nodes[end], self._order) if page.nodes else None for end in (0, -1)
        )
        return PageInfo(page.has_next_page, page.has_previous_page, first, last)

    async def total_count(self, context: Context) -> int:
        return await self._listing.count(context.work, self._conditions)


def connecting(listing: Listing[Any], within: Callable[[Any], Condition] | None = None) -> Resolver:
    """`within` narrows the list to what belongs to the parent."""

    async def resolve(
        parent: Any, context: Context, filter: object = None, **paging: Any
    ) -> Connection:
        context.actor.require(*listing.kind.viewed_with)
        window = Window(**paging)
        asked = listing.filter.parse(filter or {})
        page_size(listing.kind, window, order_of(asked))
        narrowed = [within(parent)] if within else []
        conditions = await listing.conditions(context.work, asked, *narrowed)
        return Connection(listing, conditions, window, order_of(asked))

    return resolve
