"""Token limits, holds, and the calendar that resets them."""

from contextlib import AsyncExitStack
from datetime import datetime

import pytest

from nightdesk.runtime import open_runtime, open_worker
from nightdesk.scripted import call, reply, say
from tests.engine.helpers import (
    Gate,
    all_settled,
    assert_nothing_starts,
    assert_waits,
    attempts_ended,
    costing,
    count,
    in_order,
    publish_all,
    set_status,
)
from tests.support.scenes import create, create_agent, fetch, publish, run_session, settled
from tests.support.waiting import eventually

at = datetime.fromisoformat


async def standing(api, agent):
    found = await fetch(api, "agent", agent, "status dailyUsage { tokens }")
    return found["status"], found["dailyUsage"]["tokens"]


async def test_the_budget_stops_a_session_and_a_higher_limit_takes_it_up(app, api, model, home):
    agent = await create_agent(api, auto=["createTask"], dailyTokenLimit=1111)
    usage = {
        "input_tokens": 1,
        "cache_read_input_tokens": 10,
        "cache_creation_input_tokens": 100,
        "output_tokens": 1000,
    }
    model.script = in_order(reply(call("createTask", **home.task), usage=usage), costing(5))
    event_id = await publish(api)
    event = await attempts_ended(api, event_id, 1)
    assert (event["failedAttempts"], event["sessions"][0]["failure"]) == (0, "BUDGET")
    assert await standing(api, agent) == ("BUDGET_EXCEEDED", 1111)
    await assert_waits(app, api, event_id)
    assert await set_status(api, agent, "PAUSED") == "PAUSED"
    assert await set_status(api, agent, "ACTIVE") == "BUDGET_EXCEEDED"

    await api.mutate("updateAgentBudget", agentId=agent, dailyTokenLimit=2000)
    assert (await settled(api, event_id))["status"] == "PROCESSED"
    assert await standing(api, agent) == ("ACTIVE", 1116)
    assert await count(api, "tasks") == 1


@pytest.mark.parametrize(
    ("zone", "limit", "spent_at", "resets_at"),
    [
        # A day of 23 hours, a day of 25, a day with no midnight, and a month that ends on a change.
        ("America/New_York", "daily", "2031-03-09T00:30-05:00", "2031-03-10T00:00-04:00"),
        ("America/New_York", "daily", "2031-11-02T00:30-04:00", "2031-11-03T00:00-05:00"),
        ("America/Havana", "daily", "2031-03-08T12:00-05:00", "2031-03-09T01:00-04:00"),
        ("Europe/Berlin", "monthly", "2032-10-01T00:30+02:00", "2032-11-01T00:00+01:00"),
    ],
)
async def test_a_limit_resets_at_local_midnight(app, model, zone, limit, spent_at, resets_at):
    app.clock.set(at(spent_at))
    api = await app.new_organization(timezone=zone)
    limits = {f"{limit}TokenLimit": 100}
    agent = await create_agent(api, **limits)
    paused = await create_agent(api, eventTypes=["custom.other"], **limits)
    for event_type in ("custom.ping", "custom.other"):
        await run_session(api, model, in_order(costing(100)), type=event_type)
    await set_status(api, paused, "PAUSED")
    waiting = await publish(api)

    app.clock.set(at(resets_at))
    app.clock.advance(minutes=-1)
    await assert_waits(app, api, waiting)
    found = await fetch(api, "agent", agent, f"status usage: {limit}Usage {{ tokens resetsAt }}")
    assert (found["status"], found["usage"]["tokens"]) == ("BUDGET_EXCEEDED", 100)
    assert at(found["usage"]["resetsAt"]) == at(resets_at)

    model.script = in_order(costing(7))
    app.clock.set(at(resets_at))
    await settled(api, waiting)
    assert await standing(api, agent) == ("ACTIVE", 7)
    assert await standing(api, paused) == ("PAUSED", 0)


async def test_a_call_that_only_holds_are_blocking_waits_for_them(app, api, model, home):
    agent = await create_agent(api, batchBy="PROPERTY", dailyTokenLimit=1000)
    model.script = gate = Gate(costing(10))
    await publish_all(api, [{}, {"propertyId": home.id}])
    await gate.reached()
    await assert_nothing_starts(app, api, agent)
    assert (len(gate.requests), await standing(api, agent)) == (1, ("ACTIVE", 0))
    gate.open()
    await all_settled(api)
    assert await count(api, "sessions") == 2
    assert await standing(api, agent) == ("ACTIVE", 20)


@pytest.mark.parametrize("settings", [{"max_sessions": 10}])  # No worker can take all the work.
async def test_four_workers_on_200_lanes_overshoot_by_one_call_at_most(app, api, model, home):
    limit, cost = 1_000_001, 15_000
    places = [await create(api, "Property", name=f"No. {n}") for n in range(200)]
    agent = await create_agent(
        api,
        auto=["getDevice"],
        batchBy="PROPERTY",
        maxConcurrentSessions=200,
        dailyTokenLimit=limit,
    )
    look = call("getDevice", deviceId=home.thermostat)
    first_calls = Gate(costing(cost, look))
    model.script = lambda request: (
        costing(cost, say("Fine.")) if request.turn else first_calls(request)
    )
    # Three more workers, each with its own connections and its own view of the holds.
    settings = app.runtime.settings
    async with AsyncExitStack() as stack:
        for _ in range(3):
            runtime = await stack.enter_async_context(open_runtime(settings))
            await stack.enter_async_context(open_worker(runtime))
        await publish_all(api, [{"propertyId": each} for each in places])
        await first_calls.reached(21)
        first_calls.open()

        async def has_stopped():
            status, _ = await standing(api, agent)
            running = await count(api, "sessions(filter: {statuses: [RUNNING]})")
            return status == "BUDGET_EXCEEDED" and not running

        await eventually(has_stopped, 60)
    _, used = await standing(api, agent)
    assert limit <= used < limit + cost
    assert used == model.request_count * cost
