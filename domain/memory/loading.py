"""Chooses the memories that a session starts with: by scope, then newest first, up to the cap."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from domain.db.sql import among
from domain.desk import Work
from domain.limits import MEMORIES_PER_SESSION
from domain.memory.records import ACTIVE, MemoryScope, MemorySource, MemoryVersion
from domain.rentals.records import Property

Scopes = Sequence[Sequence[str]]
"""Scope ids, with one list for each kind of scope, in the order in which they load."""


class Known(NamedTuple):
    """The part of a memory's active version that a session needs."""

    version_id: str
    memory_id: str
    scope: MemoryScope
    scope_id: str
    content: str
    confidence: float
    source: MemorySource
    from_guest: bool


class Knowledge(NamedTuple):
    memories: list[Known]
    omitted: int


_NEWEST_IN_SCOPE = (
    MemoryVersion.select(
        MemoryVersion.id, *(MemoryVersion.table.c[each] for each in Known._fields[1:])
    )
    .where(MemoryVersion.scope_id == sa.bindparam("scope"), ACTIVE)
    .order_by(MemoryVersion.id.desc())
    .limit(MEMORIES_PER_SESSION)
)
_SIZES = (
    MemoryVersion.select(MemoryVersion.scope_id, sa.func.count())
    .where(among(MemoryVersion.scope_id, "scopes"), ACTIVE)
    .group_by(MemoryVersion.scope_id)
)


async def scopes_for(
    work: Work, property_ids: Iterable[str], reservation_ids: Iterable[str], agent_id: str | None
) -> Scopes:
    properties = await work.db.get_all(Property, dict.fromkeys(property_ids))
    return [
        [work.actor.organization_id],
        list({group_id for each in properties for group_id in each.group_ids}),
        [each.id for each in properties],
        list(dict.fromkeys(reservation_ids)),
        [agent_id] if agent_id else [],
    ]


class Library:
    """The newest memories of some scopes, read once for all the sessions that start together."""

    def __init__(self) -> None:
        self._newest: dict[str, list[Known]] = defaultdict(list)
        self._sizes: dict[str, int] = {}

    @staticmethod
    async def read(work: Work, wanted: Iterable[Scopes]) -> "Library":
        library = Library()
        scope_ids = {each for scopes in wanted for ids in scopes for each in ids}
        for row in await work.db.rows_for_each(
            _NEWEST_IN_SCOPE, [{"scope": each} for each in scope_ids]
        ):
            known = Known._make(row)
            library._newest[known.scope_id].append(known)
        full = [each for each, rows in library._newest.items() if len(rows) == MEMORIES_PER_SESSION]
        for scope_id, size in await work.db.rows(_SIZES, scopes=full) if full else ():
            library._sizes[scope_id] = size
        return library

    def holds_guest_words(self, reservation_id: str) -> bool:
        return any(each.from_guest for each in self._newest[reservation_id])

    def knowledge(self, scopes: Scopes, *, with_guest_words: bool) -> Knowledge:
        memories: list[Known] = []
        relevant = 0
        for ids in scopes:
            relevant += sum(self._sizes.get(each) or len(self._newest[each]) for each in ids)
            found = [known for each in ids for known in self._newest[each]]
            memories += sorted(
                (each for each in found if with_guest_words or not each.from_guest), reverse=True
            )
        del memories[MEMORIES_PER_SESSION:]
        return Knowledge(memories, relevant - len(memories))
