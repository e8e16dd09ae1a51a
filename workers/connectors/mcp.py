"""A client for an MCP server over Streamable HTTP. Each call is a session of its own."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client import ClientSession, MCPMessage, SendNext
from mcp.client.streamable_http import streamable_http_client

from domain.errors import InvalidInput, OutcomeUnknown
from domain.mcp.client import McpResult, OfferedTool, ToolChanged, ToolFailed
from workers.connectors.guard import MAX_BYTES, Guard, parse_url
from workers.connectors.mcp_delivery import Delivery
from workers.connectors.mcp_listing import all_tools, drop_malformed_tools

TIMEOUT_SECONDS = 60.0

# It logs addresses, session ids and replies that it cannot read. Each can hold a secret.
logging.getLogger("mcp.client.streamable_http").setLevel(logging.CRITICAL)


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
        self._guard = guard
        self._timeout = timeout
        for name, value in self._headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or not re.fullmatch(r"[ -~]*", value):
                raise InvalidInput("A header's name and value are one line of ASCII.", "headers")

    async def list_tools(self) -> list[OfferedTool]:
        delivery = Delivery(self._guard, self._timeout)
        try:
            async with self._session(delivery) as client:
                return await all_tools(client)
        except Exception as error:
            raise delivery.failure(error) from None

    async def call_tool(
        self, name: str, arguments: Mapping[str, Any], fingerprint: str
    ) -> McpResult:
        """Call a tool once, provided that its definition still has this fingerprint."""
        delivery = Delivery(self._guard, self._timeout)
        result = None
        try:
            async with self._session(delivery) as client:
                current = {tool.name: tool.fingerprint for tool in await all_tools(client)}
                if current.get(name) != fingerprint:
                    raise ToolChanged(f"The MCP server has changed or removed its tool {name}.")
                # Unlike the client's own `call_tool`, the session's never sends a call again.
                answer = await client.session.call_tool(
                    name, dict(arguments), allow_input_required=True
                )
                if isinstance(answer, types.InputRequiredResult):
                    raise OutcomeUnknown("The tool asked for more input, which is not supported.")
                result = answer
        except Exception as error:
            # A session that fails to close takes nothing from an answer already given.
            if result is None:
                raise delivery.failure(error) from None
        text = "\n".join(map(_as_text, result.content))
        if result.is_error:
            if not text and result.structured_content is not None:
                text = json.dumps(result.structured_content, ensure_ascii=False)
            raise ToolFailed(f"{name} failed: {text}")
        return McpResult(text, result.structured_content)

    @asynccontextmanager
    async def _session(self, delivery: Delivery) -> AsyncIterator[Client]:
        http = httpx2.AsyncClient(transport=delivery, headers=self._headers, trust_env=False)
        transport = streamable_http_client(
            self._url, http_client=http, max_sse_event_size=MAX_BYTES
        )
        client = Client(
            transport,
            cache=None,
            middleware=[drop_malformed_tools, _accept_structure_alone],
            # Checking a result against the server's schema would run its regular expressions here.
            validate_tool_results=False,
        )
        async with asyncio.timeout(self._timeout), http, client:
            yield client


async def _accept_structure_alone(
    message: MCPMessage[ClientSession], call_next: SendNext
) -> dict[str, Any]:
    """The SDK would refuse an answer that has no `content` beside it."""
    result = await call_next(message)
    return {"content": []} | result if "structuredContent" in result else result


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
