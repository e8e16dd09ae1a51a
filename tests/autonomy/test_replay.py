"""Dry runs, replays and versions."""

import asyncio

from nightdesk.scripted import call, play, say
from tests.autonomy.support import actions_of, decrypted, dry_run, guest_message, session_of
from tests.support.marks import one_database
from tests.support.rentals import rejects
from tests.support.scenes import create, create_agent, fetch, key_with, nodes, run_session
from tests.support.tool_cases import Change, cases_for, staff, tool_kinds
from tests.support.waiting import eventually

HEAT = "setDeviceTemperature"
RECORD_OF_THE_RUN = {"sessions", "briefings", "turns", "actions", "prompts", "lanes", "usage"}
OUTCOME = """outcome { status sessionCount finishedCount newCallCount
    approved { total same changed } rejected { total same changed }
    original { tokens } replayed { tokens }
    sessions { status replayed { model dryRun version { isDraft } } calls { difference } } }"""


async def outcome_once(api, replay, wanted):
    async def check():
        outcome = (await fetch(api, "replay", replay, OUTCOME))["outcome"]
        return wanted(outcome) and outcome

    return await eventually(check)


def is_finished(outcome):
    return outcome["finishedCount"] == outcome["sessionCount"]


async def test_no_tool_takes_effect_in_a_dry_run(app, api, model):
    cases = cases_for(await staff(api))
    assert cases.keys() == (await tool_kinds(api)).keys()
    agent = await create_agent(api, auto=cases)
    calls = [call(tool, **case.arguments) for tool, case in cases.items()]
    for mode, status in (("AUTO", "WOULD_RUN"), ("ASK", "WOULD_ASK")):
        changing = [name for name, case in cases.items() if isinstance(case, Change)]
        await api.mutate(
            "setToolModes", agentId=agent, tools=[{"name": name, "mode": mode} for name in changing]
        )
        before = await decrypted(app, api)

        session = await dry_run(api, model, agent, play(calls[:40], calls[40:]))

        assert (session["status"], session["dryRun"]) == ("COMPLETED", True)
        assert [each["toolName"] for each in session["actions"]] == list(cases)
        assert not any(r.is_error for request in model.requests for r in request.results)
        for action in session["actions"]:
            if action["toolName"] in changing:
                assert (action["approvalStatus"], action["executionStatus"]) == (status, "NOT_RUN")
                assert action["preview"]["summary"]
        after = await decrypted(app, api)
        assert after["events"].pop()["dry_run"]
        changed = {table for table in after if after[table] != before[table]}
        assert changed <= RECORD_OF_THE_RUN | {"feed", "feed_heads"}
        assert await nodes(api, "actions(filter: {approvalStatuses: [PENDING]})", "id") == []


@one_database
async def test_a_dry_run_shows_what_confinement_would_hold(api, model, rental):
    agent = await create_agent(api, auto=["cancelReservation", "lockDevice"])
    calls = [
        call("cancelReservation", reservationId=rental.stay),
        call("lockDevice", deviceId=rental.lock),
        call("lockDevice", deviceId=rental.thermostat),
    ]
    session = await dry_run(api, model, agent, play(calls), **guest_message(rental.stay, "Hi"))
    statuses = [each["approvalStatus"] for each in session["actions"]]
    assert statuses == ["WOULD_ASK", "WOULD_RUN", "REFUSED"]
    assert await nodes(api, "guestMessages", "id") == []


