"""Walks the whole tool catalog through the scripted model, in each of the three modes."""

import json

import pytest

from nightdesk.scripted import call, play
from tests.support.scenes import ACTION, create_agent, run_session
from tests.support.tool_cases import Change, cases_for, read_back, staff, tool_kinds

QUERIES = """search listDepartments listTasks getTask listProperties getProperty listPropertyGroups
    getPropertyGroup listReservations getReservation listDevices getDevice refreshDeviceStatus
    listCodes getCode listTeamMembers getMember getOrganization getMyProfile recall_memories
    schedule_follow_up"""
MUTATIONS = """createTask updateTaskStatus deleteTask updateProperty updatePropertyStatus
    createReservation updateReservation cancelReservation updateCheckInState lockDevice unlockDevice
    setDeviceTemperature setDeviceMode createCode updateCode deleteCode inviteMember
    updateMemberRole suspendMember save_memory update_memory delete_memory"""
STANDARD = dict.fromkeys(QUERIES.split(), "QUERY") | dict.fromkeys(MUTATIONS.split(), "MUTATION")


@pytest.fixture
async def cases(api):
    return cases_for(await staff(api))


async def one_call(api, model, tool, case):
    session = await run_session(api, model, play(call(tool, **case.arguments)))
    [action] = session["actions"]
    return action


async def test_every_tool_runs_on_auto(api, model, cases):
    catalog = await tool_kinds(api)
    assert len(STANDARD) == 43
    assert STANDARD.items() <= catalog.items()
    assert cases.keys() == catalog.keys(), "Each tool needs a case in tests/support/tool_cases.py"
    await create_agent(api, auto=catalog)

    for tool, case in cases.items():
        if isinstance(case, Change):
            assert await read_back(api, case) != case.expected, tool
        action = await one_call(api, model, tool, case)
        outcome = action["approvalStatus"], action["executionStatus"], action["error"]
        assert outcome == ("AUTO_EXECUTED", "SUCCEEDED", None), tool
        if isinstance(case, Change):
            assert await read_back(api, case) == case.expected, tool
        else:
            assert catalog[tool] == "QUERY"
            [result] = model.requests[-1].results
            assert case.shows in json.dumps(result.content), tool


async def test_every_change_waits_on_ask_and_runs_once_approved(api, model, cases):
    await create_agent(api, ask=cases)
    for tool, case in cases.items():
        if isinstance(case, Change):
            action = await one_call(api, model, tool, case)
            assert (action["approvalStatus"], action["error"]) == ("PENDING", None), tool
            assert await read_back(api, case) != case.expected, tool
            action = await api.mutate("approveAction", ACTION, actionId=action["id"])
            assert (action["executionStatus"], action["error"]) == ("SUCCEEDED", None), tool
            assert await read_back(api, case) == case.expected, tool


async def test_every_tool_is_refused_when_disabled(api, model, cases):
    agent = await create_agent(api)
    changes = [case for case in cases.values() if isinstance(case, Change)]
    before = [await read_back(api, case) for case in changes]
    # With the others enabled, the agent holds the permissions that a disabled tool would need.
    for disabled in (list(cases)[::2], list(cases)[1::2]):
        modes = [
            {"name": tool, "mode": "DISABLED" if tool in disabled else "AUTO"} for tool in cases
        ]
        await api.mutate("setToolModes", agentId=agent, tools=modes)
        attempts = [call(tool, **cases[tool].arguments) for tool in disabled]
        session = await run_session(api, model, play(attempts))
        statuses = {each["toolName"]: each["approvalStatus"] for each in session["actions"]}
        assert statuses == dict.fromkeys(disabled, "REFUSED")
        assert set(model.requests[-1].tool_names) == cases.keys() - set(disabled)
        assert all(result.is_error for result in model.requests[-1].results)
    assert [await read_back(api, case) for case in changes] == before
