"""Export and retention on the large organization, while live sessions go on beside them."""

import asyncio
import time

from benchmarks.bench import NO_BUDGET, memory_of
from benchmarks.queries import FULL
from benchmarks.report import megabytes, ms, p95
from nightdesk.scripted import play
from tests.support.processes import PROGRAM
from tests.support.scenes import create_agent, publish, settled

ROWS_PER_SESSION = 5
"""Itself, its briefing, two turns and its event."""
FORGET_SOON = {"NIGHTDESK_SESSION_RETENTION_DAYS": "0.02", "NIGHTDESK_EVENT_RETENTION_DAYS": "0.02"}


async def beside_sessions(site, event_type, process, is_done):
    """Describes the process's memory, and the time of live sessions, until the work is done."""
    memory, times = [], []
    while not times or not await is_done():
        memory.append(memory_of(process))
        began = time.perf_counter()
        await settled(site.api, await publish(site.api, event_type), "id")
        times.append(time.perf_counter() - began)
        await asyncio.sleep(0.2)
    early, late = max(memory[: len(memory) // 4 + 1]), max(memory)
    return (
        f"{megabytes(early)} by a quarter of the way, {megabytes(late)} at most; "
        f"live sessions' p95 {ms(p95(times))}"
    )


async def live_agent(bench, event_type):
    site, seeded = await bench.seeded(FULL)
    await create_agent(site.api, eventTypes=[event_type], **NO_BUDGET)
    site.model.script = play()
    return site, seeded


async def export(bench):
    site, _ = await live_agent(bench, "custom.export")
    wanted, lines = bench.sized(1_000_000), 0
    env = {name: str(value) for name, value in site.install.env.items() if value is not None}
    process = await asyncio.create_subprocess_exec(
        PROGRAM, "export", env=env, stdout=asyncio.subprocess.PIPE, limit=2**20
    )

    async def read():
        nonlocal lines
        while lines < wanted:
            chunk = await process.stdout.read(2**20)
            assert chunk, "the export ended early"
            lines += chunk.count(b"\n")

    async def is_done():
        return reading.done()

    try:
        await process.stdout.readline()
        began, reading = time.perf_counter(), asyncio.create_task(read())
        figure = await beside_sessions(site, "custom.export", process, is_done)
        await reading
    finally:
        process.kill()
        await process.communicate()
    figure = f"{time.perf_counter() - began:.0f} s; {figure}"
    bench.note(f"Export of {wanted:,} rows", "flat memory, and sessions go on", figure)


async def retention(bench):
    site, seeded = await live_agent(bench, "custom.retention")
    await site.server.terminate()
    site.server.env |= FORGET_SOON
    await site.server.start()
    await settled(site.api, await publish(site.api, "custom.retention"), "id")

    async def is_done():  # Events go last, the oldest first.
        oldest = await site.api.query("{ events(last: 1) { nodes { createdAt } } }")
        return oldest["events"]["nodes"][0]["createdAt"] > seeded.now.isoformat()

    began = time.perf_counter()
    figure = await beside_sessions(site, "custom.retention", site.server, is_done)
    figure = f"{time.perf_counter() - began:.0f} s; {figure}"
    work = f"Retention of {len(seeded.sessions) * ROWS_PER_SESSION:,} rows"
    bench.note(work, "flat memory, and sessions go on", figure)
