"""Which agent takes which type of event."""

from typing import Annotated

from domain import audit
from domain.agents.records import Agent, Stream
from domain.agents.versions import require_to_steer
from domain.desk import Work
from domain.errors import Conflict
from domain.events.publishing import EventType
from domain.operations.definition import mutation
from domain.operations.inputs import Id, Input, Refers, about


class StreamInput(Input):
    """An agent and an event type."""

    agent_id: Annotated[Id, Refers(Agent)] = about("The agent.")
    event_type: EventType = about("A built-in type, or custom.NAME.")


@mutation("modify_agents", locks="agent_id")
async def assign_stream(work: Work, input: StreamInput) -> Agent:
    """Routes an event type to an agent. CONFLICT, naming the holder, if another agent has it."""
    agent = await work.db.get(Agent, input.agent_id)
    await require_to_steer(work, agent)
    if await hold_stream(work, agent, input.event_type, "eventType"):
        audit.note(work, "agent.stream_assigned", agent, {}, {"eventType": input.event_type})
    return agent


@mutation("modify_agents", locks="agent_id")
async def unassign_stream(work: Work, input: StreamInput) -> Agent:
    """Stops routing an event type to an agent. Events that were already routed stay with it."""
    agent = await work.db.get(Agent, input.agent_id)
    stream = await work.db.find(Stream, input.event_type)
    if stream and stream.agent_id == agent.id:
        work.db.delete(stream)
        audit.note(work, "agent.stream_unassigned", agent, {"eventType": input.event_type}, {})
    return agent


async def hold_stream(work: Work, agent: Agent, event_type: str, field: str) -> bool:
    """False if the agent already holds it."""
    stream = await work.db.find(Stream, event_type)
    if stream is None:
        work.db.insert(Stream, id=event_type, agent_id=agent.id)
    elif stream.agent_id != agent.id:
        holder = await work.db.get(Agent, stream.agent_id)
        raise Conflict(
            f"{event_type} goes to {holder.name} ({holder.id}). Unassign it there first.", field
        )
    return stream is None
