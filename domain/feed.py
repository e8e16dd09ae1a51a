"""Each organization's changes, numbered in commit order. Subscriptions and webhooks read it."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from domain.db import Col, Record, Transaction, column, index, unscoped_index
from domain.errors import CursorExpired, InvalidInput

CURSOR_LIFETIME = timedelta(days=7)
PAGE_COMMITS = 100

_TOO_OLD = "The cursor is more than 7 days old. Subscribe again without it."


class Kind(StrEnum):
    SESSION_STARTED = "session.started"
    SESSION_TEXT = "session.text"
    SESSION_ACTION = "session.action"
    SESSION_FINISHED = "session.finished"
    ACTION_PROPOSED = "action.proposed"
    ACTION_DECIDED = "action.decided"
    ACTION_EXECUTED = "action.executed"
    CONFIGURATION_CHANGED = "configuration.changed"
    GUEST_MESSAGE_SENT = "guest_message.sent"
    TEAM_NOTIFIED = "team.notified"


ABOUT_ACTIONS = frozenset(
    {Kind.SESSION_ACTION, Kind.ACTION_PROPOSED, Kind.ACTION_DECIDED, Kind.ACTION_EXECUTED}
)


class Entry(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """Holds ids alone. Readers load the records, under their own permissions."""

    kind: Kind
    subject_id: str
    agent_id: str | None = None
    session_id: str | None = None


class Commit(Record, table="feed", prefix="feed"):
    """The entries of one transaction.

    A trigger numbers it from the organization's FeedHead while it commits, so a reader that has
    seen position N has seen everything before N.
    """

    position: Col[int | None]
    entries: Col[list[Entry]]
    created_at: Col[datetime]

    indexes = (index("organization_id", "position"), unscoped_index("created_at"))


class FeedHead(Record, table="feed_heads", prefix="feedhead"):
    """Its id is the organization's."""

    position: Col[int] = column(default=0)
    removed_through: Col[int] = column(default=0)


class Cursor(NamedTuple):
    """A place in the feed: the commit to read next, and how many of its entries have been seen."""

    position: int
    entry: int

    @staticmethod
    def after_commit(position: int) -> "Cursor":
        return Cursor(position + 1, 0)

    @staticmethod
    def after_entry(position: int, number: int, of: int) -> "Cursor":
        return Cursor.after_commit(position) if number == of else Cursor(position, number)

    @staticmethod
    def parse(text: str) -> "Cursor":
        position, _, entry = text.partition(".")
        if not (text.isascii() and position.isdigit() and entry.isdigit() and len(text) < 19):
            raise InvalidInput("after is not a cursor from this API.", "after")
        return Cursor(int(position), int(entry))

    def __str__(self) -> str:
        return f"{self.position}.{self.entry}"


_HEAD = FeedHead.select(FeedHead.position, FeedHead.removed_through)
_COMMITS_FROM = (
    Commit.select(Commit.position, Commit.entries)
    .where(Commit.position >= sa.bindparam("start"))
    .order_by(Commit.position)
    .limit(PAGE_COMMITS)
)


async def head(db: Transaction) -> Cursor:
    return Cursor.after_commit(await db.value(_HEAD))


async def require_readable(db: Transaction, cursor: Cursor) -> None:
    [(position, removed_through)] = await db.rows(_HEAD)
    if cursor.position <= removed_through:
        raise CursorExpired(_TOO_OLD)
    if cursor > Cursor.after_commit(position):
        raise CursorExpired("The cursor is ahead of this feed. Subscribe again without it.")


async def read(db: Transaction, after: Cursor) -> list[tuple[Cursor, Entry]]:
    """The next entries, each with the cursor after it. None are left once the reader is current."""
    commits = await db.rows(_COMMITS_FROM, start=after.position)
    if commits and commits[0][0] != after.position:
        raise CursorExpired(_TOO_OLD)
    numbered = (
        (Cursor.after_entry(position, number, len(entries)), entry)
        for position, entries in commits
        for number, entry in enumerate(entries, 1)
    )
    return [(cursor, entry) for cursor, entry in numbered if cursor > after]
