"""What agents know. A memory changes only by gaining a version."""

from datetime import datetime
from enum import StrEnum

from domain.access.actor import Actor, Confinement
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


class MemoryVersionStatus(StrEnum):
    """A version is SUPERSEDED once its memory is edited or deleted."""

    ACTIVE = "ACTIVE"
    SUPERSEDED = "SUPERSEDED"


def _is_private(scope: MemoryScope, scope_id: str, actor: Actor) -> bool:
    if scope is not MemoryScope.AGENT:
        return False
    return scope_id != actor.agent_id if actor.agent_id else not actor.may("view_agents")


class Memory(Record, table="memories", prefix="mem", viewed_with=READERS):
    scope: Col[MemoryScope]
    scope_id: Col[str]
    """The organization's own id for ORGANIZATION."""
    version_id: Col[str]
    """The newest version."""
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    found_when_deleted = True
    unlisted = ("version_id",)
    indexes = (index("scope_id", "id"),)

    def hidden_from(self, actor: Actor) -> bool:
        return _is_private(self.scope, self.scope_id, actor)

    def open_to(self, guest: Confinement) -> bool:
        return self.scope_id == guest.reservation_id


class MemoryVersion(Record, table="memory_versions", prefix="memv", viewed_with=READERS):
    memory_id: Col[str] = reference(Memory)
    scope: Col[MemoryScope]
    scope_id: Col[str]
    version: Col[int]
    content: Col[str]
    fingerprint: Col[str | None]
    """A digest of the content, so that a scope holds each statement once."""
    confidence: Col[float]
    source: Col[MemorySource]
    author_id: Col[str] = reference(Member)
    session_id: Col[str | None]
    from_guest: Col[bool] = column(default=False)
    """Written in a session that a guest started, so it reaches no session that is not confined."""
    created_at: Col[datetime]
    superseded_at: Col[datetime | None]

    searchable = ("content",)
    previewed_unchanged = ("content",)
    unlisted = ("fingerprint", "author_id", "session_id", "superseded_at")
    indexes = (
        index("fingerprint", "scope_id", unique=True, where="superseded_at IS NULL"),
        index("session_id", where="session_id IS NOT NULL"),
        index("scope_id", "id", where="superseded_at IS NULL"),
        index("organization_id", "scope", "source", "author_id", "superseded_at"),
        index("memory_id", "version", unique=True),
        index("memory_id", unique=True, where="superseded_at IS NULL"),
    )

    @property
    def status(self) -> MemoryVersionStatus:
        return MemoryVersionStatus.SUPERSEDED if self.superseded_at else MemoryVersionStatus.ACTIVE

    def label(self) -> str:
        return self.content if len(self.content) <= 120 else f"{self.content[:119]}…"

    def hidden_from(self, actor: Actor) -> bool:
        return _is_private(self.scope, self.scope_id, actor)


ACTIVE = MemoryVersion.superseded_at.is_(None)
