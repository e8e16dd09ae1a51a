"""An MCP server on the official SDK, in the test's own event loop on a free loopback port."""

import asyncio
import socket
from contextlib import nullcontext

import uvicorn
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http import EventMessage, EventStore
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse

from tests.support.waiting import eventually

TOKEN = "mcp-test-token"
PAGE_SIZE = 2


def tool(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return types.Tool(name=name, description=description, input_schema=schema)


def text(content, **fields):
    return types.CallToolResult(content=[types.TextContent(type="text", text=content)], **fields)


def status(code, **headers):
    return lambda _: PlainTextResponse("No.", code, headers)


def answer(**result):
    """Sends a result as it is given. The SDK's server would refuse to send a malformed one."""
    return lambda request: JSONResponse({"jsonrpc": "2.0", "id": request["id"], "result": result})


class Events(EventStore):
    def __init__(self):
        self._events = []

    async def store_event(self, stream_id, message):
        self._events.append((stream_id, message))
        return str(len(self._events))

    async def replay_events_after(self, last_event_id, send_callback):
        seen = int(last_event_id)
        resumed, _ = self._events[seen - 1]
        for number, (stream_id, message) in enumerate(self._events[seen:], seen + 1):
            if stream_id == resumed and message:
                await send_callback(EventMessage(message, str(number)))
        return resumed


class McpServer:
    """Change `tools` freely. `calls` lists what ran. `legacy` speaks the older, stateful protocol.

    A gateway stands in front. `received` lists the JSON-RPC or HTTP methods that reach it, and
    `instead` maps one to a function that gives the gateway's own response.
    `pages` maps each cursor to its tools and the next cursor, and `then` ends every tool's body.
    """

    def __init__(self, *, legacy=False, json_response=False, resumable=False):
        self.headers = {"Authorization": f"Bearer {TOKEN}"}
        self.calls = []
        self.received = []
        self.instead = {"server/discover": status(400)} if legacy else {}
        self.pages = None
        self.then = None
        self.tools = [
            tool("order_supplies", "Orders supplies.", item={"type": "string"}),
            tool("sold_out", "Reports a failure."),
            tool("crash", "Fails halfway."),
            tool("hang", "Never answers."),
            tool("flood", "Answers with this many bytes.", size={"type": "integer"}),
        ]
        self._closing = asyncio.Event()
        server = Server("supplies", on_list_tools=self._list, on_call_tool=self._call)
        self.app = server.streamable_http_app(
            json_response=json_response,
            event_store=Events() if resumable else None,
            retry_interval=10,
        )

    async def __aenter__(self):
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        config = uvicorn.Config(self._gateway, interface="asgi3", log_config=None, ws="none")
        self._server = uvicorn.Server(config)
        self._server.capture_signals = nullcontext
        self._serving = asyncio.create_task(self._server.serve([listener]))
        await eventually(lambda: self._server.started)
        return self

    async def __aexit__(self, *_):
        self._closing.set()
        self._server.should_exit = True
        await self._serving

    async def stall(self, *_):
        await self._closing.wait()

    async def _gateway(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        unread = [{"type": "http.request", "body": await request.body()}]
        message = await request.json() if request.method == "POST" else {}
        method = message.get("method", request.method)
        self.received.append(method)
        respond = self.instead.get(method)
        if request.headers.get("authorization") != self.headers["Authorization"]:
            respond = status(401)

        async def receive_again():
            return unread.pop() if unread else await receive()

        return await (respond(message) if respond else self.app)(scope, receive_again, send)

    async def _list(self, _context, params):
        if self.pages:
            tools, cursor = self.pages[params.cursor if params else None]
            return types.ListToolsResult(tools=tools, next_cursor=cursor)
        start = int(params.cursor) if params and params.cursor else 0
        end = start + PAGE_SIZE
        cursor = str(end) if end < len(self.tools) else None
        return types.ListToolsResult(tools=self.tools[start:end], next_cursor=cursor)

    async def _call(self, context, params):
        arguments = params.arguments or {}
        self.calls.append((params.name, arguments))
        if self.then and (result := await self.then(context)):
            return result
        match params.name:
            case "sold_out":
                return text(arguments.get("excuse", "No towels left."), is_error=True)
            case "crash":
                raise MCPError(types.INTERNAL_ERROR, "The till broke.")
            case "hang":
                await self.stall()
            case "flood":
                return text("x" * arguments["size"])
        return text(f"Ordered {arguments.get('item')}.", structured_content={"order": 1})
