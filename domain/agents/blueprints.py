"""Agents and skills by name and without ids, so that a team can keep them in files."""

from collections.abc import Iterable
from typing import Any, Self, TypeVar

import pydantic

from domain import limits
from domain.agents.management import AgentSettings
from domain.agents.records import (
    Agent,
    AgentVersion,
    ApprovalRule,
    PermissionMode,
    RuleEffect,
    Skill,
    SkillVersion,
    Stream,
)
from domain.agents.skills import Content, skills_of
from domain.desk import Work
from domain.errors import Conflict
from domain.operations.inputs import Count, Input, Name, about

N = TypeVar("N", Agent, Skill)


class ToolBlueprint(Input):
    """Written as a bare mode, unless it has a deadline."""

    mode: PermissionMode
    deadline_minutes: Count | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_mode(cls, given: Any) -> Any:
        return {"mode": given} if isinstance(given, str) else given

    @pydantic.model_serializer(mode="wrap")
    def _as_mode(self, in_full: pydantic.SerializerFunctionWrapHandler) -> Any:
        return in_full(self) if self.deadline_minutes else self.mode.value


class RuleBlueprint(Input):
    name: Name
    tool_name: Name
    condition: str
    effect: RuleEffect

    @classmethod
    def of(cls, rule: ApprovalRule) -> Self:
        return cls(**{name: getattr(rule, name) for name in cls.model_fields})


class AgentBlueprint(AgentSettings):
    """It has no status, so that applying a file never undoes a pause."""

    skills: list[Name] = about("By name.", [], max_length=limits.SKILLS_PER_AGENT)
    tools: dict[Name, ToolBlueprint] = about("The enabled ones, by name.", {})
    rules: list[RuleBlueprint] = about("Its approval rules.", [])


class SkillBlueprint(Input):
    content: Content


class Blueprint(Input):
    skills: dict[Name, SkillBlueprint] = about("By name.", {})
    agents: dict[Name, AgentBlueprint] = about("By name.", {})


async def living(work: Work, kind: type[N]) -> dict[str, N]:
    """By name, in the order of the names."""
    records = await work.db.all(kind, kind.select().where(kind.deleted_at.is_(None)))
    by_name: dict[str, N] = {}
    for record in sorted(records, key=lambda each: each.name):
        if by_name.setdefault(record.name, record) is not record:
            raise Conflict(f"Two {kind.noun}s are called {record.name}. Rename one of them first.")
    return by_name


async def current_blueprint(work: Work) -> Blueprint:
    work.actor.require("view_agents")
    skills = {
        name: SkillBlueprint(content=(await work.db.get(SkillVersion, each.version_id)).content)
        for name, each in (await living(work, Skill)).items()
    }
    streams = await work.db.all(Stream, Stream.select())
    agents = {
        name: await _blueprint_of(work, each, streams)
        for name, each in (await living(work, Agent)).items()
    }
    return Blueprint(skills=skills, agents=agents)


async def _blueprint_of(work: Work, agent: Agent, streams: Iterable[Stream]) -> AgentBlueprint:
    version = await work.db.get(AgentVersion, agent.version_id)
    [skills] = await skills_of(work, [agent])
    held = sorted(each.id for each in streams if each.agent_id == agent.id)
    stored = vars(version) | vars(agent) | {"event_types": held}
    return AgentBlueprint(
        **{name: stored[name] for name in AgentSettings.model_fields},
        skills=[each.name for each in skills],
        tools={
            name: ToolBlueprint(mode=each.mode, deadline_minutes=each.deadline_minutes)
            for name, each in sorted(version.tools.items())
        },
        rules=[RuleBlueprint.of(each) for each in version.rules],
    )
