"""Makes a replay's draft live."""

from typing import Annotated

from domain.agents.records import Agent, AgentVersion, SkillVersion
from domain.autonomy.records import Replay
from domain.desk import Work
from domain.operations.definition import mutation
from domain.operations.inputs import Id, Input, Refers, about
from domain.operations.perform import perform_named


class AdoptReplayDraftInput(Input):
    replay_id: Annotated[Id, Refers(Replay)] = about("The replay.")


@mutation("modify_agents")
async def adopt_replay_draft(work: Work, input: AdoptReplayDraftInput) -> Agent:
    """Gives the agent the instructions, model and skills that a replay tried: all, or none."""
    replay = await work.db.get(Replay, input.replay_id)
    draft = await work.db.get(AgentVersion, replay.version_id)
    skills = await work.db.get_all(SkillVersion, draft.skill_version_ids)
    skill_ids = [each.skill_id for each in skills]
    await perform_named(work, "setAgentSkills", agentId=draft.agent_id, skillIds=skill_ids)
    behaviour = {"instructions": draft.instructions, "model": draft.model}
    await perform_named(work, "updateAgent", agentId=draft.agent_id, **behaviour)
    return await work.db.get(Agent, draft.agent_id)
