"""Work on a fresh install: publishing, latency, fan-out, many sessions at once, and a backlog."""

import asyncio
import time
from contextlib import AsyncExitStack
from datetime import datetime
from secrets import token_hex
from statistics import median

from benchmarks.bench import (
    NO_BUDGET,
    PATIENCE,
    cpu_seconds,
    drained,
    in_parallel,
    memory_of,
    timed,
)
from benchmarks.bulk import loading
from benchmarks.report import megabytes, ms, p95
from domain.db.ids import new_id
from domain.rentals.records import Property
from nightdesk.scripted import call, play, say
from tests.support.scenes import create, create_agent, fetch, publish
from tests.support.waiting import eventually

PUBLISH = "mutation($input: PublishEventsInput!) { publishEvents(input: $input) { id } }"
APPROVE = "mutation($id: ID!) { approveAction(input: {actionId: $id}) { id } }"
INBOX = """subscription { pendingActions(kinds: [SYNCED, PROPOSED]) {
    kind action { id toolName arguments agent { name } }
} }"""
WHILE_WAITING = (
    "{ sessions(filter: {statuses: [RUNNING]}) { totalCount nodes { id status } } }",
    "{ events { nodes { id type status } } }",
    "{ agents { nodes { name status health { ok waitingEvents } } } }",
    "{ properties { nodes { id name } } }",
)


async def properties(site, size):
    await create(site.api, "Property", name="Seaview")
    ids = [new_id(Property.prefix) for _ in range(size)]
    async with loading(site.database_url) as loader:
        await loader.copy(await loader.newest(Property), ({"id": each} for each in ids))
    return ids


def busy_agent(api, **input):
    return create_agent(api, batchBy="PROPERTY", **NO_BUDGET | input)


def events_at(bench, homes):
    return [
        {"type": "custom.ping", "propertyId": each, "payload": {"reading": bench.chance.random()}}
        for each in homes
    ]


async def publish_all(api, events, per_request, clients):
    batches = (events[first : first + per_request] for first in range(0, len(events), per_request))
    await in_parallel(clients, (api.query(PUBLISH, input={"events": each}) for each in batches))


def propose(department, home):
    return call("createTask", name=token_hex(), departmentId=department, propertyId=home)


async def publishing(bench):
    """To a paused agent with 200 lanes, so that the events are routed and no session runs."""
    async with bench.site() as site:
        await busy_agent(site.api, status="PAUSED")
        homes = await properties(site, 200)
        for work, goal, total, per_request, clients in (
            ("in batches of 100 from 4 clients", "10,000", 40_000, 100, 4),
            ("one at a time from 32 clients", "1,000", 5_000, 1, 32),
        ):
            events = events_at(bench, bench.chance.choices(homes, k=bench.sized(total)))
            await publish_all(site.api, events[: 5 * per_request], per_request, clients)
            before = cpu_seconds(site.server)
            seconds = await timed(publish_all(site.api, events, per_request, clients))
            cpu = (cpu_seconds(site.server) - before) / len(events)
            figure = f"{len(events) / seconds:,.0f} a second ({cpu * 10**6:.0f} µs of CPU each)"
            bench.note(f"`publishEvents`, {work}", f"{goal} events a second", figure)


async def latency(bench):
    async with bench.site(redis=True) as site:
        await busy_agent(site.api, batchWindowSeconds=0.05)
        calls, delays = asyncio.Queue(), []

        def script(request):
            calls.put_nowait(time.time())
            return say("Done.")

        site.model.script = script
        for _ in range(max(10, bench.sized(50))):
            await asyncio.sleep(bench.chance.uniform(0.02, 0.1))
            event_id = await publish(site.api)
            called_at = await asyncio.wait_for(calls.get(), PATIENCE)
            due_at = (await fetch(site.api, "event", event_id, "dueAt"))["dueAt"]
            delays.append(called_at - datetime.fromisoformat(due_at).timestamp())
        work = "Window's end to the first model call, idle (PostgreSQL with Redis)"
        bench.note(work, "p95 under 50 ms", ms(p95(delays)))


