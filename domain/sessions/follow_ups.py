"""An agent arranges to be woken again."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from domain.actions.records import Action, ExecutionStatus
from domain.agents.records import Agent
from domain.agents.versions import require_to_steer
from domain.db.sql import among
from domain.desk import Work
from domain.errors import Forbidden, LimitExceeded
from domain.events.records import DEEPEST, FOLLOW_UP
from domain.events.routing import enqueue
from domain.operations.definition import ANY_MEMBER, always, query
from domain.operations.inputs import Count, Input, Text, about
from domain.sessions.records import Briefing

_TOOL = "schedule_follow_up"
_PER_SESSION, _PER_FOLLOW_UP = 10, 1
_SCHEDULED = Action.select(sa.func.count()).where(
    among(Action.session_id, "sessions"),
    Action.tool_name == _TOOL,
    Action.execution_status == ExecutionStatus.SUCCEEDED,
)


class ScheduleFollowUpInput(Input):
    delay_minutes: Count = about("How long to wait.", ge=1, le=1440)
    note: Text = about("What to check then. You will not remember this session.", min_length=1)


@query(
    ANY_MEMBER,
    tool=_TOOL,
    guest=always,
    schedules=True,
    summary="Check again in {delay_minutes} minutes",
)
async def schedule_follow_up(work: Work, input: ScheduleFollowUpInput) -> dict[str, Any]:
    """Wakes you later with your note, such as to check that a fix worked. Returns the due time."""
    origin, agent_id = work.origin, work.actor.agent_id
    if origin is None or agent_id is None:
        raise Forbidden("Only an agent in a session can schedule a follow-up.")
    agent = await work.db.get(Agent, agent_id)
    await require_to_steer(work, agent)  # An approver may have written the note.
    if origin.depth >= DEEPEST:
        raise LimitExceeded(
            f"Follow-ups go {DEEPEST} deep at most. If more is needed, tell the team."
        )
    allowed = _PER_FOLLOW_UP if origin.is_follow_up else _PER_SESSION
    earlier = (await work.db.get(Briefing, origin.session_id)).unrepeatable_session_ids
    if await work.db.value(_SCHEDULED, sessions=[*earlier, origin.session_id]) >= allowed:
        raise LimitExceeded(
            f"This session may schedule {allowed} follow-up{'s' * (allowed > 1)} at most."
        )
    event = enqueue(
        work,
        agent,
        work.now + timedelta(minutes=input.delay_minutes),
        type=FOLLOW_UP,
        payload={"note": input.note},
        lane_id=origin.lane_id,
        chain_id=origin.chain_id,
        depth=origin.depth + 1,
        property_id=origin.property_id,
        reservation_id=origin.reservation_id,
        guest=origin.guest,
        sandbox=origin.sandbox,
    )
    return {"eventId": event.id, "dueAt": event.due_at}
