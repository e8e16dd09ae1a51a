"""Looking memories up, and who may read which."""

from domain.agents.records import Agent, AgentVersion
from domain.db.sql import among
from domain.desk import Work
from domain.memory.loading import scopes_for
from domain.memory.records import (
    ACTIVE,
    Memory,
    MemoryScope,
    MemorySource,
    MemoryVersion,
    MemoryVersionStatus,
)
from domain.operations.filters import Condition, Conditions, matching
from domain.operations.inputs import Ids, Input, Moment, Name, about
from domain.operations.listing import listing


async def readable(work: Work) -> list[Condition]:
    """Narrows versions to those that this reader, in this session, may see."""
    conditions = list(_not_private(work))
    if guest := work.guest:
        scopes = await scopes_for(
            work, filter(None, [guest.property_id]), filter(None, [guest.reservation_id]), None
        )
        conditions.append(among(MemoryVersion.scope_id, [each for ids in scopes for each in ids]))
    elif work.actor.agent_id:
        agent = await work.db.get(Agent, work.actor.agent_id)
        if (await work.db.get(AgentVersion, agent.version_id)).guest_confinement:
            conditions.append(~MemoryVersion.from_guest)
    return conditions


def _not_private(work: Work) -> Conditions:
    shared = MemoryVersion.scope != MemoryScope.AGENT
    if work.actor.agent_id:
        yield shared | (MemoryVersion.scope_id == work.actor.agent_id)
    elif not work.actor.may("view_agents"):
        yield shared


class MemoryFilter(Input):
    scopes: list[MemoryScope] | None = about("In these scopes.", None)
    scope_ids: Ids | None = about("About these groups, properties, reservations or agents.", None)
    search: Name | None = about("Words that it says now. A typo or an accent is forgiven.", None)


@listing(Memory, key=MemoryVersion.memory_id)
def memories(work: Work, filter: MemoryFilter) -> Conditions:
    """What the team and its agents know. Deleted memories are left out."""
    yield ACTIVE
    yield from _not_private(work)
    yield from matching(
        (MemoryVersion.scope, filter.scopes), (MemoryVersion.scope_id, filter.scope_ids)
    )


class MemoryVersionFilter(Input):
    memory_ids: Ids | None = about("Versions of these memories.", None)
    scopes: list[MemoryScope] | None = about("In these scopes.", None)
    scope_ids: Ids | None = about("About these groups, properties, reservations or agents.", None)
    sources: list[MemorySource] | None = about("Written in these ways.", None)
    statuses: list[MemoryVersionStatus] | None = about("In these states now.", None)
    author_ids: Ids | None = about("Written by these members.", None)
    session_ids: Ids | None = about("Written in these sessions.", None)
    search: Name | None = about("Words that it says. A typo or an accent is forgiven.", None)
    active_at: Moment | None = about("What was known at that moment.", None)


@listing(MemoryVersion)
async def memory_versions(work: Work, filter: MemoryVersionFilter) -> list[Condition]:
    """All that memories have ever said, the deleted ones too."""
    conditions = await readable(work)
    conditions += matching(
        (MemoryVersion.memory_id, filter.memory_ids),
        (MemoryVersion.scope, filter.scopes),
        (MemoryVersion.source, filter.sources),
        (MemoryVersion.author_id, filter.author_ids),
        (MemoryVersion.session_id, filter.session_ids),
    )
    if filter.scope_ids is not None:  # Only active versions are indexed by scope.
        about_them = Memory.select(Memory.id).where(among(Memory.scope_id, filter.scope_ids))
        conditions.append(MemoryVersion.memory_id.in_(about_them))
    if filter.statuses is not None:
        if MemoryVersionStatus.SUPERSEDED not in filter.statuses:
            conditions.append(ACTIVE)
        if MemoryVersionStatus.ACTIVE not in filter.statuses:
            conditions.append(~ACTIVE)
    if at := filter.active_at:
        conditions += [MemoryVersion.created_at <= at, ACTIVE | (MemoryVersion.superseded_at > at)]
    return conditions
