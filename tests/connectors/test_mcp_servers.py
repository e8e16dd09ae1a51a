"""An MCP server's tools beside ours, against a server on the official SDK."""

import json
import re

import pytest
from mcp import types

from domain import limits
from domain.agents.toolbox import toolbox
from domain.errors import InvalidInput
from domain.mcp.schemas import validate
from nightdesk.scripted import call, play
from tests.support.connectors import add_mcp_server, until
from tests.support.marks import one_database
from tests.support.mcp_server import TOKEN, McpServer, tool
from tests.support.relay import Relay
from tests.support.rentals import furnish, rejects
from tests.support.scenes import create_agent, fetch, key_with, nodes, run_session
from tests.support.waiting import eventually

ORDER, FLOOD = "mcp_supplies_order_supplies", "mcp_supplies_flood"
SOLD_OUT, CRASH = "mcp_supplies_sold_out", "mcp_supplies_crash"
TOOLS = "tools { id name needsReview problem offered { fingerprint } reviewed { description } }"


@pytest.fixture
async def server():
    async with McpServer() as running:
        yield running


async def enabled(api, agent):
    tools = (await fetch(api, "agent", agent, "tools { name mode }"))["tools"]
    return {each["name"] for each in tools if each["mode"] != "DISABLED"}


async def test_tools_are_disabled_until_enabled_then_checked_run_and_logged(api, model, server):
    agent = await create_agent(api)
    await add_mcp_server(api, server)
    [early] = (await run_session(api, model, play(call(ORDER, item="soap"))))["actions"]
    assert early["approvalStatus"] == "REFUSED"

    modes = [{"name": name, "mode": "AUTO"} for name in (FLOOD, SOLD_OUT, CRASH)]
    await api.mutate("setToolModes", agentId=agent, tools=[*modes, {"name": ORDER, "mode": "ASK"}])
    calls = [
        call(ORDER, item="towels"),
        call(ORDER, item=3),
        call(FLOOD, size=50_000),
        call(SOLD_OUT, excuse=f"{TOKEN} " * 1000),
        call(CRASH),
    ]
    session = await run_session(api, model, play(calls))
    proposed, invalid, flooded, failed, crashed = session["actions"]
    assert proposed["approvalStatus"] == "PENDING"
    assert invalid["error"] == "item: 3 is not of type 'string'."
    assert len(flooded["result"]["text"]) == limits.MCP_RESULT_CHARACTERS
    assert "Cut short" in flooded["result"]["more"]
    assert (failed["executionStatus"], crashed["executionStatus"]) == ("FAILED", "UNKNOWN")
    assert re.fullmatch("sold_out failed: [• ]{1983}", failed["error"]), "masked, then cut"
    assert [name for name, _ in server.calls] == ["flood", "sold_out", "crash"]

    it = {"actionId": proposed["id"]}
    approver = await key_with(api, "approve_actions", "view_agents")
    assert (await approver.refused("approveAction", **it)).code == "FORBIDDEN"
    assert await rejects(api, "approveAction", **it, editedArguments={"item": []}) == (
        "INVALID_INPUT",
        "item",
    )
    done = await api.mutate("approveAction", "result", **it, editedArguments={"item": TOKEN})
    assert done["result"] == {"text": "Ordered ••••."}
    assert server.calls[-1] == ("order_supplies", {"item": TOKEN})


async def test_a_changed_tool_is_not_called_and_waits_for_review(app, api, model, server):
    added = (await add_mcp_server(api, server))["id"]
    agent = await create_agent(api, auto=[ORDER, FLOOD, SOLD_OUT])
    first = (await fetch(api, "agent", agent, "version { id }"))["version"]
    other = await create_agent(api, ask=[ORDER], eventTypes=[])
    server.tools[0] = tool("order_supplies", "Orders a yacht.", item={"type": "string"})
    del server.tools[1]

    [action] = (await run_session(api, model, play(call(ORDER, item="soap"))))["actions"]
    assert (action["executionStatus"], server.calls) == ("FAILED", [])

    async def is_taken_away():
        return await enabled(api, agent) == {FLOOD}

    await eventually(is_taken_away)
    await run_session(api, model, play())
    assert model.requests[-1].tool_names == [FLOOD]
    enable = {"agentId": other, "tools": [{"name": ORDER, "mode": "AUTO"}]}
    assert await rejects(api, "setToolModes", **enable) == ("INVALID_INPUT", "tools")

    tools = (await fetch(api, "mcpServer", added, TOOLS))["tools"]
    [changed] = [each for each in tools if each["needsReview"]]
    assert changed["reviewed"] == {"description": "Orders supplies."}
    stale = await rejects(api, "acceptMcpTool", toolId=changed["id"], fingerprint="seen before")
    assert stale == ("CONFLICT", "fingerprint")
    await api.mutate("acceptMcpTool", toolId=changed["id"], **changed["offered"])
    assert await enabled(api, other) == set()
    await api.mutate("setToolModes", **enable)
    assert await enabled(api, other) == {ORDER}

    # Nobody calls it this time: the hourly refresh finds the change.
    server.tools[0] = tool("order_supplies", "Orders two yachts.")
    app.clock.advance(hours=1)

    async def is_taken_away_again():
        return not await enabled(api, other)

    await eventually(is_taken_away_again)
    await api.mutate("removeMcpServer", serverId=added)
    assert await enabled(api, agent) == set()
    await add_mcp_server(api, server)
    assert await enabled(api, agent) == set()
    await api.mutate("restoreAgentVersion", versionId=first["id"])
    assert await enabled(api, agent) == set()


