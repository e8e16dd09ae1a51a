"""Keeps the stored tools in step with their server. One that changes is taken from every agent."""

import hashlib
import re
from collections.abc import Collection
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from domain import audit
from domain.access.actor import Actor
from domain.agents.records import Agent, AgentVersion
from domain.agents.tool_modes import change_tools
from domain.connectors.contact import note_contact, tried
from domain.desk import Desk, Work
from domain.errors import OutsideFailure
from domain.mcp.client import OfferedTool
from domain.mcp.records import PREFIX, McpServer, McpTool
from domain.mcp.schemas import problem_with
from domain.side_by_side import run_side_by_side

Offer = list[OfferedTool] | OutsideFailure

_AT_ONCE = 10
_REFRESH = timedelta(hours=1)
_LONGEST_NAME, _HASH_DIGITS = 64, 8
_DUE = (
    sa.select(McpServer.organization_id, McpServer.id)
    .where(McpServer.refresh_at <= sa.bindparam("now"))
    .order_by(McpServer.refresh_at)
    .limit(_AT_ONCE)
)


async def ask(desk: Desk, server: McpServer) -> Offer:
    offer = await tried((await server.client(desk)).list_tools())
    if isinstance(offer, OutsideFailure):
        return OutsideFailure(server.account_of(offer))
    return offer


async def take_offer(work: Work, server: McpServer, offer: Offer) -> McpServer:
    """Lock the server first. If it did not answer, its tools stay as they are."""
    if isinstance(offer, list):
        await replace_tools(work, server, offer)
    return note_contact(work, work.db.update(server, refresh_at=work.now + _REFRESH), offer)


async def replace_tools(work: Work, server: McpServer, offer: list[OfferedTool]) -> None:
    stored = await work.db.all(McpTool, McpTool.select().where(McpTool.server_id == server.id))
    offered = {_safe_name(server, each.name): each for each in offer}
    withdrawn = {}
    for tool in stored:
        now = offered.pop(tool.name, None)
        if now is None:
            work.db.delete(tool)
            withdrawn[tool.name] = "removed"
        elif now.fingerprint != tool.offered.fingerprint:
            review = {"reviewed": tool.reviewed or tool.offered, "needs_review": True}
            work.db.update(tool, offered=now, problem=problem_with(now), **review)
            withdrawn[tool.name] = "changed"
    for name, new in offered.items():
        work.db.insert(
            McpTool, server_id=server.id, name=name, offered=new, problem=problem_with(new)
        )
    if changes := withdrawn | dict.fromkeys(offered, "added"):
        audit.note(work, "mcp_server.tools_changed", server, {}, {"tools": changes})
    if withdrawn:
        await _take_from_agents(work, withdrawn)


async def _take_from_agents(work: Work, names: Collection[str]) -> None:
    ids = await work.db.values(Agent.select(Agent.id).where(Agent.deleted_at.is_(None)))
    agents = await work.db.get_all(Agent, ids, lock=True)
    await work.db.preload(AgentVersion, (agent.version_id for agent in agents))
    for agent in agents:
        tools = (await work.db.get(AgentVersion, agent.version_id)).tools
        await change_tools(work, agent, {name: tools[name] for name in tools if name not in names})


def _safe_name(server: McpServer, name: str) -> str:
    """A name that the Messages API takes. A hash keeps apart those that had to be altered."""
    wanted = f"{PREFIX}{server.slug}_{name}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)
    if safe == wanted and len(safe) <= _LONGEST_NAME:
        return safe
    digest = hashlib.sha256(name.encode()).hexdigest()[:_HASH_DIGITS]
    return f"{safe[: _LONGEST_NAME - _HASH_DIGITS - 1]}_{digest}"


async def refresh_due_servers(desk: Desk) -> None:
    await run_side_by_side(desk, _DUE, _refresh_if_due, _AT_ONCE)


async def _refresh_if_due(desk: Desk, actor: Actor, server_id: str) -> None:
    async def claim(work: Work) -> McpServer | None:
        server = await work.db.get(McpServer, server_id, lock=True)
        if server.refresh_at is None or server.refresh_at > work.now:
            return None
        return work.db.update(server, refresh_at=work.now + _REFRESH)

    if server := await desk.transact(actor, claim):
        await refresh(desk, actor, server)


async def refresh(desk: Desk, actor: Actor, server: McpServer) -> McpServer:
    async def store(offer: Offer, work: Work) -> McpServer:
        current = await work.db.get(McpServer, server.id, lock=True)
        return current if current.is_gone() else await take_offer(work, current, offer)

    return await desk.transact(actor, partial(store, await ask(desk, server)))
