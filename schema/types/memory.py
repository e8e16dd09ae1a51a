from datetime import datetime

from domain.access.records import Member
from domain.autonomy.retraction import loaded
from domain.memory.listing import memory_versions
from domain.memory.records import (
    Memory,
    MemoryScope,
    MemorySource,
    MemoryVersion,
    MemoryVersionStatus,
)
from domain.operations.inputs import Id
from domain.sessions.listing import sessions
from domain.sessions.records import Session
from resolvers import memory as resolve
from schema.declare import connection, field, reference, shows


@shows(Memory)
class MemoryType:
    """A fact that agents are told as background knowledge."""

    scope: MemoryScope = field("What it is about.")
    scope_id: Id | None = field("Which one. Null for ORGANIZATION.", resolve.scope_id)
    scope_name: str | None = field(
        "The name of what it is about, if the reader may view that.", resolve.scope_name
    )
    current: MemoryVersion | None = field("Null once deleted.", resolve.current)
    versions: object = connection(
        "All that it has said.",
        memory_versions,
        lambda memory: MemoryVersion.memory_id == memory.id,
    )
    created_at: datetime = field("When it was first saved.")
    deleted_at: datetime | None = field("When it was deleted.")


@shows(MemoryVersion)
class MemoryVersionType:
    """What a memory said for a time."""

    memory: Memory = reference("Whose version it is.")
    version: int = field("Counts from 1.")
    content: str = field("What it says.")
    confidence: float = field("From 0 to 1.")
    source: MemorySource = field("How it came to be.")
    status: MemoryVersionStatus = field("Whether it is the current one.")
    author: Member = reference("The person or agent who wrote it.", public=True)
    session: Session | None = reference("Where an agent wrote it, until retention removes that.")
    loaded_by: object = connection("The sessions that started with it.", sessions, loaded)
    from_guest: bool = field("It came of a guest's message, so only confined sessions are told it.")
    created_at: datetime = field("When it was written.")
    superseded_at: datetime | None = field("When it was replaced or deleted.")
