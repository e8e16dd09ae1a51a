"""Makes agents and skills match a blueprint, by the operations that a person would use.

So each change needs the same permissions and leaves the same audit entry as in the console.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from domain.access.records import lock_organization
from domain.agents.blueprints import (
    AgentBlueprint,
    Blueprint,
    RuleBlueprint,
    ToolBlueprint,
    current_blueprint,
    living,
)
from domain.agents.management import AgentSettings
from domain.agents.records import Agent, AgentVersion, PermissionMode, Skill
from domain.desk import Work
from domain.errors import DomainError, NotFound
from domain.operations.perform import perform_named

_BUDGET = {"daily_token_limit", "monthly_token_limit"}
_SETTINGS = AgentSettings.model_fields.keys() - _BUDGET - {"event_types"}
_DISABLED = ToolBlueprint(mode=PermissionMode.DISABLED)


async def apply_blueprint(
    work: Work, wanted: Blueprint, prune: bool
) -> tuple[Blueprint, Blueprint]:
    """Gives the state before and after. With `prune`, what the blueprint lacks is deleted."""
    for kind in (Skill, Agent):  # In the order in which every other change takes them.
        await work.db.preload(kind, await work.db.values(kind.select(kind.id)), lock=True)
    await lock_organization(work)
    do = partial(perform_named, work)
    before = await current_blueprint(work)
    agents, skills = await living(work, Agent), await living(work, Skill)
    # First whatever frees an event type or a name, so that it can move within one change.
    for name, agent in agents.items():
        with _naming(f"agents.{name}"):
            if name in wanted.agents:
                for each in before.agents[name].event_types:
                    if each not in wanted.agents[name].event_types:
                        await do("unassignStream", agentId=agent.id, eventType=each)
            elif prune:
                await do("deleteAgent", agentId=agent.id)
    for name in sorted(skills.keys() - wanted.skills.keys()) if prune else ():
        with _naming(f"skills.{name}"):
            await do("deleteSkill", skillId=skills.pop(name).id)
    for name, skill in wanted.skills.items():
        with _naming(f"skills.{name}"):
            if name not in skills:
                skills[name] = await do("createSkill", name=name, content=skill.content)
            elif skill != before.skills[name]:
                await do("updateSkill", skillId=skills[name].id, content=skill.content)
    for name, blueprint in wanted.agents.items():
        with _naming(f"agents.{name}"):
            if name in agents:
                await _revise(work, agents[name].id, before.agents[name], blueprint, skills)
            else:
                await _create(work, name, blueprint, skills)
    return before, await current_blueprint(work)


async def _create(work: Work, name: str, new: AgentBlueprint, skills: dict[str, Skill]) -> None:
    settings = new.model_dump(by_alias=True, include=set(AgentSettings.model_fields))
    agent = await perform_named(work, "createAgent", name=name, tools=_modes(new.tools), **settings)
    await _revise(work, agent.id, new.model_copy(update={"skills": [], "rules": []}), new, skills)


async def _revise(
    work: Work, agent_id: str, old: AgentBlueprint, new: AgentBlueprint, skills: dict[str, Skill]
) -> None:
    do = partial(perform_named, work, agentId=agent_id)
    changed = {name for name, value in new if value != getattr(old, name)}
    for operation, fields in (("updateAgent", _SETTINGS), ("updateAgentBudget", _BUDGET)):
        if changed & fields:
            await do(operation, **new.model_dump(by_alias=True, include=changed & fields))
    for event_type in new.event_types:
        if event_type not in old.event_types:
            await do("assignStream", eventType=event_type)
    tools = dict.fromkeys(old.tools, _DISABLED) | new.tools
    if tools := {
        name: each for name, each in tools.items() if each != old.tools.get(name, _DISABLED)
    }:
        await do("setToolModes", tools=_modes(tools))
    if "skills" in changed:
        if missing := [name for name in new.skills if name not in skills]:
            raise NotFound(f"skills: there is no skill called {missing[0]}.")
        await do("setAgentSkills", skillIds=[skills[name].id for name in new.skills])
    agent = await work.db.get(Agent, agent_id)
    to_add = list(new.rules)
    for rule in (await work.db.get(AgentVersion, agent.version_id)).rules:
        if RuleBlueprint.of(rule) in to_add:
            to_add.remove(RuleBlueprint.of(rule))
        else:
            await do("removeApprovalRule", ruleId=rule.id)
    for each in to_add:
        await do("addApprovalRule", **each.model_dump(by_alias=True))


def _modes(tools: dict[str, ToolBlueprint]) -> list[dict[str, Any]]:
    return [
        {"name": name, "mode": each.mode, "deadlineMinutes": each.deadline_minutes}
        for name, each in tools.items()
    ]


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except DomainError as error:
        error.message = f"{place}: {error.message}"
        error.args = (error.message,)
        raise
