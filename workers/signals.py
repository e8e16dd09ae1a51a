"""Hints that follow a commit: Dramatiq wakes workers, and broadcaster wakes subscribers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime
from typing import Any, Generic, Self, TypeVar

import dramatiq
from broadcaster import Broadcast
from dramatiq.brokers.stub import StubBroker

from domain.desk import Wake

logger = logging.getLogger(__name__)

T = TypeVar("T")

_FEED_CHANNEL = "nightdesk.feed"
_REDIS_TIMEOUT_SECONDS = 2
# The Redis broker polls, backing off up to this long. The one in memory wakes at once.
_REDIS_POLL_MS, _MEMORY_POLL_MS = 30, 100


class _Coalescer(Generic[T]):
    """Hints that arrive while one is being sent go out together, once each."""

    def __init__(self, send: Callable[[set[T]], Awaitable[object]]) -> None:
        self._send = send
        self._waiting: set[T] = set()
        self._task: asyncio.Task[None] | None = None
        self._is_failing = False

    def add(self, hint: T) -> None:
        self._waiting.add(hint)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())

    async def close(self) -> None:
        if self._task:
            await self._task

    async def _drain(self) -> None:
        while self._waiting:
            hints, self._waiting = self._waiting, set()
            try:
                await self._send(hints)
                self._is_failing = False
            except Exception as error:
                if not self._is_failing:
                    logger.warning(
                        "Redis cannot be reached, so work is found by polling: %s", error
                    )
                self._is_failing = True


class Messenger:
    def __init__(self, redis_url: str | None) -> None:
        self._uses_redis = redis_url is not None
        self._broker, self._broadcast = _transports(redis_url)
        self._wake_agents = dramatiq.actor(
            actor_name="wake_agents", queue_name="nightdesk", broker=self._broker
        )(self._deliver)
        self._wakes = _Coalescer(self._send_wakes)
        self._growth = _Coalescer(self._send_growth)
        self._on_wakes: Callable[[list[Wake]], object] | None = None
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._stack.enter_async_context(self._broadcast)
        self._stack.callback(self._broker.close)
        self._stack.push_async_callback(self._wakes.close)
        self._stack.push_async_callback(self._growth.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def wake(self, wake: Wake) -> None:
        self._wakes.add(wake)

    def feed_grew(self, organization_id: str) -> None:
        self._growth.add(organization_id)

    async def listen(self, on_growth: Callable[[str], None]) -> None:
        """Calls back with each organization whose feed grows, in any process."""
        async with self._broadcast.subscribe(_FEED_CHANNEL) as subscriber:
            while True:
                for organization_id in (await subscriber.get()).message.split():
                    on_growth(organization_id)

    @asynccontextmanager
    async def consuming(self, on_wakes: Callable[[list[Wake]], None]) -> AsyncIterator[None]:
        """Runs a Dramatiq worker. Its actor hands over to this loop, so it needs one thread."""
        loop = asyncio.get_running_loop()
        self._on_wakes = lambda wakes: loop.call_soon_threadsafe(on_wakes, wakes)
        poll = _REDIS_POLL_MS if self._uses_redis else _MEMORY_POLL_MS
        worker = dramatiq.Worker(self._broker, worker_threads=1, worker_timeout=poll)
        await asyncio.to_thread(worker.start)
        try:
            yield
        finally:
            try:
                await asyncio.to_thread(worker.stop, _REDIS_TIMEOUT_SECONDS * 1000)
            except Exception as error:  # Dramatiq lets redis-py's errors through as it requeues.
                logger.warning("Unread hints could not be handed back to Redis: %s", error)
            self._on_wakes = None

    def _deliver(self, wakes: list[list[Any]]) -> None:
        if self._on_wakes:
            self._on_wakes(
                [Wake(org, agent, datetime.fromtimestamp(due, UTC)) for org, agent, due in wakes]
            )

    async def _send_wakes(self, wakes: set[Wake]) -> None:
        # The earliest is enough: a worker that looks at an agent also learns when to look next.
        earliest = {each[:2]: each.due_at.timestamp() for each in sorted(wakes, reverse=True)}
        message = [[*agent, due] for agent, due in earliest.items()]
        if self._uses_redis:
            await asyncio.to_thread(self._wake_agents.send, message)
        elif self._on_wakes:
            self._wake_agents.send(message)

    async def _send_growth(self, organization_ids: set[str]) -> None:
        await self._broadcast.publish(_FEED_CHANNEL, " ".join(organization_ids))


def _transports(redis_url: str | None) -> tuple[dramatiq.Broker, Broadcast]:
    """With no middleware there are no retries: the sweeper finds whatever a lost message left."""
    if redis_url is None:
        return StubBroker(middleware=[]), Broadcast("memory://")
    import redis
    from dramatiq.brokers.redis import RedisBroker

    from workers.broadcast import ReconnectingRedis

    timeout = _REDIS_TIMEOUT_SECONDS
    client = redis.Redis.from_url(redis_url, socket_timeout=timeout, socket_connect_timeout=timeout)
    broker = RedisBroker(client=client, middleware=[])  # type: ignore[no-untyped-call]
    return broker, Broadcast(backend=ReconnectingRedis(redis_url))
