"""Failed sessions, bad replies and a provider that is away."""

from datetime import datetime, timedelta

import pytest

from nightdesk.scripted import (
    call,
    closed_connection,
    half_reply,
    hang,
    html_page,
    http_error,
    reply,
    say,
    spend_cap,
    thinking,
)
from tests.engine.helpers import (
    Gate,
    all_settled,
    assert_nothing_starts,
    attempts_ended,
    batches,
    count,
    in_order,
    on_one_database,
    pending,
    publish_all,
)
from tests.support.rentals import days
from tests.support.scenes import create, create_agent, fetch, nodes, publish, run_session, settled

slow_retries = pytest.mark.parametrize("settings", [{"retry_seconds": 100}])


@slow_retries
async def test_three_attempts_then_skipped_until_a_person_retries(app, api, model):
    await create_agent(api)
    model.script = in_order(*[http_error(500)] * 3)
    event_id = await publish(api)
    for attempt, seconds in ((1, 100), (2, 600)):
        event = await attempts_ended(api, event_id, attempt)
        wait = datetime.fromisoformat(event["dueAt"]) - app.clock.now()
        assert event["failedAttempts"] == attempt
        assert timedelta(seconds=seconds - 15) < wait <= timedelta(seconds=seconds)
        assert (await api.refused("retryEvents", eventIds=[event_id])).code == "CONFLICT"
        app.clock.advance(seconds=seconds)
    event = await settled(api, event_id)
    assert (event["status"], event["failedAttempts"]) == ("SKIPPED", 3)
    assert "3 times" in event["skipReason"]

    await api.mutate("retryEvents", eventIds=[event_id])
    event = await settled(api, event_id, "id retryOf { id }")
    assert event["status"] == "PROCESSED"
    assert event["sessions"][3]["retryOf"]["id"] == event["sessions"][2]["id"]


async def test_a_prompt_retry_continues_the_transcript(api, model, home):
    await create_agent(api, auto=["createTask"])
    turn = [thinking("A task will do."), call("createTask", **home.task)]
    session = await run_session(api, model, in_order(turn, http_error(500), http_error(500)))
    assert session["status"] == "COMPLETED"
    assert model.requests[1].messages == model.requests[2].messages == model.requests[3].messages
    assert await count(api, "tasks") == 1


@slow_retries
@pytest.mark.parametrize("change", ["time", "instructions"])
async def test_a_fresh_retry_is_told_what_ran_and_cannot_repeat_it(app, api, model, home, change):
    agent = await create_agent(api, auto=["createTask"])
    make, again = (
        call("createTask", **home.task, dueAt=noon)
        for noon in ("2031-05-01T12:00:00Z", "2031-05-01T14:00:00+02:00")
    )
    model.script = in_order(make, http_error(500), again)
    event_id = await publish(api)
    await attempts_ended(api, event_id, 1)
    if change == "instructions":
        await api.mutate("updateAgent", agentId=agent, instructions="Be brief.")
    app.clock.advance(minutes=11 if change == "time" else 2)
    await settled(api, event_id)

    _, answered, afresh, answered_again = model.requests
    assert afresh.turn == 0
    assert "Already done" in afresh.briefing
    assert answered_again.results[0].content == answered.results[0].content
    assert await count(api, "tasks") == 1


@on_one_database
async def test_a_continued_retry_cannot_repeat_a_finished_mutation_either(api, model, home):
    await create_agent(api, auto=["createTask"])
    make = call("createTask", **home.task)
    await run_session(api, model, in_order(make, http_error(500), make))
    assert model.requests[2].turn == 1
    assert model.requests[3].results[0].content == model.requests[1].results[0].content
    assert await count(api, "tasks") == 1


@on_one_database
@slow_retries
async def test_a_retry_cannot_repeat_a_call_as_its_approver_edited_it(app, api, model, home):
    await create_agent(api, ask=["createReservation"])
    stay = {"propertyId": home.id, "guestName": "Bo", "checkInAt": days(1), "checkOutAt": days(2)}
    stay |= {"status": "TENTATIVE"}
    first, again = (call("createReservation", **stay, totalAmount=each) for each in (90, "100.00"))
    model.script = in_order(first, http_error(500), again)
    event_id = await publish(api)
    await attempts_ended(api, event_id, 1)
    [action] = await pending(api)
    await api.mutate("approveAction", actionId=action["id"], editedArguments={"totalAmount": 100})
    app.clock.advance(minutes=11)
    [repeat] = (await settled(api, event_id))["sessions"][1]["actions"]
    assert (repeat["approvalStatus"], action["id"] in str(repeat["error"])) == ("REFUSED", True)


async def test_a_batch_is_halved_until_the_bad_event_stands_alone(api, model):
    await create_agent(api)
    model.script = lambda request: (
        http_error(500) if any(each["payload"]["bad"] for each in request.events) else say("Fine.")
    )
    ids = await publish_all(api, [{"payload": {"bad": n == 5}} for n in range(9)])
    await all_settled(api)
    events = (await nodes(api, "events", "status failedAttempts"))[::-1]
    assert events.pop(5) == {"status": "SKIPPED", "failedAttempts": 3}
    assert events == [{"status": "PROCESSED", "failedAttempts": 0}] * 8
    handled = [each for batch in batches(model) if ids[5] not in batch for each in batch]
    assert handled == ids[:5] + ids[6:]


