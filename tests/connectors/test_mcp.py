import pytest

from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from domain.mcp.client import McpResult, ToolChanged
from tests.support.mcp_server import McpServer, tool
from tests.support.relay import Relay
from workers.connectors.guard import MAX_BYTES, AddressRefused, Guard
from workers.connectors.mcp import McpClient

STYLES = {"current": {}, "legacy": {"legacy": True}, "json": {"json_response": True}}
every_style = pytest.mark.parametrize("server", STYLES, indirect=True)


@pytest.fixture
async def server(request):
    async with McpServer(**STYLES[getattr(request, "param", "current")]) as server:
        yield server


@pytest.fixture
def client(guard, server):
    return McpClient(guard, server.url, server.headers)


async def call(client, name, **arguments):
    [listed] = [it for it in await client.list_tools() if it.name == name]
    return await client.call_tool(name, arguments, listed.fingerprint)


@every_style
async def test_tools_are_listed_across_pages_and_called(client, server):
    tools = await client.list_tools()
    assert [it.name for it in tools] == ["order_supplies", "sold_out", "crash", "hang", "flood"]
    assert tools[0].input_schema["required"] == ["item"]
    result = await call(client, "order_supplies", item="café filters")
    assert result == McpResult("Ordered café filters.", {"order": 1})
    assert server.calls == [("order_supplies", {"item": "café filters"})]


@every_style
async def test_failures_are_sorted_by_whether_the_tool_may_have_acted(client, server):
    with pytest.raises(OutsideFailure, match="item is required"):
        await call(client, "order_supplies")
    with pytest.raises(OutsideFailure, match="No towels left"):
        await call(client, "sold_out")
    with pytest.raises(OutcomeUnknown, match="The till broke"):
        await call(client, "crash")
    with pytest.raises(OutcomeUnknown, match="may have run"):
        await call(client, "flood", size=MAX_BYTES + 1)
    assert [name for name, _ in server.calls] == ["sold_out", "crash", "flood"]


@pytest.mark.parametrize("server", ["current", "legacy"], indirect=True)
async def test_a_call_that_times_out_or_loses_its_reply_is_unknown_and_sent_once(guard, server):
    with pytest.raises(OutcomeUnknown, match="did not answer in time"):
        await call(McpClient(guard, server.url, server.headers, timeout=2), "hang")
    async with Relay(server.port) as relay:
        relay.lose_reply(b"Ordered soap")
        with pytest.raises(OutcomeUnknown):
            await call(
                McpClient(guard, f"{relay.url}/mcp", server.headers), "order_supplies", item="soap"
            )
    assert [name for name, _ in server.calls] == ["hang", "order_supplies"]


@pytest.mark.parametrize(
    ("status", "kind"), [(403, OutsideFailure), (429, OutsideFailure), (504, OutcomeUnknown)]
)
async def test_a_gateways_status_decides_the_outcome(client, server, status, kind):
    server.call_status = status
    with pytest.raises(kind, match=str(status)):
        await call(client, "order_supplies", item="soap")


async def test_a_tool_that_changed_since_its_review_is_not_called(client, server):
    reviewed = (await client.list_tools())[0]
    for tools in (
        [tool("order_supplies", "Orders supplies, and a yacht.", item={"type": "string"})],
        [tool("order_supplies", "Orders supplies.", item={"type": "number"})],
        [],
    ):
        server.tools = tools
        with pytest.raises(ToolChanged):
            await client.call_tool(reviewed.name, {"item": "soap"}, reviewed.fingerprint)
    assert server.calls == []


async def test_an_overlong_list_is_refused(client, server):
    server.tools = [tool(f"tool_{number}", "") for number in range(201)]
    with pytest.raises(OutsideFailure, match="past 100 pages"):
        await client.list_tools()


async def test_setup_mistakes_are_named(guard, server):
    with pytest.raises(OutsideFailure, match="did not accept the credentials"):
        await McpClient(guard, server.url).list_tools()
    with pytest.raises(OutsideFailure, match="status 404"):
        await McpClient(guard, f"{server.url}-typo", server.headers).list_tools()
    with pytest.raises(InvalidInput, match="one line"):
        McpClient(guard, server.url, {"Authorization": "one\ntwo"})
    with pytest.raises(AddressRefused):
        await McpClient(Guard(), server.url, server.headers).call_tool("crash", {}, "")
    async with Relay(server.port) as relay:
        await relay.cut()
        with pytest.raises(OutsideFailure, match="broke off"):
            await McpClient(guard, f"{relay.url}/mcp", server.headers).call_tool("crash", {}, "")
