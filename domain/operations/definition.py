"""An operation is defined once, as a decorated function.

Its GraphQL field, the model's tool, the agent's permissions and the reference page all come from
that definition.
"""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Generic, TypeVar, cast, get_args, get_type_hints

from pydantic.alias_generators import to_camel

from domain.access.permissions import PERMISSIONS
from domain.db import Record
from domain.desk import Work
from domain.operations.inputs import Refers, Secret, Shape

T = TypeVar("T")
M = TypeVar("M")
Body = TypeVar("Body", bound=Callable[[Work, Any], Awaitable[Any]])
GuestRule = Callable[[Work, Any], Awaitable[bool]]

ANY_MEMBER = "any_member"
"""In place of a permission, for an operation that concerns only the caller."""


class ToolKind(StrEnum):
    """Whether an operation reads or changes."""

    QUERY = "QUERY"
    MUTATION = "MUTATION"


@dataclass(frozen=True)
class Outside(Generic[T]):
    """What an operation returns when its effect is in another system.

    `send` is called after the commit, with no transaction open, and with an idempotency key. It
    records what was confirmed and gives the result, or raises OutsideFailure or OutcomeUnknown.
    """

    send: Callable[[str], Awaitable[T]]
    expected: T
    """The result if all goes well, for previews and dry runs."""
    is_owed: bool = False
    """A job makes the call if `send` does not, so it cannot be withheld."""

    @classmethod
    def unforeseen(cls, send: Callable[[str], Awaitable[T]]) -> "Outside[T]":
        """For an operation that is no tool, and so is never previewed."""
        return cls(send, cast(T, None))


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    kind: ToolKind
    permission: str
    description: str
    input: type[Shape]
    returns: Any
    run: Callable[[Work, Any], Awaitable[Any]]
    tool: str | None = None
    """Its name as a tool, if agents can be given it."""
    api: bool = True
    locks: str | None = None
    """The input field that names its target, which is locked before it runs."""
    finds_target: Callable[[Work, Any], Awaitable[str | None]] | None = None
    """For a target that the input does not name by id, and that is of the kind it returns."""
    guest: GuestRule | None = None
    """When a session that a guest started may run it unasked. Never, if None."""
    summary: str | None = None
    """A sentence for the approver. `{device}` names the record that `device_id` refers to."""
    schedules: bool = False
    """A query that nevertheless leaves something behind."""
    keeps_secrets: bool = False
    """It stores its text encrypted, so a model may put a door code or password in it."""
    shares_commits: bool = False
    """Concurrent calls run one after another in a single transaction."""
    prepare: Callable[[Work, list[Any]], Awaitable[None]] | None = None
    """Reads ahead for a group of calls that share a commit."""
    schema: dict[str, Any] | None = None
    """A JSON Schema to show the model, if it does not come from `input`."""

    @property
    def has_effect(self) -> bool:
        return self.kind is ToolKind.MUTATION or self.schedules

    @cached_property
    def references(self) -> dict[str, type[Record]]:
        return {name: marker.kind for name, marker in self._marked(Refers)}

    @cached_property
    def locked_fields(self) -> set[str]:
        """Its target and, for a change, every record that could be deleted while it runs."""
        return {
            name
            for name, kind in self.references.items()
            if name == self.locks
            or (self.kind is ToolKind.MUTATION and "deleted_at" in kind.table.c)
        }

    @cached_property
    def secret_fields(self) -> dict[str, str]:
        """Each argument that is a secret, by its outside name, with the permission to see it."""
        return {to_camel(name): marker.permission for name, marker in self._marked(Secret)}

    def _marked(self, marker: type[M]) -> Iterator[tuple[str, M]]:
        for name, field in self.input.model_fields.items():
            for found in _nested([field.annotation, *field.metadata]):
                if isinstance(found, marker):
                    yield name, found


def _nested(annotations: Any) -> Iterator[Any]:
    for each in annotations:
        yield each
        yield from _nested(get_args(each))


OPERATIONS: dict[str, Operation] = {}
TOOLS: dict[str, Operation] = {}


def register(operation: Operation) -> None:
    if operation.permission not in PERMISSIONS | {ANY_MEMBER}:
        raise TypeError(f"{operation.name} names no known permission")
    if not operation.description:
        raise TypeError(f"{operation.name} needs a docstring")
    if OPERATIONS.setdefault(operation.name, operation) is not operation:
        raise TypeError(f"{operation.name} is defined twice")
    if operation.tool:
        TOOLS[operation.tool] = operation


def _decorator(kind: ToolKind, permission: str, tool: bool | str, **options: Any) -> Any:
    def decorate(body: Body) -> Body:
        hints = get_type_hints(body, include_extras=True)
        returns = hints.pop("return")
        _, input_type = hints.values()
        name = to_camel(body.__name__.rstrip("_"))
        description = " ".join((inspect.getdoc(body) or "").split())
        tool_name = name if tool is True else tool or None
        register(
            Operation(
                name, kind, permission, description, input_type, returns, body, tool_name, **options
            )
        )
        return body

    return decorate


def mutation(
    permission: str, *, tool: bool | str = False, **options: Any
) -> Callable[[Body], Body]:
    """Defines a change. `options` are the fields of Operation."""
    return _decorator(ToolKind.MUTATION, permission, tool, **options)  # type: ignore[no-any-return]


def query(permission: str, *, tool: bool | str = False, **options: Any) -> Callable[[Body], Body]:
    """Defines a read. One that is a tool is shaped for a model, and left out of the API."""
    options.setdefault("api", not tool)
    return _decorator(ToolKind.QUERY, permission, tool, **options)  # type: ignore[no-any-return]


async def always(work: Work, input: object) -> bool:
    """A guest rule: allowed whenever every record that the input names is open to the guest."""
    return True
