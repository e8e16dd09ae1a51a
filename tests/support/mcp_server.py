"""An MCP server on the official SDK, in the test's own event loop on a free loopback port."""

import asyncio
import socket
from contextlib import nullcontext

import uvicorn
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from starlette.responses import PlainTextResponse

from tests.support.waiting import eventually

TOKEN = "mcp-test-token"
PAGE_SIZE = 2


def tool(name, description, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return types.Tool(name=name, description=description, input_schema=schema)


def text(content, **fields):
    return types.CallToolResult(content=[types.TextContent(type="text", text=content)], **fields)


class McpServer:
    """Change `tools` freely. `calls` lists what ran. `legacy` speaks the older, stateful protocol.

    `call_status` makes a gateway in front of it answer tool calls with that HTTP status.
    """

    def __init__(self, *, legacy=False, json_response=False):
        self.headers = {"Authorization": f"Bearer {TOKEN}"}
        self.calls = []
        self.call_status = None
        self.tools = [
            tool("order_supplies", "Orders supplies.", item={"type": "string"}),
            tool("sold_out", "Reports a failure."),
            tool("crash", "Fails halfway."),
            tool("hang", "Never answers."),
            tool("flood", "Answers with this many bytes.", size={"type": "integer"}),
        ]
        self._legacy = legacy
        self._closing = asyncio.Event()
        server = Server("supplies", on_list_tools=self._list, on_call_tool=self._call)
        self._app = server.streamable_http_app(json_response=json_response)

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

    async def _gateway(self, scope, receive, send):
        status = self._refusal(dict(scope["headers"])) if scope["type"] == "http" else None
        await (PlainTextResponse("No.", status) if status else self._app)(scope, receive, send)

    def _refusal(self, headers):
        if headers.get(b"authorization") != f"Bearer {TOKEN}".encode():
            return 401
        method = headers.get(b"mcp-method")
        if self._legacy and method == b"server/discover":
            return 400
        return self.call_status if method == b"tools/call" else None

    async def _list(self, _context, params):
        start = int(params.cursor) if params and params.cursor else 0
        end = start + PAGE_SIZE
        cursor = str(end) if end < len(self.tools) else None
        return types.ListToolsResult(tools=self.tools[start:end], next_cursor=cursor)

    async def _call(self, _context, params):
        arguments = params.arguments or {}
        if params.name == "order_supplies" and "item" not in arguments:
            raise MCPError(types.INVALID_PARAMS, "item is required")
        self.calls.append((params.name, arguments))
        match params.name:
            case "sold_out":
                return text("No towels left.", is_error=True)
            case "crash":
                raise MCPError(types.INTERNAL_ERROR, "The till broke.")
            case "hang":
                await self._closing.wait()
            case "flood":
                return text("x" * arguments["size"])
        return text(f"Ordered {arguments.get('item')}.", structured_content={"order": 1})
