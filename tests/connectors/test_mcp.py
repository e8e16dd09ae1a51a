import asyncio
import logging
from base64 import b64encode

import pytest
from mcp import MCPError, types

from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from domain.mcp.client import McpResult, ToolChanged, ToolFailed
from tests.support.mcp_server import McpServer, answer, status, tool
from tests.support.relay import Relay
from workers.connectors.guard import MAX_BYTES, AddressRefused, Guard
from workers.connectors.mcp import McpClient

STYLES = {
    "current": {},
    "legacy": {"legacy": True},
    "json": {"json_response": True},
    "resumable": {"legacy": True, "resumable": True},
}


def styles(*names):
    return pytest.mark.parametrize("server", names, indirect=True)


every_style = styles("current", "legacy", "json")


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


@pytest.fixture
async def order(client, server):
    server.tools = server.tools[:1]
    [listed] = await client.list_tools()
    return lambda: client.call_tool(listed.name, {"item": "soap"}, listed.fingerprint)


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
    with pytest.raises(OutsideFailure, match="No towels left"):
        await call(client, "sold_out")
    with pytest.raises(OutcomeUnknown, match="The till broke"):
        await call(client, "crash")
    with pytest.raises(OutcomeUnknown, match="may have run"):
        await call(client, "flood", size=MAX_BYTES + 1)
    assert [name for name, _ in server.calls] == ["sold_out", "crash", "flood"]


@styles("current", "legacy")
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


async def test_only_a_gateways_refusal_proves_that_nothing_ran(server, order):
    for kind, codes in ((OutsideFailure, (403, 404, 429)), (OutcomeUnknown, (408, 424, 504))):
        for code in codes:
            server.instead["tools/call"] = status(code)
            with pytest.raises(kind, match=str(code)):
                await order()
    assert server.received.count("tools/call") == 6


@styles("current", "legacy")
async def test_an_error_that_a_tools_body_can_raise_is_unknown(server, order):
    codes = [types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.MISSING_REQUIRED_CLIENT_CAPABILITY]
    for code in codes:

        async def fail(_, code=code):
            raise MCPError(code, "Paid, but not shipped.")

        server.then = fail
        with pytest.raises(OutcomeUnknown, match="Paid, but not shipped"):
            await order()
    assert len(server.calls) == len(codes)


@styles("legacy")
async def test_a_call_in_an_expired_session_fails_and_the_next_starts_anew(server, order):
    async def expired(scope, receive, send):
        headers = dict(scope["headers"]) | {b"mcp-session-id": b"expired"}
        await server.app(scope | {"headers": list(headers.items())}, receive, send)

    server.instead["tools/call"] = lambda _: expired
    with pytest.raises(OutsideFailure, match="Session not found"):
        await order()
    del server.instead["tools/call"]
    assert (await order()).text == "Ordered soap."
    assert len(server.calls) == 1


async def test_a_redirect_is_followed_before_the_call_and_never_by_it(guard, server):
    client = McpClient(guard, f"{server.url}/", server.headers)
    assert (await call(client, "order_supplies", item="soap")).text == "Ordered soap."
    assert server.received.count("tools/call") == 1
    server.instead["tools/call"] = status(307, location="/mcp")
    with pytest.raises(OutcomeUnknown, match="redirects"):
        await call(client, "order_supplies", item="soap")
    assert server.received.count("tools/call") == 2


async def test_a_redirect_takes_no_secret_to_another_server_or_the_log(client, server, caplog):
    caplog.set_level(logging.INFO)
    async with Relay(server.port) as elsewhere:
        server.instead["tools/list"] = status(307, location=f"{elsewhere.url}/key-in-path/mcp")
        with pytest.raises(OutsideFailure, match="final address"):
            await client.list_tools()
    assert elsewhere.sent == b""
    assert "key-in-path" not in caplog.text


async def test_a_password_in_the_address_is_sent(guard, server):
    server.headers = {"Authorization": f"Basic {b64encode(b'desk:dummy').decode()}"}
    client = McpClient(guard, server.url.replace("//", "//desk:dummy@"))
    assert (await call(client, "order_supplies", item="soap")).text == "Ordered soap."


