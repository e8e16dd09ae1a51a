"""Follows a bad memory to where it went, and takes it back."""

from typing import Annotated

import sqlalchemy as sa

from domain.actions.records import ExecutionStatus
from domain.db.sql import among
from domain.desk import Work
from domain.errors import Conflict, NotFound
from domain.forgetting.records import ERASED
from domain.memory.records import Memory, MemoryVersion
from domain.memory.writing import add_version, require_to_write, retire
from domain.operations.definition import mutation
from domain.operations.inputs import Id, Input, Output, Refers, about
from domain.sessions.records import Briefing, Session
from domain.sessions.replaying import calls_in

_WRITTEN_IN = MemoryVersion.select(MemoryVersion.memory_id).where(
    MemoryVersion.session_id == sa.bindparam("session")
)
_VERSIONS_OF = (
    MemoryVersion.select()
    .where(among(MemoryVersion.memory_id, "memories"))
    .order_by(MemoryVersion.version.desc())
)


def loaded(version: MemoryVersion) -> sa.ColumnElement[bool]:
    """The sessions that started with this version among their memories."""
    listed = sa.cast(Briefing.memory_version_ids, sa.Text).contains(version.id)
    return Session.id.in_(Briefing.select(Briefing.id).where(listed))


class RestoreMemoryVersionInput(Input):
    version_id: Annotated[Id, Refers(MemoryVersion)] = about("What the memory is to say again.")


@mutation("modify_memories")
async def restore_memory_version(work: Work, input: RestoreMemoryVersionInput) -> Memory:
    """Adds a version that says what an earlier one did. It brings a deleted memory back."""
    version = await work.db.get(MemoryVersion, input.version_id)
    memory = await work.db.get(Memory, version.memory_id, lock=True)
    await require_to_write(work, memory.scope, memory.scope_id)
    if version.content == ERASED:
        raise Conflict("versionId: it was erased when its guest was forgotten.", "versionId")
    if memory.version_id == version.id and not memory.is_gone():
        return memory
    return await _restore(work, memory, version)


class Retraction(Output):
    """What became of the memories that a session wrote or deleted."""

    deleted: list[Memory] = about("Those that it had created.")
    restored: list[Memory] = about("Those that say again what they said before it.")
    kept: list[Memory] = about("Those that someone has changed since. Check them by hand.")


class RetractSessionMemoriesInput(Input):
    session_id: Id = about("The session, even if retention has removed it.")


@mutation("modify_memories")
async def retract_session_memories(work: Work, input: RetractSessionMemoriesInput) -> Retraction:
    """Undoes all that a session did to memories, by adding versions. Later edits are left alone."""
    work.actor.require("view_agents")
    session_id = input.session_id
    calls = await calls_in(work, [session_id])
    if not calls and not await work.db.find(Session, session_id):
        raise NotFound("sessionId: there is no such session.", "sessionId")
    deletions = {
        call.effective_arguments["memoryId"]: call.executed_at
        for call in calls
        if (call.tool_name, call.execution_status) == ("delete_memory", ExecutionStatus.SUCCEEDED)
    }
    ids = sorted({*await work.db.values(_WRITTEN_IN, session=session_id), *deletions})
    memories = await work.db.get_all(Memory, ids, lock=True)
    versions = await work.db.all(MemoryVersion, _VERSIONS_OF, memories=ids)
    retraction = Retraction(deleted=[], restored=[], kept=[])
    for memory in memories:
        await require_to_write(work, memory.scope, memory.scope_id)
        history = [each for each in versions if each.memory_id == memory.id]
        newest, deleted_by_it = history[0], deletions.get(memory.id)
        if memory.is_gone():
            is_its_doing = deleted_by_it is not None and newest.created_at <= deleted_by_it
        else:
            is_its_doing = newest.session_id == session_id
        earlier = next((each for each in history if each.session_id != session_id), None)
        if not is_its_doing:
            if not memory.is_gone():
                retraction.kept.append(memory)
        elif earlier and earlier.content != ERASED and (back := await _back(work, memory, earlier)):
            retraction.restored.append(back)
        elif not memory.is_gone():
            retraction.deleted.append(await retire(work, memory))
    return retraction


async def _back(work: Work, memory: Memory, version: MemoryVersion) -> Memory | None:
    try:
        return await _restore(work, memory, version)
    except Conflict:  # Another memory says this by now.
        return None


async def _restore(work: Work, memory: Memory, version: MemoryVersion) -> Memory:
    return await add_version(
        work, memory, version.content, version.confidence, from_guest=version.from_guest
    )
