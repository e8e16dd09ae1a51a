"""Saving, editing and deleting memories. People and agents share these operations."""

import hashlib
from datetime import datetime
from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from domain import limits
from domain.agents.records import Agent
from domain.agents.versions import require_to_steer
from domain.db import Record
from domain.db.ids import new_id
from domain.desk import Work
from domain.errors import Conflict, Forbidden, InvalidInput, NotFound
from domain.memory.records import ACTIVE, Memory, MemoryScope, MemorySource, MemoryVersion
from domain.operations.definition import mutation
from domain.operations.inputs import (
    Count,
    Id,
    Input,
    Number,
    Refers,
    Update,
    about,
    kept,
    require_version,
    text_of,
)
from domain.rentals.records import Property, PropertyGroup, Reservation

MemoryId = Annotated[Id, Refers(Memory)]
Content = Annotated[str, text_of(limits.MEMORY_CHARACTERS)]
Confidence = Annotated[Number, Field(ge=0, le=1)]

_SUBJECTS: dict[MemoryScope, type[Record]] = {
    MemoryScope.PROPERTY_GROUP: PropertyGroup,
    MemoryScope.PROPERTY: Property,
    MemoryScope.RESERVATION: Reservation,
    MemoryScope.AGENT: Agent,
}
_SAYING = MemoryVersion.select().where(
    MemoryVersion.fingerprint == sa.bindparam("fingerprint"),
    MemoryVersion.scope_id == sa.bindparam("scope"),
    ACTIVE,
)


class CreateMemoryInput(Input):
    scope: MemoryScope = about("What it is about. AGENT is one agent's private scratchpad.")
    scope_id: Id | None = about(
        "The group, property, reservation or agent. Omit it for ORGANIZATION. "
        "An agent may omit its own.",
        None,
    )
    content: Content = about("One lasting fact, in a sentence or two.")
    confidence: Confidence = about("From 0 to 1. Default 1.", 1.0)


async def _is_about_own_stay(work: Work, input: CreateMemoryInput) -> bool:
    stay = work.guest and work.guest.reservation_id
    return stay is not None and input.scope is MemoryScope.RESERVATION and input.scope_id == stay


@mutation(
    "modify_memories",
    tool="save_memory",
    guest=_is_about_own_stay,
    summary="Remember for the {scope}: {content}",
)
async def create_memory(work: Work, input: CreateMemoryInput) -> Memory:
    """Saves a fact that later sessions should know, at the narrowest scope that it holds for.

    Never save a door code or password. Gives the memory, or the one that already says this.
    """
    scope_id = await _scope_id(work, input)
    await require_to_write(work, input.scope, scope_id)
    if same := await _saying(work, scope_id, input.content):
        vouches = same.from_guest and not work.guest
        memory = await work.db.get(Memory, same.memory_id, lock=vouches)
        if not vouches:
            return memory
        if memory.version_id == same.id and not memory.is_gone():
            return await add_version(work, memory, input.content, input.confidence)
    memory = work.db.insert(
        Memory,
        scope=input.scope,
        scope_id=scope_id,
        version_id=new_id(MemoryVersion.prefix),
        created_at=work.now,
    )
    _insert_version(work, memory, 1, work.now, input.content, input.confidence, False)
    return memory


class UpdateMemoryInput(Update):
    memory_id: MemoryId = about("The memory.")
    content: Content = kept("All that it should say from now on.")
    confidence: Confidence = kept("From 0 to 1.")
    expected_version: Count | None = kept("CONFLICT if this is not the current version.")


class DeleteMemoryInput(Input):
    memory_id: MemoryId = about("The memory.")


async def _is_guests_own(work: Work, input: UpdateMemoryInput | DeleteMemoryInput) -> bool:
    """A guest cannot talk an agent out of what the team noted about their stay."""
    memory = await work.db.get(Memory, input.memory_id)
    return (await work.db.get(MemoryVersion, memory.version_id)).from_guest


@mutation(
    "modify_memories",
    tool="update_memory",
    locks="memory_id",
    guest=_is_guests_own,
    summary="Correct a memory",
)
async def update_memory(work: Work, input: UpdateMemoryInput) -> Memory:
    """Corrects a memory that is wrong or out of date, by adding a version. Gives the memory."""
    if not input.given("memory_id", "expected_version"):
        raise InvalidInput("Give content, confidence or both.", "content")
    memory = await work.db.get(Memory, input.memory_id)
    await require_to_write(work, memory.scope, memory.scope_id)
    current = await work.db.get(MemoryVersion, memory.version_id)
    require_version("memory", current.version, input.expected_version)
    edited = current.but(**input.given("memory_id", "expected_version"))
    keeps_guest_words = current.from_guest and edited.content == current.content
    return await add_version(
        work, memory, edited.content, edited.confidence, from_guest=keeps_guest_words
    )