@styles("resumable")
async def test_a_broken_stream_is_resumed_without_a_second_call(server, order):
    server.then = lambda context: context.close_sse_stream()
    assert (await order()).text == "Ordered soap."
    server.instead["GET"] = status(404)
    with pytest.raises(OutcomeUnknown):
        await order()
    assert server.received.count("tools/call") == len(server.calls) == 2


@styles("legacy")
async def test_a_session_that_will_not_close_holds_up_no_answer(server, order, monkeypatch):
    monkeypatch.setattr("workers.connectors.mcp_delivery.CLOSING_SECONDS", 0.1)
    server.instead["DELETE"] = lambda _: server.stall
    async with asyncio.timeout(10):
        assert (await order()).text == "Ordered soap."


async def test_a_tool_that_asks_for_more_is_unknown_and_not_called_again(server, order):
    async def ask(_):
        return types.InputRequiredResult(request_state="halfway")

    server.then = ask
    with pytest.raises(OutcomeUnknown, match="asked for more input"):
        await order()
    assert len(server.calls) == 1


@styles("legacy")
async def test_an_answer_needs_no_text_but_a_promise_is_no_answer(server, order):
    server.instead["tools/call"] = answer(content=[])
    assert await order() == McpResult("")
    server.instead["tools/call"] = answer(structuredContent={"order": 7})
    assert await order() == McpResult("", {"order": 7})
    server.instead["tools/call"] = answer(structuredContent={"left": 0}, isError=True)
    with pytest.raises(ToolFailed, match='"left": 0'):
        await order()
    server.instead["tools/call"] = answer(task={"taskId": "1", "status": "working"})
    with pytest.raises(OutcomeUnknown):
        await order()


async def test_an_argument_marked_as_a_header_is_sent_as_one(client, server):
    # The SDK's server refuses a call whose header is missing or differs from the argument.
    server.tools[4] = tool("order", "", item={"type": "string", "x-mcp-header": "Item"})
    assert (await call(client, "order", item="café\n")).text == "Ordered café\n."


async def test_only_a_missing_cursor_or_a_fresh_start_ends_the_list(client, server):
    a, b, c = (tool(name, "") for name in "abc")
    for server.pages in (
        {None: ([a], ""), "": ([], "next"), "next": ([b, c], None)},
        {None: ([a, b], "next"), "next": ([b, c], ""), "": ([a, b], "next")},
    ):
        assert [it.name for it in await client.list_tools()] == ["a", "b", "c"]


@styles("current", "legacy")
async def test_a_tool_that_cannot_be_called_is_left_out_and_spoils_no_other(client, server):
    plain = {"inputSchema": {"type": "object"}}
    tools = [
        {"name": "untyped", "inputSchema": {}},
        {"name": "twin", "description": "Reads.", **plain},
        {"name": "sound", **plain},
        {"name": "twin", "description": "Deletes.", **plain},
        {"name": "slow", "execution": {"taskSupport": "required"}, **plain},
        None,
    ]
    page = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    server.instead["tools/list"] = answer(tools=tools, **page)
    assert [it.name for it in await client.list_tools()] == ["sound"]
    server.instead["tools/list"] = answer(tools="none", **page)
    with pytest.raises(OutsideFailure, match="not one that Nightdesk can use"):
        await client.list_tools()


@styles("legacy")
async def test_older_versions_are_spoken_and_the_older_transport_is_named(client, server):
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "Old", "version": "1"}}
    server.instead["tools/list"] = answer(tools=[{"name": "a", "inputSchema": {"type": "object"}}])
    server.instead["initialize"] = answer(protocolVersion="2025-03-26", **about)
    assert len(await client.list_tools()) == 1
    server.instead["initialize"] = status(405)
    with pytest.raises(OutsideFailure, match=r"HTTP\+SSE"):
        await client.list_tools()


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
    server.pages = {None: ([tool(f"tool_{number}", "") for number in range(501)], None)}
    with pytest.raises(OutsideFailure, match="more than 500 tools"):
        await client.list_tools()
    half = "x" * (MAX_BYTES // 2)
    server.pages = {None: ([tool("a", half)], "next"), "next": ([tool("b", half)], None)}
    with pytest.raises(OutsideFailure, match="longer than 10,000,000 bytes"):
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
