import pytest

from domain import retention
from domain.access.records import ApiKey
from domain.access.sign_ins import BY_LINK, start_sign_in
from domain.events.records import Lane
from domain.sessions.records import Briefing, Turn
from nightdesk.scripted import call, http_error, play
from tests.support.client import ApiError
from tests.support.scenes import create_agent, fetch, nodes, publish, run_session
from tests.support.waiting import eventually


async def ids(api, connection):
    return {each["id"] for each in await nodes(api, connection, "id")}


async def count(app, api, kind):
    return len(await app.desk.read(api.actor).db.all(kind, kind.select()))


async def after(app, **time):
    app.clock.advance(**time)
    await retention.remove_expired(app.desk)


async def test_history_goes_on_time_and_what_is_still_needed_stays(app, api, model, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    agent = await create_agent(api, auto=["getMyProfile"], ask=["save_memory"])
    async with api.subscribe("subscription { pendingActions { kind cursor } }") as stream:
        cursor = (await stream.until("SYNCED"))[-1]["cursor"]
    proposing = await run_session(api, model, play(call("save_memory", scope="AGENT", content="x")))
    for _ in range(4):
        await run_session(api, model, play(call("getMyProfile")))
    await publish(api, "custom.unrouted")
    await api.mutate("updateAgent", agentId=agent, status="PAUSED")
    waiting = await publish(api)

    async def sign_in(work):
        start_sign_in(work, api.actor.member_id, BY_LINK)

    await app.desk.transact(api.actor, sign_in)

    await after(app, days=6, hours=23)
    assert len(await ids(api, "sessions")) == 5

    await after(app, hours=2)
    assert await ids(api, "sessions") == {proposing["id"]}
    assert (await count(app, api, Briefing), await count(app, api, Turn)) == (1, 2)
    assert len(await nodes(api, "events", "sessions { id }")) == 7
    resume = "subscription($after: String) { pendingActions(after: $after) { kind } }"
    with pytest.raises(ApiError, match="CURSOR_EXPIRED"):
        async with api.subscribe(resume, after=cursor) as stream:
            await stream.next()
    assert (await count(app, api, ApiKey), await count(app, api, Lane)) == (2, 1)

    await api.mutate("rejectAction", actionId=proposing["actions"][0]["id"])
    app.clock.advance(days=23)

    async def the_job_has_run():
        return await count(app, api, ApiKey) == 1 and await ids(api, "events") == {waiting}

    await eventually(the_job_has_run)
    assert await nodes(api, "actions", "session { id }") == [{"session": None}] * 5

    await api.mutate("updateAgent", agentId=agent, status="ACTIVE")
    await run_session(api, model, play())
    await after(app, days=31)
    assert await count(app, api, Lane) == 0
    await api.mutate("updateAgent", agentId=agent, name="Still here")
    assert (await run_session(api, model, play()))["status"] == "COMPLETED"


@pytest.mark.parametrize("settings", [{"retry_seconds": 3600}])
async def test_a_failed_session_stays_until_its_retry_is_over(app, api, model):
    agent = await create_agent(api)
    model.script = play(http_error(400))
    event = await publish(api)

    async def failed():
        return (await fetch(api, "event", event, "failedAttempts"))["failedAttempts"] == 1

    await eventually(failed)
    await api.mutate("updateAgent", agentId=agent, status="PAUSED")
    await after(app, days=40)
    assert len(await ids(api, "sessions")) == 1

    await api.mutate("deleteAgent", agentId=agent)
    await after(app, seconds=1)
    assert await ids(api, "sessions") == set()
