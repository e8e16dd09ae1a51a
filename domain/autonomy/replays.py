"""Runs past sessions again, as dry runs under a draft of the agent."""

from decimal import Decimal
from typing import Annotated, Any

import sqlalchemy as sa

from domain import limits
from domain.agents.budget import Budget
from domain.agents.management import AgentId, Instructions, ModelName
from domain.agents.records import Agent, AgentVersion, Skill, SkillVersion
from domain.agents.skills import SkillId
from domain.agents.usage import estimated_cost
from domain.agents.versions import add_variant, require_to_steer
from domain.autonomy.records import Replay
from domain.db.ids import new_id
from domain.desk import Work
from domain.errors import Conflict, InvalidInput
from domain.events.records import REPLAY, Event, EventStatus
from domain.events.routing import enqueue
from domain.forgetting.records import ERASED
from domain.operations.definition import mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Count, Id, Ids, Input, Long, Output, Refers, about
from domain.operations.listing import listing
from domain.sessions.records import Briefing, Session, SessionStatus, Tokens
from domain.sessions.replaying import CANCELLED

_LANES = 4
"""So many of its sessions run at once, which leaves the agent room for its live ones."""
_BYTES_PER_TOKEN = 4
_CAN_BE_REPLAYED = Session.select().where(
    Session.agent_id == sa.bindparam("agent"),
    Session.status == SessionStatus.COMPLETED,
    Session.retry_of_id.is_(None),
    ~Session.dry_run,
)
_NEWEST_LIVE = (
    _CAN_BE_REPLAYED.where(~Session.sandbox)
    .order_by(Session.id.desc())
    .limit(2 * limits.SESSIONS_PER_REPLAY)
)


class ReplayInput(Input):
    """A draft of an agent, and the sessions to try it on. What is omitted stays as it is now."""

    agent_id: AgentId = about("The agent.")
    instructions: Instructions | None = about("The draft's instructions.", None)
    model: ModelName | None = about("The draft's model.", None)
    skill_ids: list[SkillId] | None = about(
        "All the draft's skills.", None, max_length=limits.SKILLS_PER_AGENT
    )
    session_ids: Annotated[list[Id], Refers(Session)] | None = about(
        "Sessions that completed at their first attempt. Default: the newest live ones.",
        None,
        min_length=1,
        max_length=limits.SESSIONS_PER_REPLAY,
    )
    last: Count = about(
        "How many of the newest, if none are named. Default 20.",
        20,
        ge=1,
        le=limits.SESSIONS_PER_REPLAY,
    )


class ReplayEstimate(Output):
    """What a replay will cost if the draft works about as long as the past sessions did."""

    session_count: int = about("The sessions that it would run.")
    tokens: Long = about("Their tokens, with the change in instructions and skills.")
    estimated_cost: Decimal | None = about("In US dollars. Null if the model's price is unknown.")
    tokens_left: Long = about("What the agent's budget has left, for this and its live work.")


@query("modify_agents")
async def replay_estimate(work: Work, input: ReplayInput) -> ReplayEstimate:
    """What `startReplay` with the same arguments would cost. It calls no model."""
    agent, current, draft, sessions = await _plan(work, input)
    growth = await _length(work, current.but(**draft)) - await _length(work, current)
    more = max(growth, 0) // _BYTES_PER_TOKEN * sum(each.turn_count for each in sessions)
    tokens = sum((each.tokens for each in sessions), Tokens(uncached=more))
    model = input.model or current.model or work.desk.policy.default_model
    return ReplayEstimate(
        session_count=len(sessions),
        tokens=tokens.total,
        estimated_cost=estimated_cost(model, tokens),
        tokens_left=max((await Budget.open(work, agent)).left, 0),
    )


@mutation("modify_agents", locks="agent_id")
async def start_replay(work: Work, input: ReplayInput) -> Replay:
    """Dry-runs past sessions under a draft, each with the memories and the reads that it had then.

    It spends the agent's tokens, and waits when the budget is used up. The agent is not changed.
    """
    agent, current, draft, sessions = await _plan(work, input)
    if not sessions:
        raise Conflict("The agent has no completed session to replay.", "agentId")
    replay_id = new_id(Replay.prefix)
    event_ids = {
        session.id: enqueue(
            work,
            agent,
            work.now,
            type=REPLAY,
            payload={"replayId": replay_id, "sessionId": session.id},
            lane_id=f"{agent.id}/{replay_id}/{number % _LANES}",
            sandbox=True,
            dry_run=True,
            depth=session.depth,
            **session.place()._asdict(),
        ).id
        for number, session in enumerate(sessions)
    }
    return work.db.insert(
        Replay,
        id=replay_id,
        agent_id=agent.id,
        version_id=add_variant(work, current, is_draft=True, **draft).id,
        event_ids=event_ids,
        author_id=work.actor.member_id,
        created_at=work.now,
    )


class CancelReplayInput(Input):
    replay_id: Annotated[Id, Refers(Replay)] = about("The replay.")


@mutation("modify_agents")
async def cancel_replay(work: Work, input: CancelReplayInput) -> Replay:
    """Starts no more of a replay's sessions, and stops those that run before their next call."""
    replay = await work.db.get(Replay, input.replay_id)
    await work.db.get(Agent, replay.agent_id, lock=True)  # No claim comes in between.
    events = await work.db.get_all(Event, replay.event_ids.values(), lock=True)
    if replay.cancelled_at or all(event.settled_at for event in events):
        return replay
    for event in events:
        if event.status is EventStatus.PENDING:
            work.db.update(
                event, status=EventStatus.SKIPPED, skip_reason=CANCELLED, settled_at=work.now
            )
    return work.db.update(replay, cancelled_at=work.now)


class ReplayFilter(Input):
    agent_ids: Ids | None = about("Of these agents.", None)


@listing(Replay)
def replays(work: Work, filter: ReplayFilter) -> Conditions:
    """Drafts that have been tried on past sessions."""
    yield from matching((Replay.agent_id, filter.agent_ids))


async def _length(work: Work, version: AgentVersion) -> int:
    skills = await work.db.get_all(SkillVersion, version.skill_version_ids)
    return len(version.instructions) + sum(len(each.content) for each in skills)


async def _plan(
    work: Work, input: ReplayInput
) -> tuple[Agent, AgentVersion, dict[str, Any], list[Session]]:
    agent = await work.db.get(Agent, input.agent_id)
    work.actor.require("view_agents")
    await require_to_steer(work, agent)
    draft = input.model_dump(include={"instructions", "model"}, exclude_none=True)
    if input.skill_ids is not None:
        skills = await work.db.get_all(Skill, dict.fromkeys(input.skill_ids))
        draft["skill_version_ids"] = [each.version_id for each in skills]
    current = await work.db.get(AgentVersion, agent.version_id)
    return agent, current, draft, await _sessions(work, input)


async def _sessions(work: Work, input: ReplayInput) -> list[Session]:
    named = input.session_ids
    candidates = _CAN_BE_REPLAYED.where(*matching((Session.id, named))) if named else _NEWEST_LIVE
    found = await work.db.all(Session, candidates, agent=input.agent_id)
    briefings = await work.db.get_all(Briefing, (each.id for each in found))
    whole = {each.id for each in briefings if each.text != ERASED}
    if named and (unfit := [each for each in named if each not in whole]):
        raise InvalidInput(
            f"sessionIds: {unfit[0]} is another agent's, a dry run, a retry, unfinished or erased.",
            "sessionIds",
        )
    return [each for each in found if each.id in whole][: None if named else input.last]
