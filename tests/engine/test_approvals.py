"""Deciding on proposals."""

from nightdesk.scripted import call
from tests.engine.helpers import count, in_order, pending
from tests.support.scenes import ACTION, create_agent, fetch, key_with, nodes, run_session
from tests.support.waiting import eventually


async def propose(api, model, *calls):
    await run_session(api, model, in_order(list(calls)))
    return [each["id"] for each in await pending(api, len(calls))]


async def test_an_approver_needs_the_tools_own_permission_too(api, model, home):
    await create_agent(api, ask=["createTask"])
    [action] = await propose(api, model, call("createTask", **home.task))
    for permissions in (["approve_actions"], ["modify_tasks"]):
        narrow = await key_with(api, "view_agents", *permissions)
        for decision in ("approveAction", "rejectAction"):
            assert (await narrow.refused(decision, actionId=action)).code == "FORBIDDEN"
    enough = await key_with(api, "view_agents", "approve_actions", "modify_tasks")
    await enough.mutate("approveAction", actionId=action)
    assert await count(api, "tasks") == 1
    for decision in ("approveAction", "rejectAction"):
        error = await api.refused(decision, actionId=action)
        assert (error.code, "APPROVED" in error.message) == ("CONFLICT", True)


async def test_bad_edits_and_a_disabled_tool_leave_the_action_pending(api, model, home):
    agent = await create_agent(api, ask=["createTask"])
    [action] = await propose(api, model, call("createTask", **home.task))
    for edits in ({"name": ""}, {"priority": "SOON"}, {"propertyId": "prop_x"}, {"x": 1}, [1]):
        error = await api.refused("approveAction", actionId=action, editedArguments=edits)
        assert error.code == "INVALID_INPUT"
    tool = {"name": "createTask"}
    await api.mutate("setToolModes", agentId=agent, tools=[tool | {"mode": "DISABLED"}])
    assert (await api.refused("approveAction", actionId=action)).code == "CONFLICT"

    await api.mutate("setToolModes", agentId=agent, tools=[tool | {"mode": "ASK"}])
    edits = {"name": "Replace the heater"}
    approved = await api.mutate("approveAction", ACTION, actionId=action, editedArguments=edits)
    assert (approved["arguments"], approved["editedArguments"]) == (home.task, home.task | edits)
    assert await nodes(api, "tasks", "name") == [edits]


async def test_an_approved_call_runs_as_the_agent_and_stays_approved_if_it_fails(api, model, home):
    agent = await create_agent(api, ask=["setDeviceTemperature", "save_memory"])
    heat, remember = await propose(
        api,
        model,
        call("setDeviceTemperature", deviceId=home.thermostat, temperature=70),
        call("save_memory", scope="PROPERTY", scopeId=home.id, content="Runs warm."),
    )
    await api.mutate("simulateDevice", deviceId=home.thermostat, status="OFFLINE")
    failed = await api.mutate("approveAction", ACTION, actionId=heat)
    assert (failed["approvalStatus"], failed["executionStatus"]) == ("APPROVED", "FAILED")
    assert "offline" in failed["error"]

    await api.mutate("approveAction", actionId=remember)
    [version] = await nodes(api, "memoryVersions", "author { id }")
    assert version["author"] == (await fetch(api, "agent", agent, "member { id }"))["member"]


async def test_only_a_tool_with_a_deadline_lets_its_proposals_expire(app, api, model, home):
    tools = [
        {"name": "createTask", "mode": "ASK"},
        {"name": "setDeviceTemperature", "mode": "ASK", "deadlineMinutes": 30},
    ]
    await create_agent(api, tools=tools)
    heat = call("setDeviceTemperature", deviceId=home.thermostat, temperature=70)
    patient, urgent = await propose(api, model, call("createTask", **home.task), heat)
    app.clock.advance(minutes=30)
    assert (await api.refused("approveAction", actionId=urgent)).code == "CONFLICT"
    await eventually(lambda: count(api, "actions(filter: {approvalStatuses: [EXPIRED]})"))

    app.clock.advance(days=400)
    approved = await api.mutate("approveAction", "executionStatus", actionId=patient)
    assert approved == {"executionStatus": "SUCCEEDED"}
    assert len(await propose(api, model, heat)) == 1  # An expired proposal blocks no new one.
