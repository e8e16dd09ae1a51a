"""Runs an operation for a person or a script, from raw arguments to the committed result."""

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

from domain.access.actor import Actor
from domain.db.grouping import Grouped
from domain.desk import Desk, Work
from domain.errors import DomainError, Unavailable
from domain.operations.definition import Operation, Outside, ToolKind
from domain.operations.perform import Call, authorize, lock, perform, preload
from domain.operations.receipts import Keyed
from domain.tracing import TRACE_PARENT


class _Member(NamedTuple):
    actor: Actor
    call: Call
    trace_parent: str | None


async def request(
    desk: Desk, actor: Actor, operation: Operation, arguments: object, keyed: Keyed | None = None
) -> Any:
    reading = desk.read(actor)
    authorize(reading, operation)
    call = Call(operation, operation.input.parse(arguments))
    if keyed:
        return await keyed.perform(call)
    if operation.kind is ToolKind.QUERY:
        result = await perform(reading, call)
    elif operation.shares_commits:
        group = (actor.organization_id, operation)
        result = await desk.once(_shared_commits).submit(
            group, _Member(actor, call, TRACE_PARENT.get())
        )
    else:
        result = await desk.transact(actor, lambda work: perform(work, call))
    if isinstance(result, Outside):
        return await desk.see_through(result.send(secrets.token_hex(16)))
    return result


def _shared_commits(desk: Desk) -> Grouped[tuple[str, Operation], _Member, Any]:
    async def run(group: tuple[str, Operation], members: list[_Member]) -> Sequence[Any]:
        organization_id, operation = group

        async def perform_all(work: Work) -> list[Any]:
            calls = [each.call for each in members]
            await lock(work, calls)
            await preload(work, calls)
            if operation.prepare:
                await operation.prepare(work, [call.input for call in calls])
            return [await _outcome(work.acting_as(each.actor), each) for each in members]

        return await desk.transact(Actor.system(organization_id), perform_all)

    return Grouped(run)


async def _outcome(work: Work, member: _Member) -> Any:
    TRACE_PARENT.set(member.trace_parent)
    try:
        async with work.db.step():
            return await perform(work, member.call)
    except Unavailable:
        raise
    except DomainError as error:
        return error
