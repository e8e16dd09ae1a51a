import asyncio
from dataclasses import replace

from workers.connectors.driving import Pace

QUICK = Pace(patience=20, first_pause=0.01, event_poll=0.02, longest_reconnect=0.05)
IMPATIENT = replace(QUICK, patience=1.5)


async def next_update(updates, wanted=lambda update: update.events):
    async with asyncio.timeout(20):
        while not wanted(update := await anext(updates)):
            pass
        return update


def summary(update):
    return [(event.device_id, event.type, event.details) for event in update.events]
