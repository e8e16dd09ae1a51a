"""Routing, windows, lanes and follow-ups."""

from datetime import datetime, timedelta

import pytest

from nightdesk.scripted import call, http_error, play, say
from tests.engine.helpers import (
    Gate,
    all_settled,
    assert_waits,
    attempts_ended,
    batches,
    count,
    in_order,
    on_one_database,
    publish_all,
    set_status,
)
from tests.support.rentals import book
from tests.support.scenes import create, create_agent, fetch, nodes, publish, run_session, settled

GUEST_MESSAGE = "reservation.guest_message"


def follow_up(minutes=5):
    return call("schedule_follow_up", delayMinutes=minutes, note="Check again.")


async def follow_ups(api, selection="id"):
    return await nodes(api, 'events(filter: {types: ["agent.follow_up"]})', selection)


async def test_events_are_routed_stored_once_or_refused_whole(api):
    unrouted = await publish(api, "device.offline")
    assert await fetch(api, "event", unrouted, "status") == {"status": "UNROUTED"}
    for bad, code, field in [
        ({"type": "device.exploded"}, "INVALID_INPUT", "type"),
        ({"type": "agent.follow_up"}, "INVALID_INPUT", "type"),
        ({"type": "custom.ping", "propertyId": "prop_none"}, "NOT_FOUND", "propertyId"),
    ]:
        error = await api.refused("publishEvents", events=[{"type": "custom.ping"}, bad])
        assert (error.code, error.field) == (code, field)
    assert await count(api, "events") == 1

    agent = await create_agent(api, status="PAUSED")
    routed = await publish(api, idempotencyKey="k", payload={"n": 1})
    assert await publish(api, idempotencyKey="k", payload={"n": 1}) == routed
    changed = {"type": "custom.ping", "idempotencyKey": "k", "payload": {"n": 2}}
    assert (await api.refused("publishEvents", events=[changed])).code == "CONFLICT"

    await api.mutate("unassignStream", agentId=agent, eventType="custom.ping")
    assert await fetch(api, "event", await publish(api), "status") == {"status": "UNROUTED"}
    await set_status(api, agent, "ACTIVE")
    assert (await settled(api, routed))["status"] == "PROCESSED"


async def test_the_first_event_opens_the_window_and_the_overflow_follows_at_once(app, api, model):
    await create_agent(api, batchWindowSeconds=600)
    first = await publish(api)
    app.clock.advance(seconds=590)
    later = await publish_all(api, [{}] * 229)
    await assert_waits(app, api, first)

    app.clock.advance(seconds=10)
    await all_settled(api)
    assert batches(model) == [[first, *later[:99]], later[99:199], later[199:]]


@on_one_database
async def test_a_batch_of_large_payloads_is_split_to_fit_the_context(api, model):
    await create_agent(api)
    ids = await publish_all(api, [{"payload": {"log": "x" * 60_000}}] * 16)
    await all_settled(api)
    assert [each for batch in batches(model) for each in batch] == ids
    assert await count(api, "sessions(filter: {statuses: [FAILED]})") == 0


async def test_lanes_run_side_by_side_but_one_session_at_a_time(app, api, model, home):
    other = await create(api, "Property", name="Birch 2")
    stays = [await book(api, home.id, 1, 2), await book(api, home.id, 3, 4)]
    await create_agent(api, batchBy="PROPERTY", eventTypes=["custom.ping", GUEST_MESSAGE])
    model.script = gate = Gate()
    here, there = {"propertyId": home.id}, {"propertyId": other}
    guests = [{"type": GUEST_MESSAGE, "reservationId": each} for each in stays]
    ids = await publish_all(api, [here, there, *guests, here, guests[0]])
    await gate.reached(4)
    assert sorted(batches(model)) == [[ids[0], ids[4]], [ids[1]], [ids[2], ids[5]], [ids[3]]]

    behind = await publish(api, **here)
    await assert_waits(app, api, behind)
    gate.open()
    await settled(api, behind)


async def test_a_busy_lane_goes_behind_those_that_wait(api, model, home):
    await create_agent(api, batchBy="PROPERTY", maxConcurrentSessions=1)
    model.script = gate = Gate()
    await publish_all(api, [{}] * 250)
    await gate.reached()
    await publish(api, propertyId=home.id)
    gate.open()
    await all_settled(api)
    assert list(map(len, batches(model))) == [100, 1, 100, 50]


@pytest.mark.parametrize("settings", [{"retry_seconds": 100}])
async def test_a_batch_that_awaits_its_retry_keeps_its_place(app, api, model):
    await create_agent(api)
    model.script = in_order(http_error(500))
    first = await publish(api)
    await attempts_ended(api, first, 1)
    second = await publish(api)
    await assert_waits(app, api, second)
    app.clock.advance(seconds=100)
    await all_settled(api)
    assert batches(model) == [[first], [first], [second]]


