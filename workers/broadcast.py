"""A Redis backend for broadcaster that survives a lost connection. The one it ships does not."""

import asyncio
import logging
from typing import Any

import redis.asyncio as redis
from broadcaster import BroadcastBackend, Event

logger = logging.getLogger(__name__)

_RECONNECT_SECONDS = 1
_TIMEOUT_SECONDS = 2
_QUIET_SECONDS = 30


class ReconnectingRedis(BroadcastBackend):
    """Carries one channel. What is published while Redis is away is lost, and polling covers it."""

    def __init__(self, url: str) -> None:
        self._redis = redis.Redis.from_url(
            url,
            decode_responses=True,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
        )
        self._received: asyncio.Queue[Event] = asyncio.Queue()
        self._reader: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        """Connections open when they are first needed."""

    async def disconnect(self) -> None:
        await self._redis.aclose()

    async def subscribe(self, group: str) -> None:
        self._reader = asyncio.create_task(self._read(group))

    async def unsubscribe(self, group: str) -> None:
        # redis-py can swallow a cancellation that meets one of its own timeouts.
        while self._reader and self._reader.cancel():
            await asyncio.wait([self._reader], timeout=_TIMEOUT_SECONDS)

    async def publish(self, channel: str, message: Any) -> None:
        await self._redis.publish(channel, message)

    async def next_published(self) -> Event:
        return await self._received.get()

    async def _read(self, channel: str) -> None:
        while True:
            try:
                async with self._redis.pubsub() as subscription:
                    await subscription.subscribe(channel)
                    # A quiet connection may be dead, so it is replaced. redis-py's own health
                    # check sends a ping, but never misses the answer.
                    while message := await subscription.get_message(timeout=_QUIET_SECONDS):
                        if message["type"] == "message":
                            self._received.put_nowait(Event(channel, message["data"]))
            except (redis.RedisError, OSError) as error:
                logger.debug("Redis is away: %s", error)
                await asyncio.sleep(_RECONNECT_SECONDS)