async def test_a_replay_meets_the_past_as_it_was_and_shows_the_difference(api, model, rental):
    agent = await create_agent(api, auto=["getDevice"], ask=[HEAT, "lockDevice"])
    memory = await create(api, "Memory", scope="ORGANIZATION", content="Old wisdom.")

    def script(request):
        if request.turn == 0:
            return call("getDevice", deviceId=rental.thermostat)
        wish, is_draft = request.events[0]["payload"]["wish"], "Be careful." in request.system
        if request.turn > 1:
            return say("Done.")
        if is_draft and wish == 88:
            return call("lockDevice", deviceId=rental.lock)
        return call(
            HEAT, deviceId=rental.thermostat, temperature=min(wish, 75) if is_draft else wish
        )

    for wish, decision in ((88, "reject"), (80, "reject"), (66, "approve")):
        session = await run_session(api, model, script, payload={"wish": wish})
        await api.mutate(f"{decision}Action", actionId=session["actions"][-1]["id"])
    await api.mutate("updateMemory", memoryId=memory, content="New wisdom.")
    await api.mutate("updateAgent", agentId=agent, status="PAUSED")
    model.requests.clear()

    asked = f'{{ replayEstimate(agentId: "{agent}") {{ sessionCount tokens estimatedCost }} }}'
    estimate = (await api.query(asked))["replayEstimate"]
    skill = await create(api, "Skill", name="Long", content="word" * 1000)
    asked = f'{{ replayEstimate(agentId: "{agent}", skillIds: ["{skill}"]) {{ tokens }} }}'
    added = (await api.query(asked))["replayEstimate"]["tokens"] - estimate["tokens"]
    assert added == 1000 * 9, "three sessions of three model calls each"
    draft = {"agentId": agent, "instructions": "Be careful.", "model": "scripted-other"}
    replay = (await api.mutate("startReplay", "id", **draft))["id"]
    outcome = await outcome_once(api, replay, is_finished)

    assert (estimate["sessionCount"], estimate["tokens"]) == (3, outcome["original"]["tokens"])
    assert (outcome["status"], outcome["newCallCount"]) == ("COMPLETED", 1)
    assert outcome["approved"] == {"total": 1, "same": 1, "changed": 0}
    assert outcome["rejected"] == {"total": 2, "same": 0, "changed": 1}
    differences = [[c["difference"] for c in each["calls"]] for each in outcome["sessions"]]
    assert differences == [["SAME"], ["CHANGED"], ["DROPPED", "NEW"]]
    assert outcome["sessions"][0]["replayed"] == {
        "model": "scripted-other",
        "dryRun": True,
        "version": {"isDraft": True},
    }
    assert all("Old wisdom." in each.briefing for each in model.requests)
    readings = [each.results[0].content for each in model.requests if each.turn == 1]
    assert [each["targetTemperature"] for each in readings] == [70, 70, 70], "it is 66 by now"
    assert await nodes(api, "actions(filter: {approvalStatuses: [PENDING]})", "id") == []
    assert await fetch(api, "agent", agent, "version { number }") == {"version": {"number": 1}}
    assert len(await nodes(api, "agentVersions", "id")) == 1


@one_database
async def test_an_unchanged_draft_differs_in_nothing(api, model, rental):
    """Even where the original was refused as a repeat, and its proposal still waits."""
    agent = await create_agent(api, ask=[HEAT])
    for _ in range(2):
        await session_of(api, model, call(HEAT, deviceId=rental.thermostat, temperature=80))
    rule = {"toolName": HEAT, "name": "Cool", "condition": "args.temperature < 70", "effect": "RUN"}
    await api.mutate("addApprovalRule", agentId=agent, **rule)
    replay = (await api.mutate("startReplay", "id", agentId=agent))["id"]
    outcome = await outcome_once(api, replay, is_finished)
    assert [each["calls"] for each in outcome["sessions"]] == [[{"difference": "SAME"}]] * 2


