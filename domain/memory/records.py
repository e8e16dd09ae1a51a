"""What agents know. A memory changes only by gaining a version."""

from datetime import datetime
from enum import StrEnum

from domain.access.records import Member
from domain.db import Col, Record, column, index, reference

READERS = ("view_memories", "view_agents")


class MemoryScope(StrEnum):
    """What a memory is about, in the order in which scopes load. AGENT is private to one agent."""

    ORGANIZATION = "ORGANIZATION"
    PROPERTY_GROUP = "PROPERTY_GROUP"
    PROPERTY = "PROPERTY"
    RESERVATION = "RESERVATION"
    AGENT = "AGENT"


class MemorySource(StrEnum):
    """Who wrote a version."""

    HUMAN_SET = "HUMAN_SET"
    AGENT_LEARNED = "AGENT_LEARNED"
    AGENT_UPDATED = "AGENT_UPDATED"


class Memory(Record, table="memories", prefix="mem", viewed_with=READERS):
    scope: Col[MemoryScope]
    scope_id: Col[str]
    """The organization's own id for ORGANIZATION."""
    version_id: Col[str]
    """The newest version."""
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    found_when_deleted = True


class MemoryVersion(Record, table="memory_versions", prefix="memv", viewed_with=READERS):
    memory_id: Col[str] = reference(Memory)
    scope: Col[MemoryScope]
    scope_id: Col[str]
    version: Col[int]
    content: Col[str]
    confidence: Col[float]
    source: Col[MemorySource]
    author_id: Col[str] = reference(Member)
    session_id: Col[str | None]
    from_guest: Col[bool] = column(default=False)
    """Written in a session that a guest started, so it reaches no session that is not confined."""
    created_at: Col[datetime]
    superseded_at: Col[datetime | None]

    indexes = (
        index("scope_id", "id", where="superseded_at IS NULL"),
        index("memory_id", "version", unique=True),
        index("memory_id", unique=True, where="superseded_at IS NULL"),
    )