async def test_a_sandbox_event_ignores_the_window_and_a_pause_but_not_the_budget(app, api, model):
    agent = await create_agent(api, status="PAUSED", batchWindowSeconds=600)
    live = await publish(api)
    trial = {"agentId": agent, "event": {"type": "device.offline"}}
    tried = await api.mutate("sendSandboxEvent", "id", **trial)
    assert (await settled(api, tried["id"], "sandbox"))["sessions"] == [{"sandbox": True}]
    assert batches(model) == [[tried["id"]]]
    usage = await fetch(api, "agent", agent, "dailyUsage { tokens }")
    assert usage["dailyUsage"]["tokens"] == model.totals.total_tokens

    await api.mutate("updateAgentBudget", agentId=agent, dailyTokenLimit=1)
    await assert_waits(app, api, (await api.mutate("sendSandboxEvent", "id", **trial))["id"])
    await assert_waits(app, api, live)


async def test_a_follow_up_of_a_day_comes_alone_and_inherits_its_place(app, api, model, home):
    app.clock.set(datetime.fromisoformat("2031-03-08T12:00-05:00"))  # The night is an hour short.
    await api.mutate("updateOrganization", timezone="America/New_York")
    stay = await book(api, home.id, 1, 2)
    await create_agent(api, auto=["schedule_follow_up"], eventTypes=[GUEST_MESSAGE])
    message = {"type": GUEST_MESSAGE, "reservationId": stay}
    session = await run_session(api, model, in_order([follow_up(1441), follow_up(1440)]), **message)
    assert [each["approvalStatus"] for each in session["actions"]] == ["REFUSED", "AUTO_EXECUTED"]
    [due] = await follow_ups(api, "id depth dueAt createdAt property { id } reservation { id }")
    assert (due["depth"], due["property"]["id"], due["reservation"]["id"]) == (1, home.id, stay)
    waited = datetime.fromisoformat(due["dueAt"]) - datetime.fromisoformat(due["createdAt"])
    assert waited == timedelta(minutes=1440)

    app.clock.advance(minutes=1439)
    meanwhile = await publish(api, **message)
    await settled(api, meanwhile)
    await assert_waits(app, api, due["id"])
    app.clock.advance(minutes=1)
    assert (await settled(api, due["id"], "confined"))["sessions"] == [{"confined": True}]
    assert batches(model)[1:] == [[meanwhile], [due["id"]]]


async def test_follow_ups_are_limited_in_number_and_in_depth(app, api, model):
    await create_agent(api, auto=["schedule_follow_up"])
    model.script = play([follow_up(minutes) for minutes in range(1, 12)])
    await settled(api, await publish(api))
    for depth in (1, 2, 3):
        waiting = [each for each in await follow_ups(api, "id depth") if each["depth"] == depth]
        assert len(waiting) == 10  # Ten from the first session, and then one from each of those.
        app.clock.advance(minutes=10)
        for each in reversed(waiting):
            [session] = (await settled(api, each["id"]))["sessions"]
            assert session["eventCount"] == 1
        if depth < 3:
            assert [bool(each["error"]) for each in session["actions"]] == [False] + [True] * 10
    assert all("3 deep" in each["error"] for each in session["actions"])
    assert await count(api, "events") == 31


@on_one_database
async def test_a_retry_does_not_get_a_new_allowance_of_follow_ups(api, model):
    await create_agent(api, auto=["schedule_follow_up"])
    ten = [follow_up(minutes) for minutes in range(10, 20)]
    await run_session(api, model, in_order(ten, http_error(500), follow_up(99)))
    assert len(await follow_ups(api)) == 10


async def test_agents_cannot_wake_each_other_for_ever(api, model, home):
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home.id)
    await create_agent(api, auto=["unlockDevice"], eventTypes=["device.lock_access"])
    model.script = play(call("unlockDevice", deviceId=lock), say("Opened."))
    await api.mutate("unlockDevice", deviceId=lock)
    await all_settled(api)
    *ran, last = reversed(await nodes(api, "events", "depth status skipReason"))
    assert [(each["depth"], each["status"]) for each in ran] == [(n, "PROCESSED") for n in range(4)]
    assert (last["depth"], last["status"]) == (4, "SKIPPED")
    assert "loop" in last["skipReason"]


async def test_a_batch_holds_events_of_one_depth(api, model, home):
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home.id)
    await create_agent(api, auto=["unlockDevice"])
    watcher = await create_agent(api, status="PAUSED", eventTypes=["device.lock_access"])
    before = await publish(api, "device.lock_access")
    await run_session(api, model, in_order(call("unlockDevice", deviceId=lock)))
    after = await publish(api, "device.lock_access")
    await set_status(api, watcher, "ACTIVE")
    await all_settled(api)
    _, outside, [caused] = batches(model)
    assert outside == [before, after]
    assert await fetch(api, "event", caused, "depth") == {"depth": 1}


async def test_one_reservation_starts_thirty_sessions_an_hour(app, api, model, home):
    message = {"type": GUEST_MESSAGE, "reservationId": await book(api, home.id, -1, 2)}
    await create_agent(api, eventTypes=[GUEST_MESSAGE])
    for _ in range(30):
        await settled(api, await publish(api, **message), "id")
    held = [await publish(api, **message), await publish(api, **message)]
    await assert_waits(app, api, held[0])
    app.clock.advance(hours=1)
    await all_settled(api)
    assert batches(model)[30:] == [held]
