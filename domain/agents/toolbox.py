"""The tools that an organization's agents can be given, and how a model is shown them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from domain.desk import Work
from domain.mcp import records as mcp
from domain.mcp.tools import mcp_tools
from domain.operations.definition import ANY_MEMBER, TOOLS, Operation, ToolKind, query
from domain.operations.inputs import JsonValue, NoInput, Output, about

# A definition is paid for in every call, and errors state these limits when they matter.
_NOISE = {"title", "maxLength", "minLength", "maxItems", "additionalProperties", "$ref"}
_WORDS_WORTH_SENDING = 5


async def toolbox(work: Work, wanted: Iterable[str] | None = None) -> dict[str, Operation]:
    """Our tools and the organization's MCP tools. It reads nothing unless one is `wanted`."""
    if wanted is not None and not any(name.startswith(mcp.PREFIX) for name in wanted):
        return TOOLS
    return TOOLS | await mcp_tools(work)


def permission_of(name: str) -> str:
    """What the approver of a call to this tool needs."""
    if name.startswith(mcp.PREFIX):
        return mcp.PERMISSION
    return TOOLS[name].permission if name in TOOLS else ANY_MEMBER


def has_effect(name: str) -> bool:
    """Whether a logged call may have changed something. Only our own tools are known to read."""
    return name not in TOOLS or TOOLS[name].has_effect


class _PlainSchema(GenerateJsonSchema):
    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])


@lru_cache(1000)
def input_schema(tool: Operation) -> dict[str, Any]:
    """A self-contained JSON Schema in standard keywords."""
    if tool.schema is not None:
        return tool.schema
    schema = tool.input.model_json_schema(schema_generator=_PlainSchema)
    definitions = schema.pop("$defs", {})

    def tidy(node: dict[str, Any], depth: int) -> dict[str, Any]:
        if reference := node.get("$ref"):
            node = definitions[reference.rpartition("/")[2]] | node
        node = {
            key: value for key, value in node.items() if key not in _NOISE and value is not None
        }
        # A few words only repeat the field's name, and a nested field is explained by its parent.
        if depth != 1 or len(node.get("description", "").split()) < _WORDS_WORTH_SENDING:
            node.pop("description", None)
        if fields := node.get("properties"):
            names = dict.fromkeys([*node.get("required", ()), *fields])
            node["properties"] = {name: tidy(fields[name], depth + 1) for name in names}
        if "items" in node:
            node["items"] = tidy(node["items"], depth + 1)
        return node

    return tidy(schema, 0)


class Tool(Output):
    """Something that an agent can be allowed to do."""

    name: str = about("The name that the model calls it by.")
    kind: ToolKind = about("Whether it reads or changes.")
    description: str = about("What the model is told about it.")
    input_schema: JsonValue = about("The JSON Schema of its arguments.")
    permission: str | None = about("What an agent gains with it, and what its approver needs.")


@query(ANY_MEMBER)
async def tools(work: Work, input: NoInput) -> list[Tool]:
    """Every tool, by name. Those of MCP servers need view_agents or view_connectors."""
    shown = await toolbox(work) if work.actor.may("view_agents", "view_connectors") else TOOLS
    return [
        Tool(
            name=name,
            kind=tool.kind,
            description=tool.description,
            input_schema=input_schema(tool),
            permission=None if tool.permission == ANY_MEMBER else tool.permission,
        )
        for name, tool in sorted(shown.items())
    ]
