from datetime import datetime

from domain.access.records import Member
from domain.agents.records import Agent, Skill, SkillVersion
from domain.agents.skills import skill_versions
from resolvers import skills as resolve
from schema.declare import connection, field, reference, shows


@shows(Skill)
class SkillType:
    """A piece of instruction that several agents can share."""

    name: str = field("What the team calls it.")
    content: str = field("What it says now.", resolve.current("content"))
    version: int = field("The number of its current version.", resolve.current("number"))
    versions: object = connection(
        "All that it has said.", skill_versions, lambda skill: SkillVersion.skill_id == skill.id
    )
    agents: list[Agent] = field("The agents that follow it.", resolve.holders)
    created_at: datetime = field("When it was created.")
    deleted_at: datetime | None = field("When it was deleted.")


@shows(SkillVersion)
class SkillVersionType:
    """What a skill said for a time."""

    skill: Skill = reference("Whose version it is.")
    number: int = field("Counts from 1.")
    name: str = field("The skill's name at the time.")
    content: str = field("The instructions.")
    author: Member | None = reference("Who wrote it.", public=True)
    created_at: datetime = field("When it was written.")
