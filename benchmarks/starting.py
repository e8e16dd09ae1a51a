"""How long the program takes to start, and what it uses while nothing happens."""

import asyncio
from statistics import median

from benchmarks.bench import cpu_seconds, timed

IDLE_SECONDS = 10


async def starting(bench):
    async with bench.site() as site:
        helping = [await timed(site.install.run("--help")) for _ in range(5)]
        bench.note("`nightdesk --help`", "0.3 s", f"{median(helping):.2f} s")
        before = cpu_seconds(site.server)
        await asyncio.sleep(IDLE_SECONDS)
        share = (cpu_seconds(site.server) - before) / IDLE_SECONDS
        serving = []
        for _ in range(3):
            await site.server.kill()
            serving.append(await timed(site.server.start()))
        bench.note("`serve` until healthy", "3 s", f"{median(serving):.1f} s")
        bench.note("`serve`, idle", "under 2% of a core", f"{share:.1%}")