async def fan_out(bench):
    """From the model's reply, so the time includes storing the proposal."""
    async with bench.site() as site, AsyncExitStack() as sockets:
        api, size, replied, streams = site.api, bench.sized(1000), [], []
        await busy_agent(api, ask=["createTask"])
        department = await create(api, "Department", name="Maintenance")
        home = await create(api, "Property", name="Seaview")

        def script(request):
            replied.append(time.perf_counter())
            return propose(department, home)

        async def subscribe():
            streams.append(stream := await sockets.enter_async_context(api.subscribe(INBOX)))
            await stream.until("SYNCED", PATIENCE)

        site.model.script = play(script)
        await subscribe()
        before = memory_of(site.server)
        await in_parallel(20, (subscribe() for _ in range(size - 1)))
        delays = []
        for _ in range(10):
            await publish(api)
            for stream in streams:
                await stream.next(PATIENCE)
            delays.append(time.perf_counter() - replied[-1])
            await drained(api)
        each = (memory_of(site.server) - before) / size
        work = f"One proposal to {size:,} subscribers"
        figure = f"{ms(median(delays))} (slowest of 10: {ms(max(delays))})"
        bench.note(work, "the last has it within 100 ms", figure)
        bench.note(f"{work}: memory", "under 100 kB a socket", f"{each / 1000:.0f} kB")


async def waiting_on_the_model(bench):
    async with bench.site() as site:
        size, never = bench.sized(5000), asyncio.Event()
        await busy_agent(site.api, maxConcurrentSessions=10_000, auto=["listTasks", "createTask"])
        site.model.script, before = lambda _: never.wait(), site.model.request_count
        await publish_all(site.api, events_at(bench, await properties(site, size)), 1000, 1)
        await eventually(lambda: site.model.request_count - before >= size, PATIENCE)
        times, end = [], time.monotonic() + 8  # Long enough to see the leases renewed.
        while time.monotonic() < end:
            times += [await timed(site.api.query(each)) for each in WHILE_WAITING]
        work = f"{size:,} sessions waiting on the model"
        bench.note(f"{work}: memory", "under 1 GB", megabytes(memory_of(site.server)))
        bench.note(f"{work}: the API meanwhile", "p95 under 50 ms", ms(p95(times)))


async def backlog(bench):
    async with bench.site() as site:
        agent, total, stamps = await busy_agent(site.api, status="PAUSED"), bench.sized(100_000), []
        homes = await properties(site, bench.sized(500))
        await publish_all(site.api, events_at(bench, homes * (total // len(homes))), 1000, 2)

        def script(request):
            stamps.extend([time.perf_counter()] * len(request.events))
            return say("Done.")

        site.model.script = script
        await site.api.mutate("updateAgent", agentId=agent, status="ACTIVE")
        await drained(site.api)
        del stamps[: len(stamps) // 20]  # The first sessions all start at once.
        third = len(stamps) // 3
        first, last = (third / (part[-1] - part[0]) for part in (stamps[:third], stamps[-third:]))
        figure = f"{first:,.0f} a second in the first third, {last:,.0f} in the last"
        bench.note(f"Draining a backlog of {total:,} events", "no slower at the end", figure)


async def cost_of_a_session(bench):
    """One event, a read on Auto, a proposal, a summary and an approval, 32 at a time."""
    if not (postgres := bench.postgres):
        return
    async with bench.site(redis=True) as site, site.api.subscribe(INBOX) as inbox:
        api, size = site.api, bench.sized(1000)
        await busy_agent(api, auto=["getProperty"], ask=["createTask"], maxConcurrentSessions=100)
        department, homes = (
            await create(api, "Department", name="Care"),
            await properties(site, size),
        )
        site.model.script = play(
            lambda request: call("getProperty", propertyId=request.events[0]["propertyId"]),
            lambda request: propose(department, request.events[0]["propertyId"]),
        )
        await inbox.until("SYNCED")

        async def one(event):
            await api.query(PUBLISH, input={"events": [event]})
            await api.query(APPROVE, id=(await inbox.next(PATIENCE))["action"]["id"])

        def meters():
            sizes = (
                "SELECT pg_current_wal_insert_lsn() - '0/0', pg_database_size(current_database())"
            )
            stored = map(int, postgres.sql(sizes, site.database).split("|"))
            return [*map(cpu_seconds, (postgres, site.server, site.worker)), *stored]

        before = meters()
        seconds = await timed(in_parallel(32, map(one, events_at(bench, homes))))
        await drained(api)
        *cpu, wal, disk = ((now - then) / size for now, then in zip(meters(), before, strict=True))
        figures = {
            "Sessions a second": f"{size / seconds:,.0f}",
            **dict(zip(("Database CPU", "API CPU", "Worker CPU"), map(ms, cpu), strict=True)),
            "Write-ahead log": f"{wal / 1000:.1f} kB",
            "Tables and indexes": f"{disk / 1000:.1f} kB",
        }
        for work, figure in figures.items():
            bench.note(work, "", figure, "The cost of one approved session, with Redis")
