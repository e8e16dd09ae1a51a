"""The hints that Redis carries to subscribers."""

import asyncio

from broadcaster import Broadcast

from tests.support.relay import Relay
from tests.support.waiting import eventually
from workers import broadcast


async def test_hints_come_again_after_a_connection_goes_silent(redis, monkeypatch):
    monkeypatch.setattr(broadcast, "_QUIET_SECONDS", 0.1)
    async with Relay(redis.port) as relay:
        backend = broadcast.ReconnectingRedis(relay.url.replace("http", "redis"))
        async with Broadcast(backend=backend) as hints, hints.subscribe("feed") as subscriber:
            heard = asyncio.create_task(subscriber.get())
            relay.lose_reply(b"lost", hang=True)
            with redis.connect() as direct:

                def repeat(hint, until):
                    return eventually(lambda: direct.publish("feed", hint) and until())

                await repeat("lost", relay.reply_lost.is_set)
                await repeat("later", heard.done)
    assert heard.result().message == "later"
