"""Makes a replay's draft live."""

from typing import Annotated

import sqlalchemy as sa

from domain.agents.records import Agent, AgentVersion, Skill, SkillVersion
from domain.autonomy.records import Replay
from domain.desk import Work
from domain.errors import Conflict
from domain.operations.definition import mutation
from domain.operations.inputs import Id, Input, Refers, about
from domain.operations.perform import perform_named

# A draft has the number of the version that it was made from.
_BASE = AgentVersion.select().where(
    AgentVersion.agent_id == sa.bindparam("agent"),
    AgentVersion.number == sa.bindparam("number"),
    ~AgentVersion.is_draft,
)


class AdoptReplayDraftInput(Input):
    replay_id: Annotated[Id, Refers(Replay)] = about("The replay.")


@mutation("modify_agents")
async def adopt_replay_draft(work: Work, input: AdoptReplayDraftInput) -> Agent:
    """Gives the agent the instructions, model and skills that a replay tried: all, or none.

    CONFLICT if one of them has been edited since the replay began.
    """
    replay = await work.db.get(Replay, input.replay_id)
    draft = await work.db.get(AgentVersion, replay.version_id)
    tried = await work.db.get_all(SkillVersion, draft.skill_version_ids)
    skills = await work.db.get_all(Skill, [each.skill_id for each in tried], lock=True)
    agent = await work.db.get(Agent, draft.agent_id, lock=True)
    current = await work.db.get(AgentVersion, agent.version_id)
    [base] = await work.db.all(AgentVersion, _BASE, agent=agent.id, number=draft.number)
    if _drafted(current) not in (_drafted(base), _drafted(draft)):
        raise Conflict(f"{agent.name} has been edited since this replay began.", "replayId")
    if current.skill_version_ids != draft.skill_version_ids:
        if edited := [each for each in skills if each.version_id not in draft.skill_version_ids]:
            raise Conflict(f"The skill {edited[0].name} has been edited since.", "replayId")
        skill_ids = [each.id for each in skills]
        await perform_named(work, "setAgentSkills", agentId=agent.id, skillIds=skill_ids)
    behaviour = {"instructions": draft.instructions, "model": draft.model}
    await perform_named(work, "updateAgent", agentId=agent.id, **behaviour)
    return await work.db.get(Agent, agent.id)


def _drafted(version: AgentVersion) -> tuple[object, ...]:
    return version.instructions, version.model, version.skill_version_ids