@mutation(
    "modify_memories",
    tool="delete_memory",
    locks="memory_id",
    guest=_is_guests_own,
    summary="Forget a memory",
)
async def delete_memory(work: Work, input: DeleteMemoryInput) -> Memory:
    """Retires a memory that no longer holds. Its versions stay for the record."""
    memory = await work.db.get(Memory, input.memory_id)
    await require_to_write(work, memory.scope, memory.scope_id)
    return await retire(work, memory)


async def require_to_write(work: Work, scope: MemoryScope, scope_id: str) -> None:
    """Writing in an agent's scratchpad, or editing its call to, tells that agent what to do."""
    if scope is not MemoryScope.AGENT:
        return
    if work.actor.agent_id is None:
        work.actor.require("view_agents")
        work.actor.require("modify_agents")
    elif work.actor.agent_id != scope_id:
        raise Forbidden("Another agent's memories are private.", "scopeId")
    await require_to_steer(work, await work.db.get(Agent, scope_id))


async def add_version(
    work: Work, memory: Memory, content: str, confidence: float, *, from_guest: bool = False
) -> Memory:
    """Makes this the active version, even of a deleted memory. Lock the memory first."""
    same = await _saying(work, memory.scope_id, content)
    if same and same.memory_id != memory.id:
        raise Conflict(f"The memory {same.memory_id} already says this.", "content")
    previous, at = await _supersede(work, memory)
    memory = work.db.update(memory, version_id=new_id(MemoryVersion.prefix), deleted_at=None)
    _insert_version(work, memory, previous.version + 1, at, content, confidence, from_guest)
    return memory


async def retire(work: Work, memory: Memory) -> Memory:
    """Soft-deletes it. Lock the memory first."""
    _, at = await _supersede(work, memory)
    return work.db.update(memory, deleted_at=at)


async def _supersede(work: Work, memory: Memory) -> tuple[MemoryVersion, datetime]:
    newest = await work.db.get(MemoryVersion, memory.version_id)
    # An edit that waited for the lock may have begun before the one that it follows.
    at = max(work.now, newest.superseded_at or newest.created_at)
    if newest.superseded_at is None:
        work.db.update(newest, superseded_at=at)
    return newest, at


def _insert_version(
    work: Work,
    memory: Memory,
    number: int,
    at: datetime,
    content: str,
    confidence: float,
    from_guest: bool,
) -> None:
    by_agent = MemorySource.AGENT_LEARNED if number == 1 else MemorySource.AGENT_UPDATED
    work.db.insert(
        MemoryVersion,
        id=memory.version_id,
        memory_id=memory.id,
        scope=memory.scope,
        scope_id=memory.scope_id,
        version=number,
        content=content,
        fingerprint=_fingerprint(content),
        confidence=confidence,
        source=by_agent if work.actor.agent_id else MemorySource.HUMAN_SET,
        author_id=work.actor.member_id,
        session_id=work.origin.session_id if work.origin else None,
        from_guest=from_guest or work.guest is not None,
        created_at=at,
    )


async def _scope_id(work: Work, input: CreateMemoryInput) -> str:
    actor = work.actor
    if input.scope is MemoryScope.ORGANIZATION:
        if input.scope_id not in (None, actor.organization_id):
            raise InvalidInput("scopeId: omit it for the ORGANIZATION scope.", "scopeId")
        return actor.organization_id
    kind = _SUBJECTS[input.scope]
    scope_id = input.scope_id or (actor.agent_id if kind is Agent else None)
    if scope_id is None:
        raise InvalidInput(f"scopeId: name the {kind.noun} that this is about.", "scopeId")
    subject = await work.db.find(kind, scope_id)
    if subject is None or subject.is_gone():
        raise NotFound(f"scopeId: there is no such {kind.noun}.", "scopeId")
    return scope_id


async def _saying(work: Work, scope_id: str, content: str) -> MemoryVersion | None:
    return await work.db.first(
        MemoryVersion, _SAYING, scope=scope_id, fingerprint=_fingerprint(content)
    )


def _fingerprint(content: str) -> str:
    """Letter case and spacing do not make a different statement."""
    return hashlib.sha256(" ".join(content.casefold().split()).encode()).hexdigest()[:32]
