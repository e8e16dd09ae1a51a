"""Builds Strawberry types from declarations and from the operations' Pydantic models."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from enum import Enum
from operator import attrgetter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import strawberry
from graphql import GraphQLInterfaceType, GraphQLObjectType, GraphQLSchema
from pydantic import AwareDatetime, EmailStr
from pydantic.fields import FieldInfo
from strawberry.annotation import StrawberryAnnotation
from strawberry.scalars import JSON
from strawberry.types.arguments import StrawberryArgument
from strawberry.utils.str_converters import to_camel_case

from domain.db import Record
from domain.operations.definition import Outside
from domain.operations.inputs import ID, LONG, Output, Shape
from domain.operations.listing import Listing
from resolvers.connections import Connection, PageInfo, connecting
from resolvers.records import Resolver, counted, guarded, referenced
from schema.declare import DECLARED, Argument, Field, NestedConnection, Reference
from schema.scalars import Long

Fields = dict[str, tuple[Any, Field]]

_STAND_INS: dict[object, Any] = {Any: JSON, AwareDatetime: datetime, EmailStr: str}
_PAGING = {
    "first": Argument(int | None, "Rows from the start: 50 by default, and 250 at most."),
    "after": Argument(str | None, "Start after this cursor."),
    "last": Argument(int | None, "Rows from the end, in place of `first`."),
    "before": Argument(str | None, "End before this cursor."),
}


@strawberry.interface(description="A record that `node` can find by its id.")
class Node:
    id: strawberry.ID = strawberry.field(description="Unique across all kinds of record.")


class Builder:
    def __init__(self) -> None:
        self._types: dict[object, Any] = {}
        self._fields: dict[str, Fields] = {}

    def type_of(self, annotation: Any) -> Any:
        """The Strawberry annotation for a domain annotation."""
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            if get_origin(arguments[0]) is None and (ID in arguments or LONG in arguments):
                return strawberry.ID if ID in arguments else Long
            return self.type_of(arguments[0])
        if origin in (Union, UnionType):
            return self.type_of(next(each for each in arguments if each is not NoneType)) | None
        if origin is Outside:
            return self.type_of(arguments[0])
        if origin is list:
            return list[self.type_of(arguments[0])]  # type: ignore[misc]
        if origin is Literal:
            return type(arguments[0])
        if origin is dict:
            return JSON
        if annotation not in self._types:
            self._define(annotation)
        return self._types.get(annotation) or _STAND_INS.get(annotation, annotation)

    def _define(self, shown: Any) -> None:
        if shown in DECLARED:
            declaration = DECLARED[shown]
            cls = self._types[shown] = type(
                shown.__name__, (Node,) if issubclass(shown, Record) else (), {}
            )
            fields = {
                name: self._declared(name, annotation, getattr(declaration, name))
                for name, annotation in declaration.__annotations__.items()
            }
            self.object_type(shown.__name__, _summary(declaration), fields, cls)
        elif isinstance(shown, type) and issubclass(shown, Enum):
            self._types[shown] = strawberry.enum(shown, description=_summary(shown))
        elif isinstance(shown, type) and issubclass(shown, Output):
            cls = self._types[shown] = type(shown.__name__, (), {})
            fields = {
                name: (_annotation_of(each), Field(each.description or ""))
                for name, each in shown.model_fields.items()
            }
            self.object_type(shown.__name__, _summary(shown), fields, cls)
        elif isinstance(shown, type) and issubclass(shown, Shape):
            self._types[shown] = self._input_type(shown)

    def _input_type(self, model: type[Shape]) -> type:
        cls = type(model.__name__, (), {"__annotations__": {}})
        for name, argument in arguments_of(model).items():
            cls.__annotations__[f"{name}_"] = self.type_of(argument.annotation)
            described = strawberry.field(name=name, description=argument.description)
            setattr(cls, f"{name}_", described)
        return strawberry.input(cls, description=_summary(model))

    def _declared(self, name: str, annotation: Any, declared: Any) -> tuple[Any, Field]:
        if isinstance(declared, NestedConnection):
            return self.connection(declared.listing, declared.description, declared.within)
        kind = next(iter(get_args(annotation)), annotation)
        if isinstance(declared, Reference):
            resolver = referenced(kind, declared.attribute or f"{name}_id", public=declared.public)
            declared = Field(declared.description, resolver)
        if get_origin(annotation) is list and declared.resolver and kind in Record.kinds.values():
            declared = replace(declared, resolver=counted(declared.resolver))
        return annotation, declared

    def connection(
        self, listing: Listing[Any], description: str, within: Any = None
    ) -> tuple[Any, Field]:
        kind = listing.kind
        if (Connection, kind) not in self._types:
            cls = self._types[Connection, kind] = type(f"{kind.__name__}Connection", (), {})
            edge = self.object_type(
                f"{kind.__name__}Edge",
                "A row and its place in the list.",
                {
                    "node": (kind, Field("The row.")),
                    "cursor": (str, Field("For `after` or `before`.")),
                },
            )
            fields: Fields = {
                "nodes": (list[kind], Field("The rows, newest first.", Connection.nodes)),  # type: ignore[valid-type]
                "edges": (list[edge], Field("The rows with their cursors.", Connection.edges)),  # type: ignore[valid-type]
                "page_info": (PageInfo, Field("Where this page lies.", Connection.page_info)),
                "total_count": (
                    int,
                    Field("Rows that match, on all pages.", Connection.total_count),
                ),
            }
            self.object_type(cls.__name__, f"One page of {kind.noun} records.", fields, cls)
        arguments = dict(_PAGING)
        if listing.filter.model_fields:
            filter = Argument(
                listing.filter | None, "Fields combine with AND, and a list's values with OR."
            )
            arguments = {"filter": filter, **arguments}
        return self._types[Connection, kind], Field(
            description, connecting(listing, within), arguments=arguments
        )

    def object_type(
        self, name: str, description: str, fields: Fields, cls: type | None = None
    ) -> type:
        cls = cls or type(name, (), {})
        cls.__annotations__ = {}
        self._fields[name] = fields
        for field_name, (annotation, declared) in fields.items():
            cls.__annotations__[field_name] = self.type_of(annotation)
            built = strawberry.field(description=declared.description)
            built.arguments = self._arguments(declared.arguments or {})
            setattr(cls, field_name, built)
        return strawberry.type(cls, description=description)

    def _arguments(self, arguments: Mapping[str, Argument]) -> list[StrawberryArgument]:
        return [
            StrawberryArgument(
                name,
                name,
                StrawberryAnnotation(self.type_of(each.annotation)),
                description=each.description,
            )
            for name, each in arguments.items()
        ]

    def attach_resolvers(self, schema: GraphQLSchema) -> None:
        """Resolvers take arguments as they were sent, since each operation validates its own."""
        for name, fields in self._fields.items():
            built = schema.type_map[name]
            assert isinstance(built, GraphQLObjectType)
            built.is_type_of = None
            for field_name, (_, declared) in ({"id": (None, Field(""))} | fields).items():
                if target := built.fields.get(to_camel_case(field_name)):
                    target.resolve = _adapted(field_name, declared)
                    if declared.source:
                        target.subscribe = _with_context(declared.source)
        node = schema.type_map["Node"]
        assert isinstance(node, GraphQLInterfaceType)
        node.resolve_type = lambda record, *_: type(record).__name__


def arguments_of(model: type[Shape]) -> dict[str, Argument]:
    return {
        each.alias or name: Argument(
            _annotation_of(each) if each.is_required() else Union[_annotation_of(each), None],  # noqa: UP007
            each.description or "",
        )
        for name, each in model.model_fields.items()
    }


def _annotation_of(field: FieldInfo) -> Any:
    markers = [each for each in field.metadata if each is ID or each is LONG]
    return Annotated[field.annotation, markers[0]] if markers else field.annotation


def _adapted(name: str, declared: Field) -> Any:
    read = attrgetter(name)
    if declared.resolver is None and declared.permission is None:
        return lambda parent, info: read(parent)
    resolver: Resolver = declared.resolver or (lambda parent, context: read(parent))
    return _with_context(
        guarded(resolver, declared.permission) if declared.permission else resolver
    )


def _with_context(resolver: Resolver) -> Any:
    return lambda parent, info, **arguments: resolver(parent, info.context, **arguments)


def _summary(cls: type) -> str:
    if cls.__doc__:
        return " ".join(inspect.cleandoc(cls.__doc__).split())
    words = re.sub(r"(?<!^)(?=[A-Z])", " ", cls.__name__).lower()
    if words.endswith(" filter"):
        return f"Narrows a list of {words.removesuffix(' filter')} records."
    return f"What it takes to {words.removesuffix(' input')}."
