"""An agent's fields that are not its own columns."""

from typing import Any, NamedTuple

from domain.agents import budget, usage
from domain.agents.health import AgentHealth, health_of
from domain.agents.records import DISABLED, Agent, AgentStatus, AgentVersion, PermissionMode, Stream
from domain.agents.toolbox import toolbox
from domain.desk import Work
from domain.operations.definition import Operation
from resolvers.context import Context
from resolvers.records import Resolver, children_by


class AgentTool(NamedTuple):
    name: str
    mode: PermissionMode
    deadline_minutes: int | None


def configured(name: str) -> Resolver:
    """A field of the agent's current version."""

    async def resolve(agent: Agent, context: Context) -> Any:
        return getattr(await context.get(AgentVersion, agent.version_id), name)

    return resolve


async def model(agent: Agent, context: Context) -> str:
    version = await context.get(AgentVersion, agent.version_id)
    return version.model or context.work.desk.policy.default_model


async def tools(agent: Agent, context: Context) -> list[AgentTool]:
    version = await context.get(AgentVersion, agent.version_id)
    settings = (
        (name, version.tools.get(name, DISABLED))
        for name in sorted(await context.load(_toolbox, None))
    )
    return [AgentTool(name, each.mode, each.deadline_minutes) for name, each in settings]


async def _toolbox(work: Work, keys: list[None]) -> list[dict[str, Operation]]:
    return [await toolbox(work)]


async def event_types(agent: Agent, context: Context) -> list[str]:
    return [each.id for each in await context.load(children_by(Stream, "agent_id"), agent.id)]


async def status(agent: Agent, context: Context) -> AgentStatus:
    return await context.load(budget.statuses, agent)


async def health(agent: Agent, context: Context) -> AgentHealth:
    return await context.load(health_of, agent)


async def daily_usage(agent: Agent, context: Context) -> usage.Usage:
    return (await context.load(usage.current_usage, agent)).daily


async def monthly_usage(agent: Agent, context: Context) -> usage.Usage:
    return (await context.load(usage.current_usage, agent)).monthly
