"""A client for an MCP server over Streamable HTTP. Each call is a session of its own."""

import asyncio
import hashlib
import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from domain.errors import DomainError, InvalidInput, OutcomeUnknown, OutsideFailure
from domain.mcp.client import McpResult, OfferedTool, ToolChanged, ToolFailed
from workers.connectors.guard import MAX_BYTES, Guard, parse_url
from workers.connectors.transports import Httpx2Transport

TIMEOUT_SECONDS = 60.0
MAX_TOOLS = 500
MAX_PAGES = 100
MAX_ERROR_LENGTH = 2000
# The server turned the call down before running it. After any other error, it may have run.
REFUSALS = frozenset({types.INVALID_PARAMS, types.METHOD_NOT_FOUND})


class McpClient:
    def __init__(
        self,
        guard: Guard,
        url: str,
        headers: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        self._url = str(parse_url(url))
        self._headers = {name.strip(): value.strip() for name, value in (headers or {}).items()}
        self._transport = Httpx2Transport(guard, timeout)
        self._timeout = timeout
        for name, value in self._headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[ -~]*", value):
                raise InvalidInput("A header's name and value are one line of ASCII.", "headers")

    async def list_tools(self) -> list[OfferedTool]:
        progress = _Progress()
        try:
            async with self._session(progress) as client:
                return await _all_tools(client)
        except Exception as error:
            raise progress.failure(error) from None

    async def call_tool(
        self, name: str, arguments: Mapping[str, Any], fingerprint: str
    ) -> McpResult:
        """Call a tool once, provided that its definition still has this fingerprint."""
        progress = _Progress()
        result = None
        try:
            async with self._session(progress) as client:
                current = {tool.name: tool.fingerprint for tool in await _all_tools(client)}
                if current.get(name) != fingerprint:
                    raise ToolChanged(f"The MCP server has changed or removed its tool {name}.")
                progress.start_call()
                # Unlike the client's own `call_tool`, the session's never sends a call again.
                result = await client.session.call_tool(name, dict(arguments))
        except Exception as error:
            # A session that fails to close takes nothing from an answer already given.
            if result is None:
                raise progress.failure(error) from None
        text = "\n".join(map(_as_text, result.content))
        if result.is_error:
            raise ToolFailed(f"{name} failed: {text[:MAX_ERROR_LENGTH]}")
        return McpResult(text, result.structured_content)

    @asynccontextmanager
    async def _session(self, progress: "_Progress") -> AsyncIterator[Client]:
        http = httpx2.AsyncClient(
            transport=self._transport,
            headers=self._headers,
            trust_env=False,
            event_hooks={"response": [progress.note]},
        )
        transport = streamable_http_client(
            self._url, http_client=http, max_sse_event_size=MAX_BYTES
        )
        # Checking a result against the server's schema would run its regular expressions here.
        client = Client(transport, cache=None, validate_tool_results=False)
        async with asyncio.timeout(self._timeout), http, client:
            yield client


class _Progress:
    """How far a session got. The SDK's errors leave out the HTTP status that caused them."""

    def __init__(self) -> None:
        self._calling = False
        self._status: int | None = None

    def start_call(self) -> None:
        self._calling, self._status = True, None

    async def note(self, response: httpx2.Response) -> None:
        request = response.request
        if request.method == "POST" and (
            not self._calling or json.loads(request.content).get("method") == "tools/call"
        ):
            self._status = response.status_code

    def failure(self, error: BaseException) -> DomainError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._status is None:
            refused = isinstance(error, OutsideFailure)
        else:
            refused = 400 <= self._status < 500
        refused |= isinstance(error, MCPError) and error.code in REFUSALS
        if self._calling and not refused:
            return OutcomeUnknown(f"The call was sent and may have run. {self._describe(error)}")
        return error if isinstance(error, OutsideFailure) else OutsideFailure(self._describe(error))

    def _describe(self, error: BaseException) -> str:
        match error:
            case DomainError():
                return error.message
            case TimeoutError():
                return "The MCP server did not answer in time."
            case _ if self._status in (401, 403):
                return f"The MCP server did not accept the credentials (status {self._status})."
            case _ if self._status is not None and 300 <= self._status < 400:
                return "The MCP server redirects elsewhere. Give its final address."
            case MCPError():
                status = f" (status {self._status})" if (self._status or 0) >= 400 else ""
                return f"The MCP request failed{status}: {error.message[:MAX_ERROR_LENGTH]}"
            case _:
                return "The MCP server's answer was not one that Nightdesk can use."


async def _all_tools(client: Client) -> list[OfferedTool]:
    tools: dict[str, OfferedTool] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: _described(tool) for tool in page.tools}
        if len(tools) > MAX_TOOLS:
            raise OutsideFailure(f"The MCP server offers more than {MAX_TOOLS} tools.")
        if not (cursor := page.next_cursor):
            return list(tools.values())
    raise OutsideFailure(f"The MCP server's list of tools runs past {MAX_PAGES} pages.")


def _described(tool: types.Tool) -> OfferedTool:
    definition = tool.model_dump(
        mode="json", by_alias=True, exclude_none=True, exclude={"meta", "icons"}
    )
    return OfferedTool(
        name=tool.name,
        description=tool.description or "",
        input_schema=tool.input_schema,
        read_only=bool(tool.annotations and tool.annotations.read_only_hint),
        fingerprint=hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest(),
    )


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return f"[{block.type} left out]"
