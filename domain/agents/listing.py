"""Looking agents up."""

from domain.agents.budget import statuses
from domain.agents.records import Agent, AgentStatus, Stream
from domain.db.sql import among
from domain.desk import Work
from domain.operations.filters import Condition
from domain.operations.inputs import Input, Name, about
from domain.operations.listing import listing


class AgentFilter(Input):
    statuses: list[AgentStatus] | None = about("In these states.", None)
    event_type: Name | None = about("The one that holds this event type.", None)
    search: Name | None = about("Words of the name.", None)


@listing(Agent)
async def agents(work: Work, filter: AgentFilter) -> list[Condition]:
    """The organization's agents. Deleted ones are left out."""
    conditions: list[Condition] = [Agent.deleted_at.is_(None)]
    if filter.event_type:
        stream = await work.db.find(Stream, filter.event_type)
        conditions.append(among(Agent.id, [stream.agent_id] if stream else []))
    if filter.statuses is not None:
        found = await work.db.all(Agent, Agent.select().where(*conditions))
        pairs = zip(found, await statuses(work, found), strict=True)
        wanted = [agent.id for agent, status in pairs if status in filter.statuses]
        conditions.append(among(Agent.id, wanted))
    return conditions