@pytest.mark.parametrize("settings", [{"model_timeout_seconds": 1}])
async def test_a_bad_reply_changes_nothing_and_is_on_record(api, model, home):
    agent = await create_agent(api, auto=["createTask"])
    make = call("createTask", **home.task)
    for answer, failure, words in [
        (reply(make, stop_reason="max_tokens"), "ERROR", "cut short"),
        (reply(make, stop_reason="refusal"), "ERROR", "refused"),
        (reply(make, stop_reason="model_context_window_exceeded"), "ERROR", "context"),
        (reply(make, stop_reason="nul \0"), "ERROR", "unknown reason"),
        (reply(say("No call."), stop_reason="tool_use"), "ERROR", "malformed"),
        (reply(make | {"id": "twice"}, make | {"id": "twice"}), "ERROR", "malformed"),
        (reply(make, {"text": "no type"}), "ERROR", "malformed"),
        (html_page(), "ERROR", "malformed"),
        (http_error(400, "Bad \0 request"), "ERROR", "400"),
        (hang(), "TIMEOUT", "did not answer"),
    ]:
        model.script = in_order(answer)
        event = await settled(api, await publish(api))
        failed, completed = event["sessions"]
        assert (failed["failure"], failed["actions"]) == (failure, [])
        assert words in failed["error"]
        assert (completed["status"], event["failedAttempts"]) == ("COMPLETED", 1)
    assert await count(api, "tasks") == 0
    usage = await fetch(api, "agent", agent, "monthlyUsage { tokens }")
    assert usage["monthlyUsage"]["tokens"] == model.totals.total_tokens


async def test_a_reply_that_cannot_be_stored_is_still_paid_for(api, model, monkeypatch):
    async def broken(*_):
        monkeypatch.undo()
        raise RuntimeError("A fault in the engine")

    agent = await create_agent(api)
    monkeypatch.setattr("domain.sessions.turns.Stage.act", broken)
    event = await settled(api, await publish(api))
    assert [each["failure"] for each in event["sessions"]] == ["ERROR", None]
    usage = await fetch(api, "agent", agent, "monthlyUsage { tokens }")
    assert usage["monthlyUsage"]["tokens"] == model.totals.total_tokens


@on_one_database
async def test_an_unavailable_provider_charges_no_attempt(app, api, model):
    await create_agent(api)
    faults = [http_error(status) for status in (429, 529, 401, 403)]
    faults += [spend_cap(), spend_cap(self_set=True), closed_connection(), half_reply()]
    model.script = in_order(*faults)
    event_id = await publish(api)
    for number in range(1, len(faults) + 1):
        await attempts_ended(api, event_id, number)
        app.clock.advance(seconds=30)  # No pause is longer.
    event = await settled(api, event_id)
    assert event["failedAttempts"] == 0
    assert [each["failure"] for each in event["sessions"]] == ["PROVIDER_UNAVAILABLE"] * 8 + [None]


async def test_one_probe_at_a_time_takes_the_waiting_batches_in_turn(app, api, model):
    agent = await create_agent(api, batchBy="PROPERTY")
    await create_agent(api, eventTypes=["custom.other"], model="claude-haiku-5-5")
    places = [{"propertyId": await create(api, "Property", name=name)} for name in "ABC"]
    busy = http_error(429, retry_after=120)
    model.script = gate = Gate(busy)
    ids = await publish_all(api, places)
    await gate.reached(3)
    gate.open()
    for each in ids:
        await attempts_ended(api, each, 1)
    health = await fetch(api, "agent", agent, "health { problems { kind message } }")
    [problem] = health["health"]["problems"]
    assert (problem["kind"], "429" in problem["message"]) == ("PROVIDER_BACKING_OFF", True)
    await run_session(api, model, in_order(), type="custom.other")  # Other models go on.

    probed = []
    for _ in ids:
        model.script = gate = Gate(busy)
        app.clock.advance(seconds=100)
        await assert_nothing_starts(app, api, agent)
        assert gate.requests == []
        app.clock.advance(seconds=20)
        await gate.reached()
        await assert_nothing_starts(app, api, agent)
        [probe] = gate.requests
        probed.append(probe.events[0]["id"])
        gate.open()
        await attempts_ended(api, probed[-1], 2)
    assert sorted(probed) == ids

    model.script = in_order()
    app.clock.advance(seconds=120)
    await all_settled(api)
    assert await fetch(api, "agent", agent, "health { ok }") == {"health": {"ok": True}}


@on_one_database
async def test_retry_after_zero_does_not_make_a_busy_loop(api, model):
    await create_agent(api)
    model.script = in_order(http_error(529, retry_after=0))
    event = await settled(api, await publish(api), "createdAt")
    first, second = (datetime.fromisoformat(each["createdAt"]) for each in event["sessions"])
    assert second - first >= timedelta(seconds=1)


@on_one_database
@pytest.mark.parametrize("settings", [{"anthropic_api_key": None}])
async def test_with_no_key_events_wait_and_the_agent_says_why(api, model):
    agent = await create_agent(api)
    await publish(api)
    health = await fetch(api, "agent", agent, "health { waitingEvents problems { kind } }")
    assert health["health"] == {"waitingEvents": 1, "problems": [{"kind": "NO_API_KEY"}]}
    assert model.requests == []
