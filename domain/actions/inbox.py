"""The approval inbox as a subscriber first sees it."""

from domain import feed
from domain.actions.listing import IS_PENDING
from domain.actions.records import Action
from domain.db import Transaction
from domain.feed import Cursor, Kind


async def pending_now(db: Transaction, agent_id: str | None) -> tuple[list[str], Cursor]:
    """The ids of the actions that were pending at exactly one place in the feed, oldest first."""
    cursor = await feed.head(db)
    query = Action.select(Action.id).where(IS_PENDING)
    pending = set(await db.values(query.where(Action.agent_id == agent_id) if agent_id else query))
    # The list was read somewhere between two heads, and the entries between them settle it.
    head = await feed.head(db)
    while cursor < head:
        entries = await feed.read(db, cursor)
        cursor = entries[-1][0]
        for _, entry in entries:
            if entry.kind is Kind.ACTION_DECIDED:
                pending.discard(entry.subject_id)
            elif entry.kind is Kind.ACTION_PROPOSED and agent_id in (None, entry.agent_id):
                pending.add(entry.subject_id)
    return sorted(pending), cursor
