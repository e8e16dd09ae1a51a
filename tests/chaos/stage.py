"""A running installation under load, with its scripted model and a ledger of all that is seen."""

import asyncio
import json
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from nightdesk.scripted import ScriptedModel
from tests.chaos.checker import read_stored, violations
from tests.chaos.ledger import Ledger
from tests.chaos.model import Taskmaker
from tests.chaos.traffic import EVENT_TYPES, Traffic
from tests.support.client import Client
from tests.support.processes import Cluster
from tests.support.scenes import create, create_agent
from tests.support.servers import Postgres, Redis
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
PROPERTIES = 20
PATIENCE_SECONDS = 300
UNFINISHED = """{
  events(filter: {statuses: [PENDING, PROCESSING]}) { totalCount }
  actions(filter: {approvalStatuses: [PENDING]}) { totalCount }
}"""


@dataclass(frozen=True)
class Shape:
    """With no workers it is the embedded size."""

    apis: int = 2
    workers: int = 3
    lease_seconds: float = 3
    model_timeout_seconds: float = 10
    source: Path = ROOT


@asynccontextmanager
async def installation(folder, shape, model, **settings):
    """A cluster that has started, with its `postgres` and `redis` unless it is embedded."""
    async with AsyncExitStack() as stack:
        postgres = redis = None
        where = {}
        if shape.workers:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            where = {"database_url": postgres.url(), "redis_url": redis.url}
        env = {f"NIGHTDESK_{name.upper()}": value for name, value in settings.items()}
        env["PYTHONPATH"] = f"{shape.source}:{ROOT}"
        cluster = Cluster(folder, apis=0, workers=0, model_url=model.url, env=env, **where)
        await stack.enter_async_context(cluster)
        cluster.postgres, cluster.redis = postgres, redis
        for number in range(shape.workers):
            cluster.workers.append(await cluster.worker(env={"ANTHROPIC_API_KEY": f"w{number}"}))
        cluster.apis = await asyncio.gather(*(cluster.serve() for _ in range(shape.apis)))
        await eventually(lambda: all(map(_times_ready, cluster.processes)), PATIENCE_SECONDS)
        yield cluster


def _times_ready(process):
    return process.log.count("Serving on" if process.port else "The worker is ready")


def _has_come_up_or_ended(process, times_ready):
    return not process.running or _times_ready(process) > times_ready


def _errors_in(log):
    """Dramatiq logs an absent Redis as an error. Any other is a fault in the product."""
    records = (json.loads(line) for line in log.splitlines() if line.startswith("{"))
    return [
        f"{each['logger']} logged: {each['message']}"
        for each in records
        if each["level"] in ("ERROR", "CRITICAL") and not each["logger"].startswith("dramatiq")
    ]


class Stage:
    def __init__(self, seed, shape):
        self.shape, self.ledger, self.random = shape, Ledger(), Random(seed)
        self.taskmaker = Taskmaker(self.ledger, Random(seed))
        self._lives = count()

    @asynccontextmanager
    async def running(self, folder):
        async with AsyncExitStack() as stack:
            enter, shape = stack.enter_async_context, self.shape
            model = await enter(ScriptedModel(self.taskmaker, record=False))
            settings = {
                "lease_seconds": shape.lease_seconds,
                "model_timeout_seconds": shape.model_timeout_seconds,
                "retry_seconds": 0.2,
                "log_format": "json",
            }
            self.cluster = await enter(installation(folder, shape, model, **settings))
            clients = [await enter(Client(api.url, self.cluster.key)) for api in self.cluster.apis]
            self.api, self.ledger.surprises = clients[0], model.rejections
            property_ids = await self._furnish()
            self.tasks = await enter(asyncio.TaskGroup())
            self.traffic = Traffic(clients, property_ids, self.ledger, self.random, self.tasks)
            stack.callback(self.traffic.stop)
            await self.traffic.listen()
            yield self

    async def kill(self, process):
        self.ledger.killed_at[process.env["ANTHROPIC_API_KEY"]] = time.time()
        await process.kill()

    async def revive(self, process):
        """Starts a process again as a supervisor would, since it ends if the database is away."""
        process.env["ANTHROPIC_API_KEY"] = f"life{next(self._lives)}"
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not process.running:
                before = _times_ready(process)
                with suppress(RuntimeError, AssertionError):  # It has ended, or is slow.
                    await process.start()
                await eventually(partial(_has_come_up_or_ended, process, before), PATIENCE_SECONDS)

    async def verdict(self):
        """Waits for the work to end, and gives what is stored and every broken promise."""
        with suppress(AssertionError):
            await eventually(self._is_settled, PATIENCE_SECONDS)
        for process in self.cluster.processes:
            self.ledger.surprises += _errors_in(process.log)
            if not process.running:
                self.ledger.surprises.append(f"{process.log_file.name}: the process ended")
        for _ in range(3):  # Messages, and a woken worker's bill, may still be on their way.
            stored = await read_stored(self.api)
            if not (found := violations(self.ledger, stored)):
                break
            await asyncio.sleep(1)
        return stored, found

    async def _is_settled(self):
        if len(self.ledger.acknowledged) < self.traffic.sent:
            return False
        answer = await self.api.raw(UNFINISHED)
        return not (answer.get("errors") or any(n["totalCount"] for n in answer["data"].values()))

    async def _furnish(self):
        api = self.api
        self.taskmaker.department_id = await create(api, "Department", name="Maintenance")
        self.agent_ids = [
            await create_agent(
                api,
                tools=[{"name": "createTask", "mode": mode}],
                eventTypes=[event_type],
                batchBy="PROPERTY",
                batchWindowSeconds=0.2,
                dailyTokenLimit=10**12,
                monthlyTokenLimit=10**12,
            )
            for mode, event_type in EVENT_TYPES.items()
        ]
        return [await create(api, "Property", name=f"No. {n}") for n in range(PROPERTIES)]
