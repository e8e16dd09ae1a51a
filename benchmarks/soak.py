"""Memory and connections over a long, steady load: python -m benchmarks.soak

It runs the production shape with the load and the checker of `make chaos`, and no faults.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from statistics import median

import psutil

from tests.chaos.stage import Shape, Stage

SAMPLES = 120
MEMORY_GROWTH = 1.05
MORE_SOCKETS = 5


def sample(cluster):
    figures = {}
    for each in cluster.processes:
        process, name = psutil.Process(each.pid), each.log_file.stem
        figures[f"{name} MB"] = process.memory_info().rss / 2**20
        figures[f"{name} sockets"] = len(process.net_connections("tcp"))
    clients = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
    figures["PostgreSQL connections"] = int(cluster.postgres.sql(clients))
    with cluster.redis.connect() as redis:
        figures["Redis connections"] = redis.info("clients")["connected_clients"] - 1
        figures["Redis keys"] = redis.dbsize()
    return figures


def has_grown(name, early, late):
    return late > (early * MEMORY_GROWTH if name.endswith("MB") else early + MORE_SOCKETS)


async def soak(folder, seconds, per_second):
    shape = Shape(workers=2, lease_seconds=30, model_timeout_seconds=300)
    samples = []
    async with Stage(1, shape).running(folder) as stage:
        end = time.monotonic() + seconds
        load = stage.tasks.create_task(
            stage.traffic.publish_until(lambda: time.monotonic() > end, lambda: per_second)
        )
        while not load.done():
            samples.append(await asyncio.to_thread(sample, stage.cluster))
            await asyncio.wait([load], timeout=seconds / SAMPLES)
        growth = report(samples)
        stored, problems = await stage.verdict()
    print(f"{len(stored.events):,} events and {len(stored.sessions):,} sessions in {seconds:g} s")
    return growth + problems


def report(samples):
    """Prints the samples, and gives what has grown."""
    print("The median of each quarter. The first is the warm-up, so the second is the baseline.")
    size, problems = len(samples) // 4, []
    for name in samples[0]:
        quarters = [median(each[name] for each in samples[n * size :][:size]) for n in range(4)]
        print(f"{name:24}", *(f"{each:7.1f}" for each in quarters))
        if has_grown(name, quarters[1], quarters[3]):
            problems.append(f"grew: {name}")
    return problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--events-per-second", type=float, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        problems = asyncio.run(soak(folder, options.minutes * 60, options.events_per_second))
    if problems:
        sys.exit("\n".join(["FAILED", *problems[:30]]))
    print("PASSED: memory and connections are flat, and nothing was lost, doubled or stuck")


if __name__ == "__main__":
    main()
