"""Measures Nightdesk through the API of real processes, and prints Markdown: make bench"""

import argparse
import gc
import os
import platform
import resource
import secrets
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import psutil
import uvloop

from benchmarks import history, live, queries, starting, tokens, tools
from benchmarks.bench import Bench
from benchmarks.report import Report
from tests.support.servers import Postgres

DATABASES = {"postgres": "PostgreSQL", "sqlite": "SQLite"}
PARTS = {
    "publish": live.publishing,
    "latency": live.latency,
    "fanout": live.fan_out,
    "waiting": live.waiting_on_the_model,
    "backlog": live.backlog,
    "cost": live.cost_of_a_session,
    "start": starting.starting,
    "tokens": tokens.cache_share,
    "queries": queries.every_query,
    "tools": tools.every_tool,
    "export": history.export,
    "retention": history.retention,  # Last, since it removes the rows that the others read.
}


def parse_options():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--database", choices=DATABASES, help="default: both")
    parser.add_argument("--scale", type=float, default=1, help="share of the full size")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
    parser.add_argument("--all", action="store_true", help="list each query and tool")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")
    if options.scale <= 0:
        parser.error("--scale must be above 0")
    return options


async def run_parts(bench, names):
    """Gives the names of those that failed. A failure does not cost the others' figures."""
    failed = []
    async with bench:
        for name in names:
            began = time.monotonic()
            try:
                await PARTS[name](bench)
            except Exception:
                traceback.print_exc()
                failed.append(f"{name} on {bench.name}")
            print(f"{bench.name}: {name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return failed


def main():
    options, began = parse_options(), time.monotonic()
    most_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 20_000)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    gc.freeze()  # This process's own collections would be timed as the server's.
    gc.set_threshold(100_000)
    names = [name for name in PARTS if name in (options.parts or PARTS)]
    report, failed = Report(), []
    for database in [options.database] if options.database else DATABASES:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            postgres = stack.enter_context(Postgres(fsync=True)) if database == "postgres" else None
            bench = Bench(DATABASES[database], folder, postgres, options, report)
            failed += uvloop.run(run_parts(bench, names))
    print(
        f"Seed {options.seed}, scale {options.scale:g}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}, "
        f"in {(time.monotonic() - began) / 60:.1f} minutes.\n"
    )
    print(report.markdown())
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
