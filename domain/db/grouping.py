"""Lets concurrent callers share one trip to the database."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterable, Sequence
from contextvars import Context
from typing import Generic, TypeVar

from domain.errors import Unavailable

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
R = TypeVar("R")

_LARGEST_GROUP = 100


def by_organization(pairs: Iterable[Sequence[str]]) -> dict[str, list[str]]:
    """The ids of records, for one transaction in each organization."""
    grouped = defaultdict(list)
    for organization_id, record_id in pairs:
        grouped[organization_id].append(record_id)
    return grouped


class Grouped(Generic[K, T, R]):
    """Items that arrive while their key's group is running form its next group.

    Nobody waits for a group to fill, so a lone caller loses nothing. If a group fails, its
    members are run again one by one, and only the one at fault fails.
    """

    def __init__(self, run: Callable[[K, list[T]], Awaitable[Sequence[R | Exception]]]) -> None:
        self._run = run
        self._waiting: dict[K, list[tuple[T, asyncio.Future[R]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def submit(self, key: K, item: T) -> asyncio.Future[R]:
        answer: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        if key not in self._waiting:
            self._waiting[key] = []
            # A group works for all its members, so it takes on nothing of the first one's.
            task = asyncio.create_task(self._drain(key), context=Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._waiting[key].append((item, answer))
        return answer

    async def close(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _drain(self, key: K) -> None:
        waiting = self._waiting[key]
        try:
            while group := waiting[:_LARGEST_GROUP]:
                del waiting[:_LARGEST_GROUP]
                await self._answer(key, group)
        finally:
            del self._waiting[key]

    async def _answer(self, key: K, group: list[tuple[T, asyncio.Future[R]]]) -> None:
        try:
            results = await self._run(key, [item for item, _ in group])
        except Exception as error:
            # After a lost connection the commit may have happened, so nothing is run again.
            if len(group) > 1 and not isinstance(error, Unavailable):
                for member in group:
                    await self._answer(key, [member])
                return
            results = [error] * len(group)
        for (_, answer), result in zip(group, results, strict=True):
            if answer.done():
                continue
            if isinstance(result, Exception):
                answer.set_exception(result)
            else:
                answer.set_result(result)
