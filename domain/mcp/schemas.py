"""Checks arguments against a JSON Schema that someone else wrote.

The check runs in the process that serves everyone, so it fetches nothing, takes a bounded number
of steps, and matches patterns in linear time.
"""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

import msgspec
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from pydantic_core import SchemaError as UnsupportedPattern
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry

from domain import limits
from domain.errors import DomainError, InvalidInput
from domain.mcp.client import OfferedTool
from domain.mcp.dialects import dialect_of, in_2020_12
from domain.operations.inputs import require_storable

Schema = dict[str, Any]

_MOST_STEPS = 20_000
_LONGEST_COMPLAINT = 500
_ARGUMENT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
# The Messages API refuses a request in which one tool's schema has these at its root.
_NOT_AT_THE_ROOT = {"anyOf", "oneOf", "allOf", "$schema"}


def problem_with(tool: OfferedTool) -> str | None:
    """Why a model could not be shown this tool, or its calls could not be checked."""
    schema = tool.input_schema
    definition = [tool.name, tool.description, schema]
    try:
        require_storable(definition, "Its definition")
    except DomainError as error:
        return error.message
    if len(msgspec.json.encode(definition)) > limits.MCP_DEFINITION_BYTES:
        return f"Its definition is longer than {limits.MCP_DEFINITION_BYTES:,} bytes."
    if (dialect := dialect_of(schema)) is None:
        return "Its input schema is in a dialect of JSON Schema that is not supported."
    if place := _first_fault(dialect, schema):
        return f"Its input schema is not valid JSON Schema at {place}."
    # The Messages API takes no other dialect.
    if place := _first_fault(Draft202012Validator, in_2020_12(schema)):
        return f"Its input schema cannot be shown to a model as JSON Schema 2020-12 at {place}."
    if schema.get("type") != "object":
        return "Its input schema does not describe an object."
    if not all(map(_ARGUMENT_NAME.fullmatch, schema.get("properties", ()))):
        return "An argument's name is not 1 to 64 letters, digits, dots, dashes or underscores."
    if _without(schema, "patternProperties", dict) != schema:
        return "Its input schema uses patternProperties, which cannot be checked in bounded time."
    return None


def for_the_model(schema: Schema) -> Schema:
    return {key: value for key, value in in_2020_12(schema).items() if key not in _NOT_AT_THE_ROOT}


def validate(schema: Schema, arguments: object) -> None:
    steps = iter(range(_MOST_STEPS))

    def metered(keyword: Callable[..., Any]) -> Callable[..., Any]:
        def check(*given: Any) -> Any:
            if next(steps, None) is None:
                raise InvalidInput("These arguments take too long to check against the schema.")
            return keyword(*given)

        return check

    dialect = dialect_of(schema) or Draft202012Validator
    keywords = {**dialect.VALIDATORS, "pattern": _pattern, "multipleOf": _multiple_of}
    bounded = validators.extend(  # type: ignore[no-untyped-call]
        dialect, {name: metered(each) for name, each in keywords.items()}
    )
    # A `$schema` would switch back to the library's own keywords.
    validator = bounded(_without(schema, "$schema", str), registry=Registry())
    try:
        error = best_match(validator.iter_errors(arguments))
    except InvalidInput:
        raise
    except Exception:  # A reference can lead to any value, and so fail in any way.
        raise InvalidInput("This tool's schema has a reference that cannot be followed.") from None
    if error:
        path = ".".join(map(str, error.absolute_path)) or "input"
        raise InvalidInput(f"{path}: {error.message[:_LONGEST_COMPLAINT]}.", path)


def _first_fault(dialect: type[Validator], schema: Schema) -> str | None:
    try:
        dialect.check_schema(schema, format_checker=FormatChecker(formats=()))  # type: ignore[call-arg]
    except SchemaError as error:
        return error.json_path
    return None


def _multiple_of(_: object, step: float, value: object, __: object) -> Iterator[ValidationError]:
    """In decimal, as JSON writes numbers. In binary, 19.99 is no multiple of 0.01."""
    if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    matcher = _matcher(pattern)
    if matcher and isinstance(value, str) and not matcher.isinstance_python(value):
        yield ValidationError(f"must match {pattern}")


@lru_cache(256)
def _matcher(pattern: str) -> SchemaValidator | None:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except UnsupportedPattern:
        return None  # Look-around has no linear match, so it is left to the server.


def _without(node: Any, keyword: str, holding: type) -> Any:
    if isinstance(node, list):
        return [_without(each, keyword, holding) for each in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _without(value, keyword, holding)
        for key, value in node.items()
        if key != keyword or not isinstance(value, holding)
    }
