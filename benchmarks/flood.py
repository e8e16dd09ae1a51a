"""What one organization's flood costs another: python -m benchmarks.flood

A quiet organization times its way from event to proposal, alone and then while a neighbour
publishes 50,000 events as fast as it can and its agent works them off.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from secrets import token_hex
from statistics import median, quantiles

from nightdesk.scripted import ScriptedModel, call, play
from tests.chaos.stage import Shape, installation
from tests.support.client import Client
from tests.support.scenes import create, create_agent

INBOX = "subscription { pendingActions(kinds: [SYNCED, PROPOSED]) { kind } }"
WAITING = "{ events(filter: {statuses: [PENDING, PROCESSING]}, first: 1) { nodes { id } } }"
PER_REQUEST, PUBLISHERS, LANES = 1000, 2, 200
BASELINE_PROBES = 30
SECONDS_BETWEEN_PROBES = 0.1


def propose_a_task(request):
    return call("createTask", name=token_hex(), **request.events[0]["payload"])


async def furnish(api, properties):
    """Gives an event for each property."""
    limits = {"dailyTokenLimit": 10**12, "monthlyTokenLimit": 10**12}
    await create_agent(api, ask=["createTask"], batchBy="PROPERTY", **limits)
    department = await create(api, "Department", name="Maintenance")
    places = [await create(api, "Property", name=f"No. {n}") for n in range(properties)]
    return [
        {
            "type": "custom.ping",
            "propertyId": each,
            "payload": {"propertyId": each, "departmentId": department},
        }
        for each in places
    ]


async def flood(clients, events, total):
    requests = iter(range(total // PER_REQUEST))

    async def publish(api):
        for _ in requests:
            await api.mutate("publishEvents", "id", events=events * (PER_REQUEST // len(events)))

    await asyncio.gather(*(publish(clients[n % len(clients)]) for n in range(PUBLISHERS)))
    while (await clients[0].query(WAITING))["events"]["nodes"]:  # noqa: ASYNC110
        await asyncio.sleep(0.5)


async def measure(folder, shape, total):
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        model = await enter(ScriptedModel(play(propose_a_task), record=False))
        cluster = await enter(installation(folder, shape, model))
        loud = [await enter(Client(each.url, cluster.key)) for each in cluster.apis]
        neighbour = await cluster.init(name="Quiet Cabins", email="quiet@example.com")
        quiet = loud[0].with_key(neighbour["apiKey"])
        many, one = await furnish(loud[0], LANES), await furnish(quiet, 1)
        inbox = await enter(quiet.subscribe(INBOX))
        await inbox.until("SYNCED")

        async def probe():
            await asyncio.sleep(SECONDS_BETWEEN_PROBES)
            began = time.monotonic()
            await quiet.mutate("publishEvents", "id", events=one)
            await inbox.until("PROPOSED", timeout=120)
            return time.monotonic() - began

        alone = [await probe() for _ in range(BASELINE_PROBES)]
        began, flooded = time.monotonic(), []
        flooding = asyncio.create_task(flood(loud, many, total))
        while not flooding.done():
            flooded.append(await probe())
        await flooding
        print(f"{total:,} events were published and handled in {time.monotonic() - began:.0f} s")
        return alone, flooded


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=50_000)
    parser.add_argument("--embedded", action="store_true", help="one process on SQLite")
    options = parser.parse_args()
    shape = Shape(apis=1, workers=0) if options.embedded else Shape(workers=2)
    with tempfile.TemporaryDirectory() as folder:
        alone, flooded = asyncio.run(measure(folder, shape, options.events))
    for name, times in (("alone", alone), ("in the flood", flooded)):
        p95 = quantiles(times, n=20, method="inclusive")[-1]
        figures = f"median {median(times):.3f} s, 95% {p95:.3f} s, worst {max(times):.3f} s"
        print(f"Event to proposal {name}: {figures} ({len(times)} probes)")
    added = max(flooded) - median(alone)
    print(f"The flood added {added:.3f} s at worst")
    sys.exit(added >= 1)


if __name__ == "__main__":
    main()
