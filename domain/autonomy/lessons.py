"""An approver's reason, kept as a memory."""

from domain import limits
from domain.actions.masking import Secrets, may_hold_secret
from domain.actions.records import Action
from domain.desk import Work
from domain.errors import InvalidInput, LimitExceeded
from domain.memory.records import MemoryScope
from domain.memory.writing import CreateMemoryInput, create_memory
from domain.operations.inputs import Id, Input, about


class LessonInput(Input):
    """Where to keep a reason."""

    scope: MemoryScope = about("What it holds for.")
    scope_id: Id | None = about("Default: the action's property, reservation or agent.", None)


async def keep_lesson(
    work: Work, action: Action, reason: str | None, lesson: LessonInput | None, secrets: Secrets
) -> None:
    if lesson is None:
        return
    work.actor.require("modify_memories")
    if not reason:
        raise InvalidInput("reason: give one to remember.", "reason")
    if len(reason) > limits.MEMORY_CHARACTERS:
        limit = f"{limits.MEMORY_CHARACTERS:,}"
        raise LimitExceeded(f"reason: a memory holds {limit} characters at most.", "reason")
    subjects = {
        MemoryScope.PROPERTY: action.property_id,
        MemoryScope.RESERVATION: action.reservation_id,
        MemoryScope.AGENT: action.agent_id,
    }
    scope_id = lesson.scope_id or subjects.get(lesson.scope)
    await create_memory(
        work, CreateMemoryInput(scope=lesson.scope, scope_id=scope_id, content=reason)
    )
    # Last, so that a wrong guess at a code decides the action and cannot be followed by another.
    if may_hold_secret(reason, secrets, work.actor):
        what = "a door code or password, or many numbers that look like one"
        raise InvalidInput(f"reason: a memory may not hold {what}.", "reason")
