"""Reads the tools of an MCP server, page by page, and leaves out those that cannot be called."""

import hashlib
import json
from collections.abc import AsyncIterator
from typing import Any

from mcp import Client, types
from mcp.client import ClientSession, MCPMessage, SendNext
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from domain.errors import OutsideFailure
from domain.mcp.client import OfferedTool
from workers.connectors.guard import MAX_BYTES

MAX_TOOLS = 500
MAX_PAGES = 100
_TOO_MANY = f"The MCP server offers more than {MAX_TOOLS} tools."


async def all_tools(client: Client) -> list[OfferedTool]:
    tools: dict[str, OfferedTool] = {}
    left_out = set()
    size = 0
    async for tool in _listed(client):
        definition = tool.model_dump(
            mode="json", by_alias=True, exclude_none=True, exclude={"meta", "icons"}
        )
        encoded = json.dumps(definition, sort_keys=True).encode()
        offered = OfferedTool(
            name=tool.name,
            description=tool.description or "",
            input_schema=tool.input_schema,
            read_only=bool(tool.annotations and tool.annotations.read_only_hint),
            fingerprint=hashlib.sha256(encoded).hexdigest(),
        )
        # Of two definitions with one name, nobody can tell which would run.
        is_ambiguous = tools.setdefault(tool.name, offered).fingerprint != offered.fingerprint
        if is_ambiguous or (tool.execution and tool.execution.task_support == "required"):
            left_out.add(tool.name)
        if len(tools) > MAX_TOOLS:
            raise OutsideFailure(_TOO_MANY)
        if (size := size + len(encoded)) > MAX_BYTES:
            raise OutsideFailure(f"The MCP server's list is longer than {MAX_BYTES:,} bytes.")
    return [tool for name, tool in tools.items() if name not in left_out]


async def _listed(client: Client) -> AsyncIterator[types.Tool]:
    page = first = await client.list_tools()
    for number in range(1, MAX_PAGES + 1):
        for tool in page.tools:
            yield tool
        if (cursor := page.next_cursor) is None:
            return
        if number == MAX_PAGES:
            raise OutsideFailure(f"The MCP server's list of tools runs past {MAX_PAGES} pages.")
        page = await client.list_tools(cursor=cursor)
        # An empty cursor is a cursor. A server that meant it as the end starts over when given it.
        if cursor == "" and (page.tools, page.next_cursor) == (first.tools, first.next_cursor):
            return


async def drop_malformed_tools(
    message: MCPMessage[ClientSession], call_next: SendNext
) -> dict[str, Any]:
    """The SDK would refuse a whole page for one of them."""
    result = await call_next(message)
    tools = result.get("tools")
    if message.method != "tools/list" or not isinstance(tools, list):
        return result
    if len(tools) > MAX_TOOLS:
        raise OutsideFailure(_TOO_MANY)
    version = message.context.protocol_version or ""
    return result | {"tools": [tool for tool in tools if _is_well_formed(tool, version)]}


def _is_well_formed(tool: object, version: str) -> bool:
    try:
        validate_server_result("tools/list", version, {"tools": [tool]})
    except ValidationError as error:  # The rest of a page is missing here, and is not its fault.
        return all(each["loc"][:1] != ("tools",) for each in error.errors())
    return True
