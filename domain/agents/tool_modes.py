"""Which tools an agent has, and which of them wait for a person."""

from typing import Annotated

import msgspec

from domain import audit, limits
from domain.agents.records import DISABLED, Agent, AgentVersion, PermissionMode, ToolSetting
from domain.agents.toolbox import toolbox
from domain.agents.versions import permissions_for, revise
from domain.desk import Work
from domain.errors import InvalidInput
from domain.operations.definition import mutation
from domain.operations.inputs import Count, Id, Input, Name, Refers, about

_MINUTES_IN_A_YEAR = 525_600


class ToolModeInput(Input):
    """How an agent may use one tool."""

    name: Name = about("The tool.")
    mode: PermissionMode = about("Its mode.")
    deadline_minutes: Count | None = about(
        "A proposal expires if nobody decides it in this time. By default it waits for ever.",
        None,
        ge=1,
        le=_MINUTES_IN_A_YEAR,
    )


class SetToolModesInput(Input):
    agent_id: Annotated[Id, Refers(Agent)] = about("The agent.")
    tools: list[ToolModeInput] = about("The tools to change.", max_length=limits.LIST_ITEMS)


@mutation("modify_agents", locks="agent_id")
async def set_tool_modes(work: Work, input: SetToolModesInput) -> Agent:
    """Changes the named tools and leaves the others. It applies from the agent's next call."""
    agent = await work.db.get(Agent, input.agent_id)
    before = (await work.db.get(AgentVersion, agent.version_id)).tools
    return await change_tools(work, agent, await with_modes(work, before, input.tools))


async def change_tools(work: Work, agent: Agent, after: dict[str, ToolSetting]) -> Agent:
    """Lock the agent first."""
    before = (await work.db.get(AgentVersion, agent.version_id)).tools
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    if changed:
        old, new = (
            {name: tools.get(name, DISABLED) for name in changed} for tools in (before, after)
        )
        audit.note(
            work,
            "agent.tools_changed",
            agent,
            {"tools": msgspec.to_builtins(old)},
            {"tools": msgspec.to_builtins(new)},
        )
    return await revise(work, agent, tools=after)


async def with_modes(
    work: Work, current: dict[str, ToolSetting], changes: list[ToolModeInput]
) -> dict[str, ToolSetting]:
    available = await toolbox(work, [each.name for each in changes])
    tools, seen = dict(current), set()
    for each in changes:
        if each.name not in available or each.name in seen:
            problem = "is named twice" if each.name in seen else "is not a tool"
            raise InvalidInput(f"tools: {each.name!r} {problem}.", "tools")
        seen.add(each.name)
        setting = ToolSetting(each.mode, each.deadline_minutes)
        if each.mode is PermissionMode.DISABLED:
            tools.pop(each.name, None)
        elif setting != current.get(each.name):
            work.actor.require_to_grant(permissions_for([available[each.name]]))
            tools[each.name] = setting
    return tools
