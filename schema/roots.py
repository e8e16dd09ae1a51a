"""Query, Mutation and Subscription: a field for each operation, list and kind of record."""

import importlib
import pkgutil
from functools import cache
from typing import Union

import strawberry
from pydantic.alias_generators import to_snake
from strawberry.schema.config import StrawberryConfig

from domain.access.records import Member, Organization
from domain.catalog import LISTINGS, OPERATIONS
from domain.db import Record
from domain.operations.definition import ToolKind
from resolvers import access
from resolvers.operations import mutating, querying
from resolvers.records import by_id
from schema import types
from schema.build import Builder, Fields, Node, arguments_of
from schema.declare import DECLARED, Argument, Field
from schema.execution import Schema
from schema.scalars import SCALARS
from schema.subscriptions import SUBSCRIPTIONS

_ID = {"id": Argument(strawberry.ID, "Its id.")}


@cache
def build_schema() -> Schema:
    for module in pkgutil.iter_modules(types.__path__, f"{types.__name__}."):
        importlib.import_module(module.name)
    builder = Builder()
    schema = Schema(
        query=builder.object_type("Query", "Reads.", _queries(builder)),
        mutation=builder.object_type(
            "Mutation", "Changes. One that fails gives null beside its error.", _mutations()
        ),
        subscription=builder.object_type(
            "Subscription",
            "A subscription catches up, sends one SYNCED, and stays live. Given the last cursor "
            "that it received as `after`, a client misses nothing and sees nothing twice.",
            SUBSCRIPTIONS,
        ),
        types=[builder.type_of(shown) for shown in DECLARED],
        config=StrawberryConfig(scalar_map=SCALARS),
    )
    builder.attach_resolvers(schema.core)
    return schema


def _queries(builder: Builder) -> Fields:
    kinds = [shown for shown in DECLARED if issubclass(shown, Record)]
    fields: Fields = {
        "node": (Node | None, Field("Any record, by its id.", by_id(kinds), arguments=_ID)),
        "viewer": (Member, Field("The member whose key this is.", access.viewer)),
        "organization": (Organization, Field("The viewer's organization.", access.organization)),
    }
    for listing in LISTINGS.values():
        kind = listing.kind
        lookup = Field(
            f"One {kind.noun}, or null if the id is unknown.", by_id([kind]), arguments=_ID
        )
        fields[to_snake(kind.__name__)] = (kind | None, lookup)
        fields[to_snake(listing.name)] = builder.connection(listing, listing.description)
    for operation in OPERATIONS.values():
        if operation.api and operation.kind is ToolKind.QUERY:
            field = Field(
                operation.description, querying(operation), arguments=arguments_of(operation.input)
            )
            fields[to_snake(operation.name)] = (operation.returns, field)
    return dict(sorted(fields.items()))


def _mutations() -> Fields:
    return {
        to_snake(operation.name): (
            Union[operation.returns, None],  # noqa: UP007
            Field(
                operation.description,
                mutating(operation),
                arguments={"input": Argument(operation.input, "What to do.")}
                if operation.input.model_fields
                else None,
            ),
        )
        for operation in sorted(OPERATIONS.values(), key=lambda each: each.name)
        if operation.api and operation.kind is ToolKind.MUTATION
    }
