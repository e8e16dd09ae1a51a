"""A memory's fields that are not its own columns."""

from domain.db import Record
from domain.memory.records import Memory, MemoryScope, MemoryVersion
from resolvers.context import Context


def scope_id(memory: Memory, context: Context) -> str | None:
    return None if memory.scope is MemoryScope.ORGANIZATION else memory.scope_id


async def scope_name(memory: Memory, context: Context) -> str | None:
    kind = Record.kind_of(memory.scope_id)
    if kind is None or not context.actor.may(*kind.viewed_with):
        return None
    subject = await context.fetch(kind, memory.scope_id)
    return subject.label() if subject else None


async def current(memory: Memory, context: Context) -> MemoryVersion | None:
    context.actor.require(*Memory.viewed_with, "modify_memories")
    return None if memory.is_gone() else await context.get(MemoryVersion, memory.version_id)
