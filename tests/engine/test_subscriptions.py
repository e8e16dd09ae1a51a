"""Catching up, cursors and filters of both subscriptions."""

import pytest

from domain.retention import remove_expired
from nightdesk.scripted import call, play, say
from tests.engine.helpers import Gate, in_order, pending
from tests.support.client import ApiError
from tests.support.scenes import create_agent, nodes, publish, run_session

INBOX = """subscription($after: String, $agent: ID, $kinds: [ActionUpdateKind!]) {
  pendingActions(after: $after, agentId: $agent, kinds: $kinds) { kind cursor action { id } }
}"""
PROGRESS = """subscription($after: String, $agent: ID, $session: ID, $kinds: [SessionUpdateKind!]) {
  sessionProgress(after: $after, agentId: $agent, sessionId: $session, kinds: $kinds) {
    kind cursor text session { id }
  }
}"""


def told(messages):
    return [(each["kind"], each["action"] and each["action"]["id"]) for each in messages]


def kinds(messages):
    return [each["kind"] for each in messages]


def jobs(home, *names):
    return in_order([call("createTask", **home.task | {"name": name}) for name in names])


async def refusal(api, text, **variables):
    async with api.subscribe(text, **variables) as stream:
        with pytest.raises(ApiError) as raised:
            await stream.next()
    return raised.value.code


async def test_the_inbox_catches_up_and_resumes_from_every_cursor(api, model, home):
    await create_agent(api, ask=["createTask"])
    await run_session(api, model, jobs(home, "A", "B"))
    a, b = (each["id"] for each in await pending(api, 2))
    await api.mutate("rejectAction", actionId=a)
    async with api.subscribe(INBOX) as inbox:
        start = await inbox.until("SYNCED")
        assert told(start) == [("RESET", None), ("CURRENT", b), ("SYNCED", None)]
        session = await run_session(api, model, jobs(home, "C", "D"))
        await api.mutate("approveAction", actionId=b)
        live = await inbox.until("EXECUTED")
    c, d = (each["id"] for each in session["actions"])
    assert told(live) == [("PROPOSED", c), ("PROPOSED", d), ("DECIDED", b), ("EXECUTED", b)]

    for seen, last in enumerate([start[-1], *live]):
        async with api.subscribe(INBOX, transport="sse", after=last["cursor"]) as resumed:
            assert (await resumed.until("SYNCED"))[:-1] == live[seen:]


async def test_subscriptions_keep_to_their_agent_kinds_and_organization(app, api, model, home):
    ours = await create_agent(api, ask=["createTask"])
    await create_agent(api, ask=["createTask"], eventTypes=["custom.other"])
    stranger = await app.new_organization("Elsewhere", "else@example.com")
    await create_agent(stranger)
    await run_session(api, model, jobs(home, "Earlier"), type="custom.other")
    async with (
        api.subscribe(INBOX, agent=ours, kinds=["CURRENT", "SYNCED", "DECIDED"]) as inbox,
        api.subscribe(PROGRESS, agent=ours, kinds=["SYNCED", "FINISHED"]) as progress,
        stranger.subscribe(PROGRESS) as elsewhere,
    ):
        for stream in (inbox, progress, elsewhere):
            assert (await stream.next())["kind"] == "SYNCED"
        for event_type in ("custom.other", "custom.ping"):
            session = await run_session(api, model, jobs(home, "Job"), type=event_type)
            await api.mutate("rejectAction", actionId=session["actions"][0]["id"])
        assert told([await inbox.next()]) == [("DECIDED", session["actions"][0]["id"])]
        finished = await progress.next()
        assert (finished["kind"], finished["session"]["id"]) == ("FINISHED", session["id"])
        theirs = await run_session(stranger, model, in_order())
        assert (await elsewhere.next())["session"]["id"] == theirs["id"]
    assert await refusal(stranger, INBOX, agent=ours) == "NOT_FOUND"
    assert await refusal(stranger, PROGRESS, session=session["id"]) == "NOT_FOUND"


async def test_one_sessions_progress_starts_at_its_start_and_ends_with_it(api, model, home):
    await create_agent(api, auto=["getDevice"])
    await run_session(api, model, in_order())
    gate = Gate()
    model.script = play([say("Looking."), call("getDevice", deviceId=home.thermostat)], gate)
    await publish(api)
    await gate.reached()
    session = (await nodes(api, "sessions", "id"))[0]["id"]
    async with api.subscribe(PROGRESS, session=session) as progress:
        so_far = await progress.until("SYNCED")
        assert kinds(so_far) == ["STARTED", "TEXT", "ACTION", "SYNCED"]
        gate.open()
        rest = await progress.rest()
        assert (kinds(rest), progress.completed) == (["TEXT", "FINISHED"], True)

    for last, expected in [(so_far[2], ["TEXT", "FINISHED", "SYNCED"]), (rest[-1], ["SYNCED"])]:
        async with api.subscribe(PROGRESS, session=session, after=last["cursor"]) as resumed:
            assert kinds(await resumed.rest()) == expected


async def test_a_cursor_is_good_for_seven_days(app, api, model, home):
    await create_agent(api, ask=["createTask"])
    async with api.subscribe(INBOX) as inbox:
        cursor = (await inbox.until("SYNCED"))[-1]["cursor"]
    session = await run_session(api, model, jobs(home, "A"))
    app.clock.advance(days=6, hours=23)
    await remove_expired(app.desk)
    async with api.subscribe(INBOX, after=cursor) as inbox:
        assert kinds(await inbox.until("SYNCED")) == ["PROPOSED", "SYNCED"]

    app.clock.advance(hours=2)
    await remove_expired(app.desk)
    for text in (INBOX, PROGRESS):
        assert await refusal(api, text, after=cursor) == "CURSOR_EXPIRED"
        assert await refusal(api, text, after="999999.0") == "CURSOR_EXPIRED"
        assert await refusal(api, text, after="yesterday") == "INVALID_INPUT"
    async with api.subscribe(INBOX) as inbox:
        assert ("CURRENT", session["actions"][0]["id"]) in told(await inbox.until("SYNCED"))
