"""The tool with which an agent reads more than its session started with."""

from typing import Any

import sqlalchemy as sa

from domain.access.actor import A_GUEST
from domain.db.sql import among
from domain.desk import Work
from domain.events.records import Event
from domain.memory.listing import readable
from domain.memory.loading import scopes_for
from domain.memory.records import ACTIVE, MemoryScope, MemoryVersion
from domain.operations.filters import Condition, matching
from domain.operations.inputs import Ids, Input, Name, about
from domain.operations.listing import Listing
from domain.operations.results import brief
from domain.sessions.records import Briefing

_PLACES = Event.select(Event.property_id, Event.reservation_id).where(among(Event.id, "ids"))


class Recall(Input):
    search: Name | None = about("A few words that the memory must hold, in any scope.", None)
    scopes: list[MemoryScope] | None = about("Only in these scopes.", None)
    scope_ids: Ids | None = about("About these groups, properties or reservations.", None)


async def _recalled(work: Work, recall: Recall) -> list[Condition]:
    scope_ids = recall.scope_ids
    if scope_ids is None and recall.search is None:
        scope_ids = await _context(work)
    in_scope = matching((MemoryVersion.scope, recall.scopes), (MemoryVersion.scope_id, scope_ids))
    return [ACTIVE, *await readable(work), *in_scope]


async def _context(work: Work) -> list[str]:
    """The scopes of the session's events."""
    briefing = await work.db.find(Briefing, work.origin.session_id if work.origin else None)
    places = await work.db.rows(_PLACES, ids=briefing.event_ids) if briefing else []
    scopes = await scopes_for(
        work,
        [property_id for property_id, _ in places if property_id],
        [reservation_id for _, reservation_id in places if reservation_id],
        work.actor.agent_id,
    )
    return [each for ids in scopes for each in ids]


async def _described(work: Work, version: MemoryVersion) -> dict[str, Any]:
    shown = brief(version, "memory_id", "scope", "scope_id", "content", "confidence", "version")
    return shown | {"source": A_GUEST if version.from_guest else version.source}


Listing("recall", MemoryVersion, "", Recall, _recalled, MemoryVersion.id).as_tool(
    "recall_memories",
    "view_memories",
    "Gives memories, newest first, each with the memoryId that changing it takes. With no search "
    "or scopeIds, they are those about this session's properties and stays, the organization's "
    "and your own. Use it when your background knowledge was cut short or concerns another place.",
    item=_described,
    for_guest=lambda guest: sa.true(),  # `readable` has confined it.
)
