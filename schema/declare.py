"""The words in which output types are declared.

    @shows(Task)
    class TaskType:
        "A piece of work."

        name: str = field("What is to be done.")
        property: Property = reference("Where.")

Annotations name domain classes, and resolvers return domain values, so nothing is converted.
`schema.build` turns these declarations into Strawberry types.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from domain.operations.filters import Condition
from domain.operations.listing import Listing
from resolvers.records import Resolver

T = TypeVar("T")


@dataclass(frozen=True)
class Argument:
    annotation: Any
    description: str


@dataclass(frozen=True)
class Field:
    description: str
    resolver: Resolver | None = None
    permission: str | None = None
    arguments: Mapping[str, Argument] | None = None
    source: Resolver | None = None
    """For a subscription: gives the stream of messages."""


@dataclass(frozen=True)
class Reference:
    description: str
    attribute: str | None
    public: bool


@dataclass(frozen=True)
class NestedConnection:
    description: str
    listing: Listing[Any]
    within: Callable[[Any], Condition]


DECLARED: dict[type, type] = {}
"""The declaration of each domain class that the API shows."""


def shows(shown: type) -> Callable[[type[T]], type[T]]:
    """Declares the GraphQL type of a domain class, under that class's name.

    A record's type is a Node with an `id`.
    """

    def declare(declaration: type[T]) -> type[T]:
        if DECLARED.setdefault(shown, declaration) is not declaration:
            raise TypeError(f"{shown.__name__} is declared twice")
        return declaration

    return declare


def field(
    description: str,
    resolver: Resolver | None = None,
    *,
    permission: str | None = None,
    arguments: Mapping[str, Argument] | None = None,
) -> Any:
    """The attribute of the same name, or `resolver(parent, context, **arguments)`."""
    return Field(description, resolver, permission, arguments)


def reference(description: str, attribute: str | None = None, *, public: bool = False) -> Any:
    """The record whose id the parent holds in `<name>_id`, or the id or ids in `attribute`.

    The reader needs the permission to view that kind of record, unless it is `public`.
    """
    return Reference(description, attribute, public)


def connection(description: str, listing: Listing[Any], within: Callable[[Any], Condition]) -> Any:
    """A page of the listing, narrowed by `within(parent)`. Annotate it as `object`."""
    return NestedConnection(description, listing, within)
