"""Time and memory of importing a CSV, by its size: python -m benchmarks.imports

Each size goes through `importReservations` on a fresh server, and then once more. Meanwhile
another client writes every 50 ms, which shows how long the import makes others wait.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import ExitStack
from datetime import date, timedelta
from statistics import median

import psutil

from tests.support.client import Client
from tests.support.processes import Install
from tests.support.servers import Postgres

HEADER = "Confirmation code,Status,Guest name,Contact,Start date,End date,Listing,Earnings"
SECONDS_BETWEEN_WRITES = 0.05


def export(rows, properties):
    def line(number):
        turn, home = divmod(number, properties)
        start = date(2000, 1, 1) + timedelta(days=2 * turn)
        dates = f"{start:%m/%d/%Y},{start + timedelta(days=2):%m/%d/%Y}"
        guest = f"Guest {number},+1 303-555-{number % 10_000:04}"
        return f'HM{number:08},Confirmed,{guest},{dates},Cabin {home},"$1,140.50"'

    return "\n".join([HEADER, *map(line, range(rows))])


async def measure(folder, database_url, rows, properties):
    async with Install(
        folder, model_url="http://127.0.0.1:9", database_url=database_url
    ) as install:
        key = (await install.init())["apiKey"]
        server = await install.serve()
        process = psutil.Process(server.pid)
        async with Client(server.url, key) as api:
            names = "\n".join(["Name", *(f"Cabin {each}" for each in range(properties))])
            await api.mutate("importProperties", content=names)
            content, idle = export(rows, properties), process.memory_info().rss
            for counted in ("created", "unchanged"):
                began, waits, peak, seen = time.monotonic(), [], idle, set()
                cpu_before = sum(process.cpu_times()[:2])
                importing = asyncio.create_task(
                    api.mutate("importReservations", f"{counted} problems", content=content)
                )
                while not importing.done():
                    sent = time.monotonic()
                    await api.mutate("publishEvents", events=[{"type": "custom.probe"}])
                    waits.append(time.monotonic() - sent)
                    peak = max(peak, process.memory_info().rss)
                    seen.add(str(await api.query("{ fileImports(first: 1) { nodes { done } } }")))
                    await asyncio.wait([importing], timeout=SECONDS_BETWEEN_WRITES)
                seconds, cpu = time.monotonic() - began, sum(process.cpu_times()[:2]) - cpu_before
                assert await importing == {counted: rows, "problems": []}
                print(
                    f"{rows:>7,} rows {counted:<9} {seconds:5.1f} s, {cpu:4.1f} s of CPU"
                    f"  +{(peak - idle) / 1e6:3.0f} MB"
                    f"  other writes: median {median(waits):.3f} s, worst {max(waits):.3f} s"
                    f"  {len(seen)} states of progress seen"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[12_500, 25_000, 50_000])
    parser.add_argument("--properties", type=int, default=100)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres()) if options.postgres else None
        for rows in options.rows:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            url = postgres and postgres.url(postgres.create_database())
            asyncio.run(measure(folder, url, rows, options.properties))


if __name__ == "__main__":
    main()
