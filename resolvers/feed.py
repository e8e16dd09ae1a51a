"""Tails each organization's feed once for all of this process's subscribers.

A subscriber is only a cursor. One that keeps up shares the tail's pages, and one that falls behind
reads its own from the database, so a slow reader costs no memory and delays nobody.
"""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from domain import feed, limits
from domain.access.actor import Actor
from domain.access.authentication import holders, lost_access
from domain.actions.records import Action
from domain.db import Transaction
from domain.desk import Desk
from domain.errors import CursorExpired, DomainError, LimitExceeded, Unavailable
from domain.feed import Cursor, Entry
from domain.sessions.records import Session

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_FRESH_SECONDS = 1.0
_RECENT_PAGES = 200


@dataclass(eq=False)
class Page:
    """Some entries, with the records that they name as those were when it was read."""

    db: Transaction
    read_at: datetime
    start: Cursor
    entries: list[tuple[Cursor, Entry]] = field(default_factory=list)
    results: dict[object, asyncio.Future[Any]] = field(default_factory=dict)
    born: float = field(default_factory=time.monotonic)

    @property
    def end(self) -> Cursor:
        return self.entries[-1][0] if self.entries else self.start


@dataclass(eq=False)
class Subscriber:
    actor: Actor
    secret: str
    ended: DomainError | None = None

    def require_access(self) -> None:
        if self.ended:
            raise self.ended


class Tail:
    def __init__(self, desk: Desk, organization_id: str) -> None:
        self.subscribers: set[Subscriber] = set()
        self.poked = asyncio.Event()
        self._desk = desk
        self._organization_id = organization_id
        self._cursor: Cursor | None = None
        self._recent: deque[Page] = deque(maxlen=_RECENT_PAGES)
        self._moved = asyncio.Event()
        self.task = asyncio.create_task(self._follow())

    def blank_page(self, start: Cursor) -> Page:
        return Page(
            self._desk.database.reader(self._organization_id), self._desk.clock.now(), start
        )

    async def read_page(self, after: Cursor) -> Page:
        page = self.blank_page(after)
        page.entries = await feed.read(page.db, after)
        entries = [entry for _, entry in page.entries]
        await page.db.preload(
            Action, (each.subject_id for each in entries if each.kind in feed.ABOUT_ACTIONS)
        )
        await page.db.preload(Session, (each.session_id for each in entries if each.session_id))
        return page

    async def read_missed(self, after: Cursor) -> Page:
        """For a cursor that is known to be behind."""
        page = await self.read_page(after)
        if not page.entries:
            raise CursorExpired("What follows the cursor is gone. Subscribe again without it.")
        return page

    async def pages(self, subscriber: Subscriber, cursor: Cursor) -> AsyncIterator[Page]:
        """Goes on for ever, waiting for more whenever it has caught up."""
        while True:
            subscriber.require_access()
            if self._cursor is None or cursor >= self._cursor:
                await self._moved.wait()
                continue
            page = self._shared_page(cursor) or await self.read_missed(cursor)
            yield page
            cursor = page.end

    def stir(self) -> None:
        moved, self._moved = self._moved, asyncio.Event()
        moved.set()

    def _shared_page(self, cursor: Cursor) -> Page | None:
        self._drop_old_pages()
        return next((page for page in reversed(self._recent) if page.start == cursor), None)

    def _drop_old_pages(self) -> None:
        while self._recent and self._recent[0].born < time.monotonic() - _FRESH_SECONDS:
            self._recent.popleft()

    async def _follow(self) -> None:
        while True:
            self.poked.clear()
            try:
                await self._advance()
            except CursorExpired:
                self._cursor = None
            except Unavailable:
                logger.debug("The feed cannot be read")
            except Exception:
                logger.exception("Reading the feed failed")
            await self.poked.wait()

    async def _advance(self) -> None:
        self._drop_old_pages()
        if self._cursor is None:
            self._cursor = await feed.head(self._desk.database.reader(self._organization_id))
            self.stir()
        elif (page := await self.read_page(self._cursor)).entries:
            self._recent.append(page)
            self._cursor = page.end
            self.stir()
            if page.end.position - page.start.position == feed.PAGE_COMMITS:
                self.poked.set()


class FeedHub:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._tails: dict[str, Tail] = {}
        self._open: Counter[str | None] = Counter()

    def poke(self, organization_id: str) -> None:
        if tail := self._tails.get(organization_id):
            tail.poked.set()

    @contextmanager
    def join(self, subscriber: Subscriber) -> Iterator[Tail]:
        organization_id, key = subscriber.actor.organization_id, subscriber.actor.credential_id
        if self._open[key] >= limits.SUBSCRIPTIONS_PER_KEY:
            most = limits.SUBSCRIPTIONS_PER_KEY
            raise LimitExceeded(f"A key holds {most:,} open subscriptions at most.")
        self._open[key] += 1
        if organization_id not in self._tails:
            self._tails[organization_id] = Tail(self._desk, organization_id)
        tail = self._tails[organization_id]
        tail.subscribers.add(subscriber)
        try:
            yield tail
        finally:
            self._open[key] -= 1
            if not self._open[key]:
                del self._open[key]
            tail.subscribers.remove(subscriber)
            if not tail.subscribers:
                self._tails.pop(organization_id).task.cancel()

    async def watch(self) -> None:
        """Covers for lost signals, and ends the subscriptions of anyone who has lost access."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            for tail in self._tails.values():
                tail.poked.set()
            try:
                await self._check_access()
            except Unavailable:
                logger.debug("Subscribers' keys cannot be checked")
            except Exception:
                logger.exception("Checking subscribers' keys failed")

    async def _check_access(self) -> None:
        subscribers = [each for tail in self._tails.values() for each in tail.subscribers]
        if not subscribers:
            return
        actors = await holders(self._desk, {each.secret for each in subscribers})
        for subscriber in subscribers:
            if loss := lost_access(subscriber.actor, actors.get(subscriber.secret)):
                subscriber.ended = loss
                if tail := self._tails.get(subscriber.actor.organization_id):
                    tail.stir()
