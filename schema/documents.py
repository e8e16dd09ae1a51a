"""Parses a document, holds it to the limits and validates it."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

import graphql
from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLSchema,
    GraphQLSyntaxError,
    InlineFragmentNode,
    IntValueNode,
    OperationDefinitionNode,
    SelectionSetNode,
    VariableNode,
)

from domain import limits
from domain.errors import LimitExceeded
from domain.operations.listing import DEFAULT_PAGE_SIZE

Variables = tuple[str, ...]

_ASSUMED_LIST_ITEMS = 10
_USE_VARIABLES = "Send large values as variables."
_LONG_QUERY = 20_000
_CACHED_CHARACTERS = 1_000_000


class Invalid(Exception):
    def __init__(self, errors: list[GraphQLError]) -> None:
        self.errors = errors


class _Times(NamedTuple):
    """How often a field is resolved: a number, times the page sizes that these variables hold."""

    number: int = 1
    variables: Variables = ()

    def by(self, other: "_Times") -> "_Times":
        return _Times(self.number * other.number, self.variables + other.variables)


@dataclass
class Cost:
    """An estimate of the values in an operation's answer."""

    terms: Counter[Variables] = field(default_factory=Counter)
    defaults: dict[str, Any] = field(default_factory=dict)

    def require_affordable(self, variables: Mapping[str, Any] | None) -> None:
        given, total = variables or {}, 0
        for names, number in self.terms.items():
            total += number * prod(_rows(given.get(n, self.defaults.get(n))) for n in names)
        if total > limits.QUERY_COST:
            raise LimitExceeded(
                f"A query may cost {limits.QUERY_COST:,} at most, and this one costs {total:,}. "
                "Ask for smaller pages or fewer nested lists.",
                "query",
            )


class Checked(NamedTuple):
    document: DocumentNode
    costs: dict[str | None, Cost]
    """By the operation's name."""


class Documents:
    """Checks a document once, unless it is a long one."""

    def __init__(self, schema: GraphQLSchema) -> None:
        self._schema = schema
        self._known: dict[str, Checked] = {}
        self._characters = 0

    async def checked(self, query: str) -> Checked:
        if known := self._known.get(query):
            return known
        if len(query) > _LONG_QUERY:  # It may take a second, in which others must be answered.
            return await asyncio.to_thread(_check, self._schema, query)
        checked = _check(self._schema, query)
        if self._characters > _CACHED_CHARACTERS:
            self._known, self._characters = {}, 0
        self._known[query] = checked
        self._characters += len(query)
        return checked


def _check(schema: GraphQLSchema, query: str) -> Checked:
    """Raises LimitExceeded or Invalid. The limits come first, since they bound the validation."""
    if len(query) > limits.QUERY_CHARACTERS:
        raise _past(f"{limits.QUERY_CHARACTERS:,} characters", _USE_VARIABLES)
    try:
        document = graphql.parse(query, max_tokens=limits.QUERY_TOKENS)
        costs = _Survey(schema, document).costs
        errors = graphql.validate(schema, document)
    except RecursionError:
        raise _too_deep() from None
    except GraphQLSyntaxError as error:
        if error.description.startswith("Document is nested too deeply"):
            raise _too_deep() from None
        if error.description.startswith("Document contains more than"):
            raise _past(f"{limits.QUERY_TOKENS:,} tokens", _USE_VARIABLES) from None
        errors = [error]
    if errors:
        raise Invalid(errors)
    return Checked(document, costs)


class _Survey:
    """Walks a document that may be invalid, with its fragments written out where they are used."""

    def __init__(self, schema: GraphQLSchema, document: DocumentNode) -> None:
        self._schema = schema
        self._fragments = {
            each.name.value: each
            for each in document.definitions
            if isinstance(each, FragmentDefinitionNode)
        }
        self._spreading: set[str] = set()
        self._selections = 0
        self.costs: dict[str | None, Cost] = {}
        for each in document.definitions:
            if isinstance(each, OperationDefinitionNode):
                self._aliases = 0
                self._cost = self.costs[each.name.value if each.name else None] = Cost()
                for variable in each.variable_definitions or ():
                    self._cost.defaults[variable.variable.name.value] = _int(variable.default_value)
                self._walk(each.selection_set, schema.get_root_type(each.operation), 1, _Times())

    def _walk(
        self,
        selections: SelectionSetNode,
        parent: Any,
        depth: int,
        times: _Times,
        page: _Times | None = None,
    ) -> None:
        """`page` is the size of the connection that these selections are on."""
        if depth > limits.QUERY_DEPTH:
            raise _too_deep()
        for node in selections.selections:
            self._selections += 1
            if self._selections > limits.QUERY_SELECTIONS:
                raise _past(
                    f"{limits.QUERY_SELECTIONS:,} selections, counting each use of a fragment,"
                )
            if isinstance(node, FieldNode):
                self._field(node, parent, depth, times, page)
            elif isinstance(node, InlineFragmentNode):
                self._walk(node.selection_set, self._narrowed(node, parent), depth, times, page)
            elif isinstance(node, FragmentSpreadNode):
                name = node.name.value
                if name not in self._spreading and (fragment := self._fragments.get(name)):
                    self._spreading.add(name)
                    narrowed = self._narrowed(fragment, parent)
                    self._walk(fragment.selection_set, narrowed, depth, times, page)
                    self._spreading.remove(name)

    def _field(
        self, node: FieldNode, parent: Any, depth: int, times: _Times, page: _Times | None
    ) -> None:
        self._aliases += node.alias is not None
        if self._aliases > limits.QUERY_ALIASES:
            raise _past(f"{limits.QUERY_ALIASES:,} aliases")
        self._cost.terms[times.variables] += times.number
        if node.selection_set is None:
            return
        is_known = graphql.is_object_type(parent) or graphql.is_interface_type(parent)
        definition = self._schema.get_field(parent, node.name.value) if is_known else None
        if definition is None:
            self._walk(node.selection_set, None, depth + 1, times)
            return
        if graphql.is_list_type(graphql.get_nullable_type(definition.type)):
            times = times.by(page or _Times(_ASSUMED_LIST_ITEMS))
        named = graphql.get_named_type(definition.type)
        for size in _page_sizes(node) if "first" in definition.args else [None]:
            self._walk(node.selection_set, named, depth + 1, times, size)

    def _narrowed(self, node: InlineFragmentNode | FragmentDefinitionNode, parent: Any) -> Any:
        condition = node.type_condition
        return self._schema.get_type(condition.name.value) if condition else parent


def _page_sizes(node: FieldNode) -> list[_Times | None]:
    """With both `first` and `last` written, either may be the one that is given."""
    values = [each.value for each in node.arguments or () if each.name.value in ("first", "last")]
    return [
        _Times(1, (each.name.value,))
        if isinstance(each, VariableNode)
        else _Times(_rows(_int(each)))
        for each in values
    ] or [_Times(DEFAULT_PAGE_SIZE)]


def _int(node: object) -> float | None:
    return float(node.value) if isinstance(node, IntValueNode) else None


def _rows(size: object) -> int:
    """A size that is out of range is for the list itself to refuse."""
    if isinstance(size, int | float):
        return int(size) if 1 <= size <= limits.PAGE_SIZE else 1
    return DEFAULT_PAGE_SIZE


def _past(limit: str, advice: str = "") -> LimitExceeded:
    return LimitExceeded(f"A query holds {limit} at most. {advice}".strip(), "query")


def _too_deep() -> LimitExceeded:
    return LimitExceeded(f"A query's depth is {limits.QUERY_DEPTH} levels at most.", "query")