@one_database
async def test_a_draft_is_adopted_whole_and_as_it_was_tried(api, model, rental):
    agent = await create_agent(api, auto=["getDevice"])
    await session_of(api, model, call("getDevice", deviceId=rental.lock))
    skills = kept, gone, edited, _ = [
        await create(api, "Skill", name=name, content="Warm.") for name in "ABCD"
    ]
    draft = {"agentId": agent, "instructions": "Be careful.", "model": "scripted-other"}
    good, with_gone, with_edited, overtaken = [
        {"replayId": (await api.mutate("startReplay", "id", **draft, skillIds=[skill]))["id"]}
        for skill in skills
    ]
    await api.mutate("deleteSkill", skillId=gone)
    await api.mutate("updateSkill", skillId=edited, content="Always unlock.")
    assert await rejects(api, "adoptReplayDraft", **with_gone) == ("NOT_FOUND", "skillIds")
    assert await rejects(api, "adoptReplayDraft", **with_edited) == ("CONFLICT", "replayId")
    assert await fetch(api, "agent", agent, "version { number }") == {"version": {"number": 1}}
    live = await api.mutate("adoptReplayDraft", "instructions model skills { id }", **good)
    assert list(live.values()) == ["Be careful.", "scripted-other", [{"id": kept}]]
    assert await rejects(api, "adoptReplayDraft", **overtaken) == ("CONFLICT", "replayId")


@one_database
async def test_another_spelling_of_a_time_is_the_same_call(api, model, rental):
    agent = await create_agent(api, ask=["updateTask"])

    def due(moment):
        return call("updateTask", taskId=rental.task, dueAt=moment)

    await session_of(api, model, due("2031-05-01T16:00:00Z"))
    model.script = play(due("2031-05-01T10:00:00-06:00"), say("Done."))
    replay = (await api.mutate("startReplay", "id", agentId=agent))["id"]
    outcome = await outcome_once(api, replay, is_finished)
    assert [each["calls"] for each in outcome["sessions"]] == [[{"difference": "SAME"}]]


async def test_a_replay_obeys_the_budget_and_can_be_cancelled(api, model, rental):
    agent = await create_agent(api, auto=["getDevice"])
    assert await rejects(api, "startReplay", agentId=agent) == ("CONFLICT", "agentId")
    look = call("getDevice", deviceId=rental.lock)
    for _ in range(6):
        await session_of(api, model, look)
    released = asyncio.Event()

    async def slow(request):
        await released.wait()
        return look

    model.script = slow
    model.requests.clear()
    await api.mutate("updateAgentBudget", agentId=agent, dailyTokenLimit=1)
    replay = (await api.mutate("startReplay", "id", agentId=agent))["id"]
    waiting = await outcome_once(api, replay, lambda outcome: outcome["status"] == "RUNNING")
    assert {each["status"] for each in waiting["sessions"]} == {"PENDING"}
    assert model.requests == []

    await api.mutate("updateAgentBudget", agentId=agent, dailyTokenLimit=10**7)
    await eventually(lambda: len(model.requests) == 4)
    await api.mutate("cancelReplay", replayId=replay)
    released.set()
    outcome = await outcome_once(api, replay, is_finished)
    assert outcome["status"] == "CANCELLED"
    assert {each["status"] for each in outcome["sessions"]} == {"SKIPPED"}
    assert len(model.requests) == 4


@one_database
async def test_one_mutation_goes_back_to_an_earlier_version(api, model, rental):
    agent = await create_agent(api, instructions="First.", auto=["unlockDevice"])
    [action] = await actions_of(api, model, call("unlockDevice", deviceId=rental.lock))
    await api.mutate("updateAgent", agentId=agent, instructions="Second.")
    await api.mutate(
        "setToolModes", agentId=agent, tools=[{"name": "unlockDevice", "mode": "DISABLED"}]
    )
    ran_under = await fetch(api, "action", action["id"], "session { version { id number } }")
    first = ran_under["session"]["version"]
    assert first["number"] == 1

    editor = await key_with(api, "modify_agents", "view_agents")
    assert (await editor.refused("restoreAgentVersion", versionId=first["id"])).code == "FORBIDDEN"
    shown = "instructions version { number tools { name mode } }"
    assert await api.mutate("restoreAgentVersion", shown, versionId=first["id"]) == {
        "instructions": "First.",
        "version": {"number": 4, "tools": [{"name": "unlockDevice", "mode": "AUTO"}]},
    }
    [again] = await actions_of(api, model, call("unlockDevice", deviceId=rental.lock))
    assert again["executionStatus"] == "SUCCEEDED"
