"""Skills: named, versioned pieces of instruction that several agents can share."""

from typing import Annotated

from domain import audit, limits
from domain.access.records import lock_organization
from domain.agents.management import AgentId
from domain.agents.records import Agent, AgentVersion, Skill, SkillVersion
from domain.agents.versions import require_to_steer, revise
from domain.db.ids import new_id
from domain.desk import Work
from domain.errors import Conflict
from domain.operations.definition import mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import (
    Count,
    Id,
    Ids,
    Input,
    Name,
    Refers,
    Update,
    about,
    kept,
    require_version,
    text_of,
)
from domain.operations.listing import listing

SkillId = Annotated[Id, Refers(Skill)]
Content = Annotated[str, text_of(limits.SKILL_CHARACTERS)]

_LIVING_AGENTS = Agent.select().where(Agent.deleted_at.is_(None)).order_by(Agent.id)
_NAMES = Skill.select(Skill.id, Skill.name).where(Skill.deleted_at.is_(None))


class CreateSkillInput(Input):
    name: Name = about("What the team calls it. No two skills share a name.")
    content: Content = about("The instructions, in plain words.")


@mutation("modify_agents")
async def create_skill(work: Work, input: CreateSkillInput) -> Skill:
    """Adds a skill. No agent follows it until setAgentSkills attaches it."""
    skill = work.db.insert(
        Skill, name=input.name, version_id=new_id(SkillVersion.prefix), created_at=work.now
    )
    _add_version(work, skill, 1, input.content)
    await _require_unique_name(work, skill)
    audit.note(work, "skill.created", skill, {}, input.given())
    return skill


class UpdateSkillInput(Update):
    skill_id: SkillId = about("The skill.")
    name: Name = kept("What the team calls it.")
    content: Content = kept("The instructions, in plain words.")
    expected_version: Count | None = kept("CONFLICT if this is not the current version.")


@mutation("modify_agents", locks="skill_id")
async def update_skill(work: Work, input: UpdateSkillInput) -> Skill:
    """Adds a version, which every agent that has the skill takes up.

    The caller needs all the permissions of each of those agents.
    """
    skill = await work.db.get(Skill, input.skill_id)
    current = await work.db.get(SkillVersion, skill.version_id)
    require_version("skill", current.number, input.expected_version)
    before = {"name": current.name, "content": current.content}
    after = before | input.given("skill_id", "expected_version")
    if after == before:
        return skill
    skill = work.db.update(skill, name=after["name"], version_id=new_id(SkillVersion.prefix))
    _add_version(work, skill, current.number + 1, after["content"])
    await _revise_holders(work, skill)
    await _require_unique_name(work, skill)
    audit.note(work, "skill.updated", skill, before, after)
    return skill


class DeleteSkillInput(Input):
    skill_id: SkillId = about("The skill.")


@mutation("modify_agents", locks="skill_id")
async def delete_skill(work: Work, input: DeleteSkillInput) -> Skill:
    """Deletes a skill and takes it from its agents, whose permissions the caller needs."""
    skill = work.db.update(await work.db.get(Skill, input.skill_id), deleted_at=work.now)
    await _revise_holders(work, skill)
    audit.note(work, "skill.deleted", skill, {"deleted": False}, {"deleted": True})
    return skill


class SetAgentSkillsInput(Input):
    agent_id: AgentId = about("The agent.")
    skill_ids: list[SkillId] = about(
        f"All its skills, in the order in which it reads them. {limits.SKILLS_PER_AGENT} at most.",
        max_length=limits.SKILLS_PER_AGENT,
    )


@mutation("modify_agents", locks="agent_id")
async def set_agent_skills(work: Work, input: SetAgentSkillsInput) -> Agent:
    """Replaces the list of an agent's skills. The caller needs all of the agent's permissions."""
    agent = await work.db.get(Agent, input.agent_id)
    skills = await work.db.get_all(Skill, dict.fromkeys(input.skill_ids))
    return await _attach(work, agent, [each.version_id for each in skills])


async def skills_of(work: Work, agents: list[Agent]) -> list[list[SkillVersion]]:
    """The versions that each agent follows now."""
    versions = await work.db.get_all(AgentVersion, [each.version_id for each in agents])
    await work.db.preload(SkillVersion, (i for each in versions for i in each.skill_version_ids))
    return [await work.db.get_all(SkillVersion, each.skill_version_ids) for each in versions]


async def holders_of(work: Work, skill_ids: list[str]) -> list[list[Agent]]:
    agents = await work.db.all(Agent, _LIVING_AGENTS)
    held = [{each.skill_id for each in skills} for skills in await skills_of(work, agents)]
    return [
        [agent for agent, ids in zip(agents, held, strict=True) if skill_id in ids]
        for skill_id in skill_ids
    ]


async def _require_unique_name(work: Work, skill: Skill) -> None:
    """Lock agents first: a session holds its agent while its tools lock the organization."""
    await lock_organization(work)
    for other_id, name in await work.db.rows(_NAMES):
        if other_id != skill.id and name.casefold() == skill.name.casefold():
            raise Conflict(f"name: there is a skill called {name} already.", "name")


def _add_version(work: Work, skill: Skill, number: int, content: str) -> None:
    work.db.insert(
        SkillVersion,
        id=skill.version_id,
        skill_id=skill.id,
        number=number,
        name=skill.name,
        content=content,
        author_id=work.actor.member_id,
        created_at=work.now,
    )


async def _revise_holders(work: Work, skill: Skill) -> None:
    [holders] = await holders_of(work, [skill.id])
    agents = await work.db.get_all(Agent, [each.id for each in holders], lock=True)
    for agent, held in zip(agents, await skills_of(work, agents), strict=True):
        version_ids = [
            skill.version_id if each.skill_id == skill.id else each.id
            for each in held
            if not (each.skill_id == skill.id and skill.is_gone())
        ]
        await _attach(work, agent, version_ids)


async def _attach(work: Work, agent: Agent, version_ids: list[str]) -> Agent:
    await require_to_steer(work, agent)
    [before], after = (
        await skills_of(work, [agent]),
        await work.db.get_all(SkillVersion, version_ids),
    )
    audit.note(work, "agent.skills_changed", agent, _named(before), _named(after))
    return await revise(work, agent, skill_version_ids=version_ids)


def _named(skills: list[SkillVersion]) -> dict[str, list[str]]:
    return {"skills": [f"{each.name} (version {each.number})" for each in skills]}


class SkillFilter(Input):
    search: Name | None = about("Words of the name.", None)


@listing(Skill)
def skills(work: Work, filter: SkillFilter) -> Conditions:
    """The organization's skills. Deleted ones are left out."""
    yield Skill.deleted_at.is_(None)


class SkillVersionFilter(Input):
    skill_ids: Ids | None = about("Versions of these skills.", None)


@listing(SkillVersion)
def skill_versions(work: Work, filter: SkillVersionFilter) -> Conditions:
    """All that skills have ever said."""
    yield from matching((SkillVersion.skill_id, filter.skill_ids))
