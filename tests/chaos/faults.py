"""What goes wrong. Faults overlap, but each process or server suffers one at a time."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial
from random import Random
from secrets import token_hex

from nightdesk.scripted import closed_connection, half_reply, hang, html_page, http_error
from tests.chaos.traffic import LOST_CONNECTION
from tests.support.client import ApiError

SECONDS_APART = 1.0
CUT = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"""


async def freeze_in_a_call(stage, process):
    """Gives an asyncio.Event, which is set once another process has finished that call's batch."""
    try:
        async with asyncio.timeout(10):
            return await stage.taskmaker.catch(process.env["ANTHROPIC_API_KEY"], process.freeze)
    except TimeoutError:  # It is getting no work.
        process.freeze()
        return asyncio.Event()


async def kill(stage, process):
    if process in (stage.cluster.workers or stage.cluster.apis):
        await freeze_in_a_call(stage, process)
    await stage.kill(process)
    await stage.revive(process)


async def terminate(stage, process):
    if status := await process.terminate():
        stage.ledger.surprises.append(f"{process.log_file.name}: SIGTERM gave status {status}")
    await stage.revive(process)


async def freeze(stage, worker):
    """Wakes it, with a reply in hand, once another worker has finished its batch."""
    finished = await freeze_in_a_call(stage, worker)
    with suppress(TimeoutError):
        await asyncio.wait_for(finished.wait(), stage.shape.model_timeout_seconds - 3)
    worker.thaw()


async def restart(stage, server):
    await asyncio.to_thread(server.restart)


async def crash(stage, postgres):
    await asyncio.to_thread(postgres.crash)
    await asyncio.to_thread(postgres.start)


async def cut(stage, postgres):
    await asyncio.to_thread(postgres.sql, CUT)


async def flush(stage, redis):
    await asyncio.to_thread(redis.flush)


async def leave_for_a_minute(stage, redis):
    await asyncio.to_thread(redis.stop)
    await asyncio.sleep(60)
    await asyncio.to_thread(redis.start)


async def misbehave(failure, stage, taskmaker):
    taskmaker.failures.extend([failure] * 3)


async def edit(stage, agent_id):
    """New instructions make the next retry start afresh, and the model repeat its calls."""
    with suppress(ApiError, *LOST_CONNECTION):
        await stage.api.mutate("updateAgent", agentId=agent_id, instructions=token_hex())


# Each has what it strikes, and what it does.
FAULTS = {
    "worker killed": ("worker", kill),
    "worker frozen": ("worker", freeze),
    "worker stopped": ("worker", terminate),
    "server killed": ("server", kill),
    "PostgreSQL restarted": ("postgres", restart),
    "PostgreSQL crashed": ("postgres", crash),
    "connections cut": ("postgres", cut),
    "Redis flushed": ("redis", flush),
    "Redis restarted": ("redis", restart),
    "Redis away": ("redis", leave_for_a_minute),
    "model 429": ("model", partial(misbehave, http_error(429, retry_after=1))),
    "model 500": ("model", partial(misbehave, http_error(500))),
    "model 529": ("model", partial(misbehave, http_error(529))),
    "model HTML": ("model", partial(misbehave, html_page())),
    "model half reply": ("model", partial(misbehave, half_reply())),
    "model hangs up": ("model", partial(misbehave, closed_connection())),
    "model silent": ("model", partial(misbehave, hang())),
    "agent edited": ("agent", edit),
}
OFTEN = ["worker killed", "worker frozen", "connections cut"]


def plan(seed, number, embedded):
    """Every kind comes once before any comes twice, and Redis is away once at most."""
    kinds = [*FAULTS, *OFTEN]
    if embedded:
        kinds = [each for each in kinds if FAULTS[each][0] in ("server", "model", "agent")]
    random, chosen = Random(seed), []
    while len(chosen) < number:
        chosen += random.sample(kinds, len(kinds))
        kinds = [each for each in kinds if each != "Redis away"]
    return chosen[:number]


async def inflict(stage, names, seed):
    cluster, random, locks = stage.cluster, Random(seed), defaultdict(asyncio.Lock)
    victims = {
        "worker": cluster.workers,
        "server": cluster.apis,
        "postgres": [cluster.postgres],
        "redis": [cluster.redis],
        "model": [stage.taskmaker],
        "agent": stage.agent_ids,
    }

    async def strike(name, fault, victim):
        async with locks[victim]:
            await fault(stage, victim)
        stage.ledger.faults[name] += 1

    async with asyncio.TaskGroup() as group:
        for name in names:
            kind, fault = FAULTS[name]
            await asyncio.sleep(random.uniform(0, 2 * SECONDS_APART))
            group.create_task(strike(name, fault, random.choice(victims[kind])))
