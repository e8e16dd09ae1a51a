"""An agent's configuration changes by adding a version. Its permissions follow from its tools."""

from collections.abc import Iterable
from typing import Any

from domain.access.actor import Actor
from domain.access.permissions import with_implied
from domain.access.records import Member, Role
from domain.agents.records import Agent, AgentVersion
from domain.agents.toolbox import toolbox
from domain.cache import Recent
from domain.db.ids import new_id
from domain.desk import Desk, Work
from domain.operations.definition import ANY_MEMBER, Operation


class Configuration:
    """A version with its tools looked up."""

    def __init__(self, version: AgentVersion, available: dict[str, Operation]) -> None:
        self.version = version
        self.tools = {name: available[name] for name in sorted(version.tools) if name in available}
        self.permissions = permissions_for(self.tools.values())

    def actor(self, agent: Agent) -> Actor:
        return Actor(agent.organization_id, agent.member_id, self.permissions, agent.id)


def _configurations(desk: Desk) -> Recent[str, Configuration]:
    return Recent(1000)


async def configuration_of(work: Work, version_id: str) -> Configuration:
    cache = work.desk.once(_configurations)
    configuration = cache.get(version_id)
    if configuration is None or configuration.version.organization_id != work.actor.organization_id:
        version = await work.db.get(AgentVersion, version_id)
        available = await toolbox(work, version.tools)
        configuration = cache.put(version_id, Configuration(version, available))
    return configuration


def permissions_for(tools: Iterable[Operation]) -> frozenset[str]:
    named = {tool.permission for tool in tools} - {ANY_MEMBER}
    return frozenset(each for permission in named for each in with_implied(permission))


async def require_to_steer(work: Work, agent: Agent) -> None:
    """Whoever tells an agent what to do borrows its permissions, so must hold them already."""
    work.actor.require_to_grant((await configuration_of(work, agent.version_id)).permissions)


def add_variant(work: Work, base: AgentVersion, **changes: Any) -> AgentVersion:
    """A disabled tool loses its rules, so that enabling it again brings none back unseen."""
    version = base.but(
        id=new_id(base.prefix), author_id=work.actor.member_id, created_at=work.now, **changes
    )
    rules = [rule for rule in version.rules if rule.tool_name in version.tools]
    return work.db.add(version.but(rules=rules))


async def revise(work: Work, agent: Agent, **changes: Any) -> Agent:
    """Adds a version with these changes, unless they change nothing. Lock the agent first."""
    current = await work.db.get(AgentVersion, agent.version_id)
    if all(getattr(current, name) == value for name, value in changes.items()):
        return agent
    version = add_variant(work, current, number=current.number + 1, **changes)
    if "tools" in changes:
        role = await work.db.get(Role, (await work.db.get(Member, agent.member_id)).role_id)
        permissions = Configuration(version, await toolbox(work, version.tools)).permissions
        work.db.update(role, permissions=sorted(permissions))
    return work.db.update(agent, version_id=version.id)
