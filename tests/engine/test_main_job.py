"""An event comes in, the model acts, and a person approves it live."""

import pytest

from nightdesk.scripted import call, play, say, thinking
from tests.support.scenes import create_agent, fetch, nodes, publish, run_session, settled

INBOX = """subscription {
  pendingActions { kind cursor action { id toolName executionStatus preview { summary } } }
}"""
PROGRESS = """subscription($session: ID) {
  sessionProgress(sessionId: $session) { kind text session { id } action { toolName } }
}"""


@pytest.mark.parametrize("transport", ["ws", "sse"])
async def test_an_event_becomes_a_proposal_that_runs_once_approved(api, model, home, transport):
    await create_agent(api, auto=["getDevice", "setDeviceTemperature"], ask=["createTask"])
    model.script = play(
        [thinking("Look first."), call("getDevice", deviceId=home.thermostat)],
        [
            say("It is too warm."),
            call("setDeviceTemperature", deviceId=home.thermostat, temperature=72),
            call("createTask", **home.task),
        ],
        say("Turned it down."),
    )
    async with (
        api.subscribe(INBOX, transport=transport) as inbox,
        api.subscribe(PROGRESS, transport=transport) as progress,
    ):
        assert [each["kind"] for each in await inbox.until("SYNCED")] == ["RESET", "SYNCED"]
        await progress.until("SYNCED")
        event_id = await publish(api, propertyId=home.id, payload={"current": 88})

        proposed = await inbox.next()
        assert (proposed["kind"], proposed["action"]["executionStatus"]) == ("PROPOSED", "NOT_RUN")
        assert "Inspect the heater" in proposed["action"]["preview"]["summary"]
        steps = await progress.until("FINISHED")
        assert await nodes(api, "tasks", "name") == []

        approved = await api.mutate(
            "approveAction", "executionStatus decidedBy { name }", actionId=proposed["action"]["id"]
        )
        assert approved == {"executionStatus": "SUCCEEDED", "decidedBy": {"name": "owner"}}
        assert [each["kind"] for each in await inbox.until("EXECUTED")] == ["DECIDED", "EXECUTED"]

    assert [
        (each["kind"], each["text"] or (each["action"] or {}).get("toolName")) for each in steps
    ] == [
        ("STARTED", None),
        ("ACTION", "getDevice"),
        ("TEXT", "It is too warm."),
        ("ACTION", "setDeviceTemperature"),
        ("ACTION", "createTask"),
        ("TEXT", "Turned it down."),
        ("FINISHED", None),
    ]
    assert await nodes(api, "tasks", "name") == [{"name": "Inspect the heater"}]
    assert await fetch(api, "device", home.thermostat, "targetTemperature") == {
        "targetTemperature": 72
    }
    [session] = (await settled(api, event_id))["sessions"]
    assert session["totalTokens"] == model.totals.total_tokens
    assert model.requests[0].tool_names == ["createTask", "getDevice", "setDeviceTemperature"]
    assert model.requests[0].events[0]["payload"] == {"current": 88}
    assert "has not run" in str(model.requests[2].results[1].content)

    async with api.subscribe(PROGRESS, transport=transport, session=session["id"]) as replay:
        assert (await replay.rest())[:-1] == steps


async def test_invalid_unknown_and_disabled_calls_are_refused_on_record(api, model, home):
    await create_agent(api, auto=["setDeviceTemperature"], ask=["createTask"])
    calls = [
        call("setDeviceTemperature", deviceId=home.thermostat, temperature="warm"),
        call("createTask", **home.task | {"name": "nul \0"}),
        call("createTask", **home.task | {"propertyId": "prop_unknown"}),
        call("setDeviceTemperature", deviceId=home.thermostat, temperature=10**30),
        call("deleteTask", taskId="x"),
        call("launchRocket"),
    ]
    session = await run_session(api, model, play(calls))

    assert session["status"] == "COMPLETED"
    assert [each["approvalStatus"] for each in session["actions"]] == ["REFUSED"] * 6
    assert all(result.is_error for result in model.requests[1].results)
    named = [
        "temperature",
        "name",
        "propertyId",
        "temperature",
        "deleteTask",
        "launchRocket",
    ]
    assert all(name in each["error"] for name, each in zip(named, session["actions"], strict=True))
    assert await nodes(api, "tasks", "id") == []
