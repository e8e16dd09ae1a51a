"""An agent's earlier configurations, and the way back to one."""

from typing import Annotated

from domain import audit
from domain.agents.records import Agent, AgentVersion, Skill, SkillVersion
from domain.agents.toolbox import toolbox
from domain.agents.versions import permissions_for, require_to_steer, revise
from domain.autonomy.rules import require_to_add
from domain.desk import Work
from domain.errors import Conflict, NotFound
from domain.operations.definition import TOOLS, mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Id, Ids, Input, Refers, about
from domain.operations.listing import listing


class AgentVersionFilter(Input):
    agent_ids: Ids | None = about("Versions of these agents.", None)


@listing(AgentVersion)
def agent_versions(work: Work, filter: AgentVersionFilter) -> Conditions:
    """Every configuration that an agent has had. The drafts of replays are left out."""
    yield ~AgentVersion.is_draft
    yield from matching((AgentVersion.agent_id, filter.agent_ids))


class RestoreAgentVersionInput(Input):
    version_id: Annotated[Id, Refers(AgentVersion)] = about("The version to go back to.")


@mutation("modify_agents")
async def restore_agent_version(work: Work, input: RestoreAgentVersionInput) -> Agent:
    """Adds a version with an earlier one's instructions, model, confinement, tools, skills and
    rules. It leaves out skills and tools that no longer exist, and enables no MCP tool, whose
    definition may have changed since."""
    earlier = await work.db.get(AgentVersion, input.version_id)
    agent = await work.db.get(Agent, earlier.agent_id, lock=True)
    if agent.is_gone():
        raise NotFound("versionId: its agent has been deleted.", "versionId")
    if earlier.is_draft:
        raise Conflict("versionId: this is a replay's draft, which was never live.", "versionId")
    current = await work.db.get(AgentVersion, agent.version_id)
    available = await toolbox(work, earlier.tools)
    tools = {
        name: setting
        for name, setting in earlier.tools.items()
        if name in available and (name in TOOLS or name in current.tools)
    }
    await require_to_steer(work, agent)
    work.actor.require_to_grant(permissions_for(available[name] for name in tools))
    require_to_add(work, [rule for rule in earlier.rules if rule not in current.rules])
    skill_versions = await work.db.get_all(SkillVersion, earlier.skill_version_ids)
    skills = await work.db.get_all(Skill, (each.skill_id for each in skill_versions))
    living = {skill.id for skill in skills if not skill.is_gone()}
    restored = await revise(
        work,
        agent,
        instructions=earlier.instructions,
        model=earlier.model,
        guest_confinement=earlier.guest_confinement,
        tools=tools,
        skill_version_ids=[each.id for each in skill_versions if each.skill_id in living],
        rules=earlier.rules,
    )
    if restored.version_id != current.id:
        before, after = {"version": current.number}, {"version": earlier.number}
        audit.note(work, "agent.version_restored", agent, before, after)
        work.wake(agent.id)
    return restored
