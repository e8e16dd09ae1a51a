"""What an agent is given, and what its sessions and its usage show."""

from nightdesk.scripted import call, play, say
from tests.engine.helpers import count, on_one_database, publish_all
from tests.support.scenes import create, create_agent, fetch, publish, settled


@on_one_database
async def test_an_agents_permissions_follow_its_tools(api):
    async def permissions():
        return (await fetch(api, "agent", agent, "member { permissions }"))["member"]["permissions"]

    agent = await create_agent(api, ask=["createTask"], auto=["getDevice"])
    assert await permissions() == ["modify_tasks", "view_devices", "view_tasks"]
    await api.mutate(
        "setToolModes", agentId=agent, tools=[{"name": "createTask", "mode": "DISABLED"}]
    )
    assert await permissions() == ["view_devices"]


@on_one_database
async def test_an_edit_of_an_older_version_is_refused(api):
    edit = {"agentId": await create_agent(api), "expectedVersion": 1}
    await api.mutate("updateAgent", **edit, instructions="First.")
    assert (await api.refused("updateAgent", **edit, instructions="Second.")).code == "CONFLICT"
    assert await fetch(api, "agent", edit["agentId"], "instructions") == {"instructions": "First."}


async def test_an_event_type_has_one_agent_at_a_time(api):
    stream = {"eventType": "custom.ping"}
    first = await create_agent(api, name="Climate")
    second = await create_agent(api, name="Security", eventTypes=[])
    error = await api.refused("assignStream", agentId=second, **stream)
    assert (error.code, "Climate" in error.message) == ("CONFLICT", True)
    await api.mutate("unassignStream", agentId=first, **stream)
    moved = await api.mutate("assignStream", "eventTypes", agentId=second, **stream)
    assert moved == {"eventTypes": ["custom.ping"]}


async def test_a_session_and_the_usage_summary_show_what_happened(api, model, home):
    agent = await create_agent(api, auto=["getDevice"])
    await create(api, "Memory", scope="ORGANIZATION", content="Check-out is at 11.")
    model.script = play(call("getDevice", deviceId=home.thermostat), say("All is well."))
    first, second = await publish_all(api, [{"payload": {"n": 1}}, {"payload": {"n": 2}}])
    selection = """status eventCount events { id } actions { toolName } memoriesLoaded { content }
        reasoning systemPrompt durationMs promptTokens completionTokens totalTokens"""
    [session] = (await settled(api, first, selection))["sessions"]

    spent = model.totals.total_tokens
    assert session.pop("promptTokens") + session.pop("completionTokens") == spent
    assert session.pop("durationMs") >= 0
    assert session.pop("systemPrompt").endswith("Look after the properties.")
    assert session == {
        "status": "COMPLETED",
        "eventCount": 2,
        "events": [{"id": first}, {"id": second}],
        "actions": [{"toolName": "getDevice"}],
        "memoriesLoaded": [{"content": "Check-out is at 11."}],
        "reasoning": "All is well.",
        "totalTokens": spent,
    }
    used = {"tokens": spent, "sessionCount": 1, "eventCount": 2, "actionCount": 1}
    for period, limit in (("dailyUsage", 5_000_000), ("monthlyUsage", 50_000_000)):
        usage = await fetch(api, "agent", agent, f"{period} {{ tokenLimit {' '.join(used)} }}")
        assert usage[period] == used | {"tokenLimit": limit}


async def test_a_sandbox_trial_does_not_use_up_the_live_events_key(api):
    agent = await create_agent(api, status="PAUSED")
    trial = {"agentId": agent, "event": {"type": "custom.ping", "idempotencyKey": "k"}}
    tried = await api.mutate("sendSandboxEvent", "id", **trial)
    assert await api.mutate("sendSandboxEvent", "id", **trial) == tried
    assert (await api.refused("sendSandboxEvent", dryRun=True, **trial)).code == "CONFLICT"
    assert await publish(api, idempotencyKey="k") != tried["id"]
    assert await count(api, "events(filter: {sandbox: false})") == 1


@on_one_database
async def test_a_filter_takes_a_thousand_names_at_most(api):
    query = "query($names: [String!]) { actions(filter: {toolNames: $names}) { totalCount } }"
    [error] = (await api.raw(query, {"names": ["search"] * 1001}))["errors"]
    assert error["extensions"] == {"code": "LIMIT_EXCEEDED", "field": "toolNames"}
