"""The one way that an operation runs: for a person, for an Auto call and for an approval."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_camel

from domain.db import Place, Record
from domain.desk import Work
from domain.errors import Forbidden, NotFound
from domain.operations.definition import ANY_MEMBER, OPERATIONS, Operation, ToolKind
from domain.operations.inputs import Shape

HELD_FOR_GUEST = "A guest's message started this session, and the call goes beyond their own stay."
# An operation that has locked one of these goes on to lock what it leads to: a stay's property, a
# code's lock, a skill's agents, a task's department. Any other order would deadlock with that.
_LOCKED_FIRST = ("res", "code", "skill", "task")


class Held(Forbidden):
    """Guest confinement lets this change happen only if a person approves it."""


@dataclass(frozen=True, slots=True)
class Call:
    operation: Operation
    input: Shape

    def references(self) -> Iterator[tuple[str, type[Record], str]]:
        """Each record that the input names: its field, kind and id."""
        for name, kind in self.operation.references.items():
            value = getattr(self.input, name)
            for record_id in value if isinstance(value, list) else [value]:
                if record_id is not None:
                    yield name, kind, record_id


def authorize(work: Work, operation: Operation) -> None:
    if operation.permission != ANY_MEMBER:
        work.actor.require(operation.permission)


async def perform(work: Work, call: Call, *, approved: bool = False) -> Any:
    """Checks the actor's permission, finds what the call names, confines a guest, and runs it."""
    operation = call.operation
    authorize(work, operation)
    if not work.db.is_rehearsal:
        await lock(work, [call])
    records = await resolve(work, call)
    if work.guest and not (approved and operation.kind is ToolKind.MUTATION):
        await _confine(work, call, records)
    return await operation.run(work, call.input)


async def perform_named(work: Work, name: str, /, **arguments: Any) -> Any:
    """One operation as a step of another, with the checks and audit entry that it has alone."""
    operation = OPERATIONS[name]
    return await perform(work, Call(operation, operation.input.parse(arguments)))


async def resolve(work: Work, call: Call) -> list[tuple[str, Record]]:
    """The records that the input names, each with its field."""
    await preload(work, [call])
    records = []
    for name, kind, record_id in call.references():
        record = await work.db.find(kind, record_id)
        if record is None or record.is_gone() or record.hidden_from(work.actor):
            raise _not_found(name, kind)
        records.append((name, record))
    return records


async def lock(work: Work, calls: Iterable[Call]) -> None:
    """Locks what these calls need to stay as it is while they run, always in the same order."""
    wanted: dict[type[Record], list[str]] = defaultdict(list)
    for call in calls:
        operation = call.operation
        for name, kind, record_id in call.references():
            if name in operation.locked_fields:
                wanted[kind].append(record_id)
        if operation.finds_target and (target_id := await operation.finds_target(work, call.input)):
            wanted[operation.returns].append(target_id)
    order = [*_LOCKED_FIRST, *sorted(kind.prefix for kind in wanted)]
    for kind in sorted(wanted, key=lambda each: order.index(each.prefix)):
        await work.db.preload(kind, wanted[kind], lock=True)


async def preload(work: Work, calls: Iterable[Call]) -> None:
    """Reads what these calls name, a kind at a time. Lock first, and no record is read twice."""
    wanted: dict[type[Record], list[str]] = defaultdict(list)
    for call in calls:
        for _, kind, record_id in call.references():
            wanted[kind].append(record_id)
    for kind, ids in wanted.items():
        await work.db.preload(kind, ids)


def place_of(records: Iterable[tuple[str, Record]]) -> Place:
    """The property and stay that a call touches."""
    places = [record.place() for _, record in records]
    return Place(
        next((place.property_id for place in places if place.property_id), None),
        next((place.reservation_id for place in places if place.reservation_id), None),
    )


async def is_within_confinement(work: Work, call: Call, records: list[tuple[str, Record]]) -> bool:
    guest, rule = work.guest, call.operation.guest
    if guest is None:
        return True
    if rule is None or not all(record.open_to(guest) for _, record in records):
        return False
    return await rule(work, call.input)


async def _confine(work: Work, call: Call, records: list[tuple[str, Record]]) -> None:
    if await is_within_confinement(work, call, records):
        return
    guest, operation = work.guest, call.operation
    closed = [(name, record) for name, record in records if guest and not record.open_to(guest)]
    if operation.kind is ToolKind.MUTATION:
        raise Held(HELD_FOR_GUEST)
    if closed:
        name, record = closed[0]
        raise _not_found(name, type(record))
    raise Forbidden("This is not available in a session that a guest's message started.")


def _not_found(name: str, kind: type[Record]) -> NotFound:
    field = to_camel(name)
    return NotFound(f"{field}: there is no such {kind.noun}.", field)
