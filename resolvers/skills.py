"""Which agents have which skills."""

from typing import Any

from domain.agents.records import Agent, Skill, SkillVersion
from domain.agents.skills import holders_of, skills_of
from resolvers.context import Context
from resolvers.records import Resolver


def current(name: str) -> Resolver:
    """A field of the skill's current version."""

    async def resolve(skill: Skill, context: Context) -> Any:
        return getattr(await context.get(SkillVersion, skill.version_id), name)

    return resolve


async def holders(skill: Skill, context: Context) -> list[Agent]:
    return await context.load(holders_of, skill.id)


async def attached(agent: Agent, context: Context) -> list[Skill]:
    versions = await context.load(skills_of, agent)
    return await context.get_all(Skill, [each.skill_id for each in versions])
