"""Times the trial of an approval rule on 100,000 actions, through the API.

    python -m benchmarks.rules

The log holds a year of thermostat calls at 200 homes with 50 stays each. In the "all different"
log no two calls have the same arguments, so nothing can be judged once for several.
"""

import asyncio
import gc
import statistics
import time
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import uvloop

import migrations
from domain.actions.records import Action, ApprovalStatus
from domain.agents.records import PermissionMode
from domain.rentals.records import Device, DeviceType, Property, Reservation
from nightdesk.scripted import ScriptedModel
from tests.support.app import running_app
from tests.support.scenes import create_agent
from tests.support.servers import Postgres

ACTIONS, HOMES, STAYS, RUNS = 100_000, 200, 50, 3
YEAR = timedelta(days=365)
TOOL = "setDeviceTemperature"
RANGE = "args.temperature >= 62 && args.temperature <= 78"
CONDITIONS = {
    "range": RANGE,
    "range, occupied, daytime, five an hour": f"{RANGE} && occupied && hour >= 7 && hour < 22"
    " && runsInLastHour < 5",
}
TRIAL = f"""query($agent: ID!, $condition: String!) {{
    tryApprovalRule(agentId: $agent, toolName: "{TOOL}", condition: $condition, effect: RUN) {{
        callCount wouldRun erred objections {{ id }} }} }}"""


async def fill(work, agent_id, all_different):
    chance, start, devices = Random(1), work.now - YEAR, []
    for number in range(HOMES):
        made = {"name": f"Home {number}", "created_at": start}
        home = work.db.insert(Property, timezone="America/Denver", **made)
        devices.append(
            work.db.insert(Device, type=DeviceType.THERMOSTAT, property_id=home.id, **made)
        )
        for week in range(STAYS):
            arrival = start + timedelta(weeks=week)
            dates = {"check_in_at": arrival, "check_out_at": arrival + timedelta(days=4)}
            work.db.insert(Reservation, property_id=home.id, created_at=start, **dates)
    for number in range(ACTIONS):
        if number % 2000 == 0:
            await work.db.flush()
        device = chance.choice(devices)
        degrees = chance.uniform(55, 85) if all_different else chance.randint(55, 85)
        work.db.insert(
            Action,
            agent_id=agent_id,
            session_id=f"session {number}",
            lane_id=agent_id,
            turn=1,
            sandbox=False,
            property_id=device.property_id,
            tool_name=TOOL,
            arguments={"deviceId": device.id, "temperature": degrees},
            permission_mode=PermissionMode.ASK,
            approval_status=ApprovalStatus.APPROVED if number % 50 else ApprovalStatus.REJECTED,
            created_at=start + YEAR * number / ACTIONS,
        )


async def measure(database, url, all_different):
    async with ScriptedModel() as model, running_app(url, model.url, sweep_seconds=1) as app:
        api = await app.new_organization()
        agent = await create_agent(api, ask=[TOOL])
        await app.desk.transact(api.actor, lambda work: fill(work, agent, all_different))
        if database == "PostgreSQL":  # As autovacuum does within a minute of such a load.
            await migrations.exclusively(url, lambda db: db.exec_driver_sql("ANALYZE"))
        gc.collect()
        gc.freeze()  # As `nightdesk serve` does once it has started.
        for name, condition in CONDITIONS.items():
            seconds, cpu = [], []
            for _ in range(RUNS):
                began, used = time.perf_counter(), time.process_time()
                trial = (await api.query(TRIAL, agent=agent, condition=condition))[
                    "tryApprovalRule"
                ]
                seconds.append(time.perf_counter() - began)
                cpu.append(time.process_time() - used)
                assert (trial["callCount"], trial["erred"]) == (ACTIONS, 0) and trial["wouldRun"]
            log = "all different" if all_different else "whole degrees"
            times = " | ".join(f"{statistics.median(each):.2f}" for each in (seconds, cpu))
            print(f"| {database} | {log} | {name} | {times} |", flush=True)


async def main():
    print("| Database | Log | Rule | Seconds | Server CPU seconds |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder, Postgres(fsync=False) as postgres:
        for all_different in (False, True):
            await measure(
                "SQLite", f"sqlite:///{Path(folder) / f'{all_different}.db'}", all_different
            )
            url = postgres.url(await asyncio.to_thread(postgres.create_database))
            await measure("PostgreSQL", url, all_different)


if __name__ == "__main__":
    uvloop.run(main())
