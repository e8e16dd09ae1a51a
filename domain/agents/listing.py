"""Looking agents up."""

import sqlalchemy as sa

from domain.agents.budget import statuses
from domain.agents.records import Agent, AgentStatus, Stream
from domain.db.sql import among
from domain.desk import Work
from domain.operations.inputs import Input, Name, about
from domain.operations.listing import AsyncConditions, listing


class AgentFilter(Input):
    statuses: list[AgentStatus] | None = about("In these states.", None)
    event_type: Name | None = about("The one that holds this event type.", None)
    search: Name | None = about("Part of the name, in any letter case.", None)


@listing(Agent)
async def agents(work: Work, filter: AgentFilter) -> AsyncConditions:
    """The organization's agents. Deleted ones are left out."""
    living: sa.ColumnElement[bool] = Agent.deleted_at.is_(None)
    yield living
    if filter.event_type:
        stream = await work.db.find(Stream, filter.event_type)
        yield among(Agent.id, [stream.agent_id] if stream else [])
    if filter.statuses is not None or filter.search:
        found = await work.db.all(Agent, Agent.select().where(living))
        words = (filter.search or "").casefold()
        yield among(
            Agent.id,
            [
                agent.id
                for agent, status in zip(found, await statuses(work, found), strict=True)
                if (filter.statuses is None or status in filter.statuses)
                and words in agent.name.casefold()
            ],
        )
