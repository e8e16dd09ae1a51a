"""What each part is given: fresh or seeded installs on one database, and a place for figures."""

import asyncio
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from random import Random

import psutil

from benchmarks.seeding import seed
from nightdesk.scripted import ScriptedModel
from tests.support.client import Client
from tests.support.processes import Install, Process
from tests.support.scenes import create_agent, publish
from tests.support.servers import Redis
from tests.support.waiting import eventually

PATIENCE = 300
OPEN_EVENTS = "{ events(filter: {statuses: [PENDING, PROCESSING]}, first: 1) { nodes { id } } }"
NO_BUDGET = {"dailyTokenLimit": 10**12, "monthlyTokenLimit": 10**12}
KEEP_EVERYTHING = {"NIGHTDESK_SESSION_RETENTION_DAYS": 365, "NIGHTDESK_EVENT_RETENTION_DAYS": 365}


@dataclass
class Site:
    """A running install with one organization."""

    install: Install
    model: ScriptedModel
    api: Client
    server: Process
    worker: Process
    """The server itself, unless there is Redis."""
    database: str | None
    """Its name on the PostgreSQL server."""

    @property
    def database_url(self):
        return self.install.env["NIGHTDESK_DATABASE_URL"]


class Bench(AsyncExitStack):
    def __init__(self, name, folder, postgres, options, report):
        super().__init__()
        self.name, self.postgres, self.report = name, postgres, report
        self.scale, self.lists_all = options.scale, options.all
        self.chance = Random(options.seed)
        self._folders = (folder / str(number) for number in count())
        self._seeded = {}

    def sized(self, full_size):
        return max(1, round(full_size * self.scale))

    def note(self, work, goal, figure, table="Interfaces"):
        self.report.add(table, work, goal, self.name, figure)

    @asynccontextmanager
    async def site(self, *, redis=False, env=None):
        """One process. With `redis`, on PostgreSQL, an API process and a worker."""
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            database = self.postgres and self.postgres.create_database()
            if database:
                stack.callback(self.postgres.drop_database, database)
            redis_url = stack.enter_context(Redis()).url if redis and database else None
            model = await enter(ScriptedModel(record=False))
            install = await enter(
                Install(
                    next(self._folders),
                    model_url=model.url,
                    database_url=database and self.postgres.url(database),
                    redis_url=redis_url,
                    env=env,
                )
            )
            owner = await install.init()
            worker = redis_url and await install.worker()
            server = await install.serve()
            api = await enter(Client(server.url, owner["apiKey"]))
            await create_agent(api, name="Warm-up", eventTypes=["custom.warm_up"], **NO_BUDGET)
            await publish(api, "custom.warm_up")
            await drained(api)  # So the worker is up.
            yield Site(install, model, api, server, worker or server, database)

    async def seeded(self, share):
        """A site with this share of the large organization's rows, and the ids of some of them."""
        if share not in self._seeded:
            site = await self.enter_async_context(self.site(env=KEEP_EVERYTHING))
            self._seeded[share] = site, await seed(site, share * self.scale, self.chance)
        return self._seeded[share]


async def timed(awaitable):
    began = time.perf_counter()
    await awaitable
    return time.perf_counter() - began


async def drained(api):
    async def is_idle():
        return not (await api.query(OPEN_EVENTS))["events"]["nodes"]

    await eventually(is_idle, PATIENCE)


def memory_of(process):
    return psutil.Process(process.pid).memory_info().rss


def cpu_seconds(process):
    """With its children, living or ended."""
    parent, total = psutil.Process(process.pid), 0
    for each in (parent, *parent.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


async def in_parallel(width, jobs):
    """Awaits each of an iterable of coroutines, `width` at a time."""
    jobs = iter(jobs)

    async def work():
        for job in jobs:
            await job

    await asyncio.gather(*(work() for _ in range(width)))