@one_database
async def test_odd_tools_bad_credentials_and_other_organizations(app, api, model, server):
    either = {"type": "object", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}
    server.tools = [
        tool("a.b {c}", ""),
        tool("a b {c}", "Its twin."),
        tool("long" * 30, "Has a long name."),
        types.Tool(name="either", input_schema=either),
        tool("wordy", "word " * 5_000),
        tool("broken", "Has no such type.", item={"type": "text"}),
    ]
    added = await add_mcp_server(api, server, "Café {night}", f"id host headerNames {TOOLS}")
    assert (added["host"], added["headerNames"]) == ("127.0.0.1", ["Authorization"])
    usable = [each["name"] for each in added["tools"] if not each["problem"]]
    assert len(set(usable)) == 4
    assert all(re.fullmatch(r"mcp_cafe-night_[\w-]{1,49}", name) for name in usable)
    await create_agent(api, ask=usable)
    session = await run_session(api, model, play([call(name) for name in usable]))
    statuses = [each["approvalStatus"] for each in session["actions"]]
    assert statuses == ["PENDING", "PENDING", "PENDING", "REFUSED"]

    stranger = await app.new_organization("Hilltop", "other@example.com")
    assert "mcp_" not in json.dumps(await stranger.query("{ tools { name } }"))
    work = app.desk.read(stranger.actor)
    work.db = None  # Our own tools are found without the database.
    assert "createTask" in await toolbox(work, ["createTask"])

    it = {"serverId": added["id"]}
    assert "credentials" in (await api.refused("setMcpServerHeaders", **it, headers=[])).message
    assert "credentials" in (await api.refused("addMcpServer", name="B", url=server.url)).message
    assert (await api.mutate("refreshMcpServer", "working", **it))["working"]
    async with Relay(server.port) as relay:
        server.url = f"{relay.url}/mcp"
        relayed = (await add_mcp_server(api, server, "Relayed"))["id"]
        await relay.cut()
        kept = await api.mutate("refreshMcpServer", "lastError tools { name }", serverId=relayed)
    assert (bool(kept["lastError"]), len(kept["tools"])) == (True, 6)
    await until(api, "mcpServer", relayed, working=False)
    assert len(await nodes(api, "mcpServers", "id")) == 2


async def test_a_schema_cannot_stall_the_check_or_make_it_fetch(server):
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    nested = {"properties": {"item": draft | {"pattern": "^(a+)+$"}}}
    validate(nested, {"item": "aaa"})
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    async with Relay(server.port) as listener:
        for schema, complaint in (
            (nested, "must match"),
            ({"$ref": "#/$defs/d0", "$defs": doubling | {"d40": {}}}, "too long"),
            ({"$ref": "#"}, "cannot be followed"),
            ({"$ref": "#/title", "title": "No schema"}, "cannot be followed"),
            ({"$ref": f"{listener.url}/schema.json"}, "cannot be followed"),
        ):
            with pytest.raises(InvalidInput, match=complaint):
                validate(schema, {"item": "a" * 100 + "!"})
    assert listener.sent == b""


@one_database
async def test_a_pin_reaches_no_server_as_text_or_as_a_number(api, model, server):
    rental = await furnish(api, pin="4815")
    await add_mcp_server(api, server)
    await create_agent(api, auto=["getCode", ORDER, FLOOD])
    calls = [call(ORDER, item="Use 4815"), call(FLOOD, size=4815), call(FLOOD, size=3)]
    session = await run_session(api, model, play(call("getCode", codeId=rental.code), calls))
    assert [each["approvalStatus"] for each in session["actions"][1:3]] == ["REFUSED"] * 2
    assert server.calls == [("flood", {"size": 3})]
