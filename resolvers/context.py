"""What a resolver knows: who asks, and how to read without a query for each row."""

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from strawberry.dataloader import DataLoader

from domain import limits
from domain.cache import memoized
from domain.db import Record
from domain.desk import Desk, Work
from domain.errors import LimitExceeded
from domain.operations.receipts import Keyed

if TYPE_CHECKING:
    from resolvers.feed import FeedHub

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
R = TypeVar("R", bound=Record)
Batch = Callable[[Work, list[K]], Awaitable[Sequence[V]]]


@dataclass
class Caller:
    """One HTTP request or one socket, before it is authenticated."""

    desk: Desk
    hub: "FeedHub"
    secret: str | None
    headers: Mapping[str, str]
    idempotency_key: str | None
    connection_params: Mapping[str, Any] | None = None
    """Strawberry puts a socket's `connection_init` payload here."""


class Context:
    """Lasts for one query, mutation or subscription message, so nothing in it goes stale."""

    def __init__(self, caller: Caller, work: Work) -> None:
        self.caller = caller
        self.work = work
        self.actor = work.actor
        self.keyed: Keyed | None = None
        self._loaders: dict[Batch[Any, Any], DataLoader[Any, Any]] = {}
        self._listed = 0

    def count_listed(self, records: Sequence[R]) -> Sequence[R]:
        """A query's cost only guesses at the length of a list that is not paged."""
        self._listed += len(records)
        if self._listed > limits.LISTED_RECORDS:
            most = f"{limits.LISTED_RECORDS:,} records in nested lists"
            raise LimitExceeded(f"An answer holds {most} at most.", "query")
        return records

    def forget(self) -> None:
        """Call after a change, so that later fields read what is there now."""
        self.work = self.caller.desk.read(self.actor)
        self._loaders = {}

    def load(self, batch: Batch[K, V], key: K) -> Awaitable[V]:
        """Fields that ask at the same moment share one call of `batch`, which keeps their order."""
        if batch not in self._loaders:
            work = self.work
            self._loaders[batch] = DataLoader(lambda keys: batch(work, keys))
        return self._loaders[batch].load(key)

    def record(self, kind: type[R], record_id: str | None) -> R | Awaitable[R | None] | None:
        """A row by id, with no check of permissions. One that was read before needs no waiting."""
        if record_id is None:
            return None
        return self.work.db.already_read(kind, record_id) or self.fetch(kind, record_id)

    def fetch(self, kind: type[R], record_id: str) -> Awaitable[R | None]:
        return self.load(_by_id(kind), record_id)

    async def get(self, kind: type[R], record_id: str) -> R:
        return await self.fetch(kind, record_id) or await self.work.db.get(kind, record_id)

    async def get_all(self, kind: type[R], ids: Sequence[str]) -> list[R]:
        """Those that still exist, in order."""
        return await self.load(_by_ids(kind), tuple(ids))


@memoized
def _by_id(kind: type[R]) -> Batch[str, R | None]:
    async def batch(work: Work, ids: list[str]) -> list[R | None]:
        await work.db.preload(kind, ids)
        return [work.db.already_read(kind, each) for each in ids]

    return batch


@memoized
def _by_ids(kind: type[R]) -> Batch[tuple[str, ...], list[R]]:
    async def batch(work: Work, lists: list[tuple[str, ...]]) -> list[list[R]]:
        await work.db.preload(kind, (each for ids in lists for each in ids))
        return [await work.db.get_all(kind, ids) for ids in lists]

    return batch
