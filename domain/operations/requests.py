"""Runs an operation for a person or a script, from raw arguments to the committed result."""

import secrets
from collections.abc import Sequence
from typing import Any

from domain.access.actor import Actor
from domain.db.grouping import Grouped
from domain.desk import Desk, Work
from domain.errors import DomainError, Unavailable
from domain.operations.definition import ToolKind, Operation, Outside
from domain.operations.perform import Call, authorize, perform, preload


async def request(desk: Desk, actor: Actor, operation: Operation, arguments: object) -> Any:
    reading = desk.read(actor)
    authorize(reading, operation)
    call = Call(operation, operation.input.parse(arguments))
    if operation.kind is ToolKind.QUERY:
        result = await perform(reading, call)
    elif operation.shares_commits:
        group = (actor.organization_id, operation)
        result = await desk.once(_shared_commits).submit(group, (actor, call))
    else:
        result = await desk.transact(actor, lambda work: perform(work, call))
    if isinstance(result, Outside):
        return await desk.see_through(result.send(secrets.token_hex(16)))
    return result


def _shared_commits(desk: Desk) -> Grouped[tuple[str, Operation], tuple[Actor, Call], Any]:
    async def run(group: tuple[str, Operation], members: list[tuple[Actor, Call]]) -> Sequence[Any]:
        organization_id, operation = group

        async def perform_all(work: Work) -> list[Any]:
            calls = [call for _, call in members]
            await preload(work, calls)
            if operation.prepare:
                await operation.prepare(work, [call.input for call in calls])
            return [await _outcome(work.acting_as(actor), call) for actor, call in members]

        return await desk.transact(Actor.system(organization_id), perform_all)

    return Grouped(run)


async def _outcome(work: Work, call: Call) -> Any:
    try:
        async with work.db.step():
            return await perform(work, call)
    except Unavailable:
        raise
    except DomainError as error:
        return error
