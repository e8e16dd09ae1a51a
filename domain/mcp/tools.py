"""An MCP tool as an operation, so that it has the modes, checks and log of our own tools."""

from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Self

import msgspec

from domain import limits
from domain.cache import Recent
from domain.connectors.contact import note_contact
from domain.desk import Desk, Work
from domain.errors import Conflict, OutcomeUnknown, OutsideFailure, Unavailable
from domain.mcp import schemas
from domain.mcp.client import McpResult, ToolChanged, ToolFailed
from domain.mcp.records import PERMISSION, McpServer, McpTool
from domain.operations.definition import Operation, Outside, ToolKind
from domain.operations.inputs import Shape, require_storable

_ALL = McpTool.select()


class _Arguments(Shape):
    json_schema: ClassVar[schemas.Schema]
    values: dict[str, Any]

    @classmethod
    def parse(cls, arguments: Any) -> Self:
        require_storable(arguments)
        schemas.validate(cls.json_schema, arguments)
        return cls(values=arguments)


def _operations(desk: Desk) -> Recent[tuple[str, str], Operation]:
    return Recent(5000)


async def mcp_tools(work: Work) -> dict[str, Operation]:
    usable = [tool for tool in await work.db.all(McpTool, _ALL) if tool.is_usable]
    cache, operations = work.desk.once(_operations), {}
    for tool in usable:
        key = tool.id, tool.offered.fingerprint
        operations[tool.name] = cache.get(key) or cache.put(
            key, _operation(tool, await work.db.get(McpServer, tool.server_id))
        )
    return operations


def _operation(tool: McpTool, server: McpServer) -> Operation:
    """Each is a mutation with no guest rule: only its server says that a tool merely reads."""
    offered = tool.offered
    summary = f"Call {offered.name[: limits.NAME_CHARACTERS]} on {server.name}"
    return Operation(
        name=tool.name,
        kind=ToolKind.MUTATION,
        permission=PERMISSION,
        description=offered.description.strip() or f"{summary}.",
        input=type(tool.name, (_Arguments,), {"json_schema": offered.input_schema}),
        returns=dict,
        run=partial(_run, tool),
        tool=tool.name,
        api=False,
        summary=summary.replace("{", "{{").replace("}", "}}"),
        schema=schemas.for_the_model(offered.input_schema),
    )


async def _run(tool: McpTool, work: Work, input: _Arguments) -> Outside[dict[str, Any]]:
    current = await work.db.find(McpTool, tool.id)
    if not (current and current.is_usable and current.offered == tool.offered):
        raise Conflict(f"{tool.name} has changed or been removed, so it was not called.")
    server = await work.db.get(McpServer, tool.server_id)
    desk, actor, offered = work.desk, work.actor, tool.offered

    async def send(_: str) -> dict[str, Any]:
        client = await server.client(desk)
        outcome: McpResult | OutsideFailure | OutcomeUnknown
        try:
            outcome = await client.call_tool(offered.name, input.values, offered.fingerprint)
        except (OutsideFailure, OutcomeUnknown) as error:
            outcome = type(error)(server.account_of(error))
        with suppress(Unavailable):  # The call's own outcome matters more than this note.
            await desk.transact(actor, partial(_note, server.id, outcome))
        if not isinstance(outcome, McpResult):
            raise outcome
        return _bounded(server, outcome)

    return Outside(send, {"text": "This was a dry run, so the server was not called."})


async def _note(server_id: str, outcome: object, work: Work) -> None:
    server = await work.db.get(McpServer, server_id, lock=True)
    if server.is_gone():
        return
    if isinstance(outcome, ToolChanged):
        work.db.update(server, refresh_at=work.now)
    elif isinstance(outcome, OutcomeUnknown):
        note_contact(work, server, OutsideFailure(outcome.message))
    else:
        note_contact(work, server, None if isinstance(outcome, ToolFailed) else outcome)


def _bounded(server: McpServer, result: McpResult) -> dict[str, Any]:
    """Servers repeat structured content as text, and a model pays for each copy."""
    text = result.text
    if not text and result.structured is not None:
        text = msgspec.json.encode(result.structured).decode()
    text, most = server.without_secrets(text), limits.MCP_RESULT_CHARACTERS
    if len(text) <= most:
        return {"text": text}
    return {"text": text[:most], "more": f"Cut short after {most:,} of {len(text):,} characters."}
