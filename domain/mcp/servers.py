"""Adding, refreshing and removing MCP servers, and accepting a tool that has changed."""

import re
from functools import partial
from typing import Annotated

from anyascii import anyascii

from domain import audit
from domain.desk import Work
from domain.errors import Conflict, InvalidInput, NotFound, OutsideFailure
from domain.mcp import refreshing
from domain.mcp.records import PERMISSION, McpServer, McpTool
from domain.mcp.refreshing import Offer
from domain.operations.definition import Outside, mutation
from domain.operations.filters import Conditions
from domain.operations.inputs import Id, Input, Name, NoInput, Refers, Secret, about, text_of
from domain.operations.listing import listing
from domain.web import Web

_LONGEST_SLUG, _MOST_HEADERS = 20, 20

_ServerId = Annotated[Id, Refers(McpServer)]
_Secret = Annotated[str, text_of(4_000), Secret("modify_connectors")]


@listing(McpServer)
def mcp_servers(work: Work, filter: NoInput) -> Conditions:
    """The MCP servers whose tools agents can be given."""
    yield McpServer.deleted_at.is_(None)


class McpHeaderInput(Input):
    """A header that is sent with each request to an MCP server."""

    name: Name = about("Such as Authorization.")
    value: _Secret = about("Such as Bearer and a token. It is never shown again.")


class AddMcpServerInput(Input):
    name: Name = about("What the team calls it. Its tools' names start with this.")
    url: _Secret = about("Its Streamable HTTP address. Only the host is shown again.")
    headers: list[McpHeaderInput] = about("Its credentials.", [], max_length=_MOST_HEADERS)


@mutation("modify_connectors")
async def add_mcp_server(work: Work, input: AddMcpServerInput) -> Outside[McpServer]:
    """Adds a server that answers, and lists its tools. They are disabled for every agent."""
    slug = "-".join(re.findall("[a-z0-9]+", anyascii(input.name).lower()))[:_LONGEST_SLUG]
    if not slug:
        raise InvalidInput("name: must hold a letter or a digit.", "name")
    draft = McpServer.new(
        organization_id=work.actor.organization_id,
        name=input.name,
        slug=slug,
        url=input.url,
        headers={each.name: each.value for each in input.headers},
        created_at=work.now,
    )

    async def store(offer: Offer, work: Work) -> McpServer:
        if await work.db.value(McpServer.select(McpServer.id).where(McpServer.slug == slug)):
            raise Conflict(f"name: another server's tools are already named {slug}.", "name")
        audit.note(work, "mcp_server.added", draft, {}, {"name": draft.name, "host": draft.host})
        return await refreshing.take_offer(work, work.db.add(draft), offer)

    async def send(_: str) -> McpServer:
        await work.desk.service(Web).check(draft.url)
        return await work.desk.transact(work.actor, partial(store, await _answer(work, draft)))

    return Outside.unforeseen(send)


class SetMcpServerHeadersInput(Input):
    server_id: _ServerId = about("The server.")
    headers: list[McpHeaderInput] = about("All its headers.", max_length=_MOST_HEADERS)


@mutation("modify_connectors")
async def set_mcp_server_headers(work: Work, input: SetMcpServerHeadersInput) -> Outside[McpServer]:
    """Replaces a server's credentials, if it accepts them. For a new address, add a new server."""
    headers = {each.name: each.value for each in input.headers}
    draft = (await work.db.get(McpServer, input.server_id)).but(headers=headers)

    async def store(offer: Offer, work: Work) -> McpServer:
        server = await work.db.get(McpServer, draft.id, lock=True)
        if server.is_gone():
            raise NotFound("serverId: the server has just been removed.", "serverId")
        audit.note(work, "mcp_server.headers_changed", server, {}, {"headers": list(headers)})
        return await refreshing.take_offer(work, work.db.update(server, headers=headers), offer)

    async def send(_: str) -> McpServer:
        return await work.desk.transact(work.actor, partial(store, await _answer(work, draft)))

    return Outside.unforeseen(send)


class RefreshMcpServerInput(Input):
    server_id: _ServerId = about("The server.")


@mutation("modify_connectors")
async def refresh_mcp_server(work: Work, input: RefreshMcpServerInput) -> Outside[McpServer]:
    """Lists a server's tools again now. `working` and `lastError` say how that went."""
    server = await work.db.get(McpServer, input.server_id)
    return Outside(lambda _: refreshing.refresh(work.desk, work.actor, server), server)


class RemoveMcpServerInput(Input):
    server_id: _ServerId = about("The server.")


@mutation("modify_connectors", locks="server_id")
async def remove_mcp_server(work: Work, input: RemoveMcpServerInput) -> McpServer:
    """Forgets a server and its credentials, and takes its tools from every agent."""
    server = await work.db.get(McpServer, input.server_id)
    await refreshing.replace_tools(work, server, [])
    audit.note(work, "mcp_server.removed", server, {"deleted": False}, {"deleted": True})
    return work.db.update(
        server, deleted_at=work.now, url="", headers={}, slug=None, refresh_at=None
    )


class AcceptMcpToolInput(Input):
    tool_id: Annotated[Id, Refers(McpTool)] = about("A tool that needs review.")
    fingerprint: Name = about("That of the definition that you have read.")


@mutation("modify_connectors", locks="tool_id")
async def accept_mcp_tool(work: Work, input: AcceptMcpToolInput) -> McpTool:
    """Accepts a tool's changed definition, so that it can be enabled for agents again."""
    work.actor.require_to_grant([PERMISSION])
    tool = await work.db.get(McpTool, input.tool_id)
    if input.fingerprint != tool.offered.fingerprint:
        raise Conflict("fingerprint: the tool has changed again. Read it anew.", "fingerprint")
    audit.note_changes(work, "mcp_tool.accepted", tool, {"needs_review": False})
    return work.db.update(tool, needs_review=False, reviewed=None)


async def _answer(work: Work, server: McpServer) -> Offer:
    offer = await refreshing.ask(work.desk, server)
    if isinstance(offer, OutsideFailure):
        raise offer
    return offer
