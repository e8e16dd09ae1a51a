import pytest

from nightdesk.scripted import http_error, play
from tests.support.app import running_app
from tests.support.scenes import create_agent, fetch, publish, settled
from tests.support.waiting import eventually

HEALTH = "health { ok waitingEvents oldestWaitingSeconds problems { kind message } }"


async def showing(api, agent, *kinds):
    async def check():
        health = (await fetch(api, "agent", agent, HEALTH))["health"]
        assert tuple(each["kind"] for each in health["problems"]) == kinds
        return health

    return await eventually(check)


async def test_health_names_each_reason_that_nothing_happens(app, api, model):
    agent = await create_agent(api, status="PAUSED", dailyTokenLimit=0, eventTypes=[])
    assert not (await showing(api, agent, "PAUSED", "OVER_BUDGET", "NO_STREAMS"))["ok"]

    await api.mutate("assignStream", agentId=agent, eventType="custom.ping")
    await publish(api)
    app.clock.advance(seconds=600)
    event = await publish(api)
    health = await showing(api, agent, "PAUSED", "OVER_BUDGET")
    assert health["waitingEvents"] == 2
    assert 600 <= health["oldestWaitingSeconds"] < 660

    model.script = play(http_error(529))
    await api.mutate("updateAgentBudget", agentId=agent, dailyTokenLimit=1_000_000)
    await api.mutate("updateAgent", agentId=agent, status="ACTIVE")
    await showing(api, agent, "PROVIDER_BACKING_OFF")

    model.script = play()
    app.clock.advance(seconds=60)
    await settled(api, event)
    assert await showing(api, agent) == {
        "ok": True,
        "waitingEvents": 0,
        "oldestWaitingSeconds": None,
        "problems": [],
    }


@pytest.mark.parametrize("settings", [{"anthropic_api_key": None}])
async def test_health_says_when_no_worker_has_a_key(api):
    health = await showing(api, await create_agent(api), "NO_API_KEY")
    assert "ANTHROPIC_API_KEY" in health["problems"][0]["message"]


async def test_health_says_when_no_worker_runs(database_url, model, redis):
    async with running_app(database_url, model.url, redis_url=redis.url) as app:
        api = await app.new_organization()
        await showing(api, await create_agent(api), "NO_WORKER")
