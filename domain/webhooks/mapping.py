"""Turns a sender's JSON into events, by the JMESPath expression that a user wrote."""

import asyncio
from typing import Annotated, Any

import jmespath
import msgspec
from jmespath import functions, visitor
from pydantic import AfterValidator

from domain import limits
from domain.desk import Work
from domain.errors import InvalidInput, LimitExceeded, NotFound
from domain.events.publishing import EventInput
from domain.operations.inputs import require_storable, text_of
from domain.rentals.records import Property, Reservation

_BUDGET = 20 * limits.WEBHOOK_BYTES
_STEP_COST = 10
_BUILDING_NODES = {"function_expression", "multi_select_dict", "multi_select_list", "literal"}
_REFERENCES: dict[str, tuple[str, type[Property | Reservation], str]] = {
    "propertyExternalId": ("propertyId", Property, "external_id"),
    "reservationExternalId": ("reservationId", Reservation, "external_id"),
    "confirmationCode": ("reservationId", Reservation, "confirmation_code"),
}
_IDS = (*_REFERENCES, "entityId", "idempotencyKey")


def _compiles(mapping: str) -> str:
    try:
        jmespath.compile(mapping)
    except (ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0].removesuffix(", for expression:").rstrip(":.")
        raise ValueError(f"is not JMESPath: {cause}") from None
    return mapping


Mapping = Annotated[str, text_of(limits.TEXT_CHARACTERS), AfterValidator(_compiles)]


class _Functions(functions.Functions):
    @functions.signature({"types": ["string"]}, {"types": ["array-string"]})
    def _func_join(self, separator: str, array: list[str]) -> str:
        if len(separator) * len(array) > _BUDGET:
            raise _too_costly()
        return separator.join(array)


class _Interpreter(visitor.TreeInterpreter):
    """Charges for each step and each value built, since `[@, @] | [@, @] | …` doubles each time."""

    def __init__(self) -> None:
        super().__init__(visitor.Options(custom_functions=_Functions()))
        self._left = _BUDGET

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        result = super().visit(node, *args, **kwargs)
        unweighed = [result if node["type"] in _BUILDING_NODES else None]
        while unweighed:
            value = unweighed.pop()
            self._left -= _STEP_COST + (len(value) if isinstance(value, str) else 0)
            if self._left < 0:
                raise _too_costly()
            if isinstance(value, dict | list):
                unweighed += [*value, *value.values()] if isinstance(value, dict) else value
        return result


def require_small(body: bytes) -> None:
    if len(body) > limits.WEBHOOK_BYTES:
        raise LimitExceeded(f"A webhook holds {limits.WEBHOOK_BYTES:,} bytes at most.", "body")


def _too_costly() -> LimitExceeded:
    return LimitExceeded("The mapping takes too many steps, or builds too much.", "mapping")


async def events_in(work: Work, mapping: str, body: bytes) -> list[EventInput]:
    """The mapping gives one event, a list of them, or null for a webhook that is of no interest."""
    mapped = await asyncio.to_thread(_evaluate, mapping, body)
    events = [each for each in (mapped if isinstance(mapped, list) else [mapped]) if each]
    if len(events) > limits.EVENTS_PER_PUBLISH:
        raise LimitExceeded(f"A webhook gives {limits.EVENTS_PER_PUBLISH:,} events at most.")
    return [await _event(work, each) for each in events]


def _evaluate(mapping: str, body: bytes) -> Any:
    try:
        document = msgspec.json.decode(body)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise InvalidInput(f"The body is not JSON: {error}.", "body") from None
    try:
        return _Interpreter().visit(jmespath.compile(mapping).parsed, document)
    except jmespath.exceptions.JMESPathTypeError as error:  # Its own text quotes the value.
        cause = f"{error.function_name}() takes {' or '.join(error.expected_types)}"
        raise InvalidInput(f"The mapping failed: {cause}.", "mapping") from None
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise InvalidInput(f"The mapping failed: {error}.", "mapping") from None


async def _event(work: Work, mapped: Any) -> EventInput:
    if not isinstance(mapped, dict):
        raise InvalidInput("The mapping must give an object, a list of them, or null.", "mapping")
    require_storable(mapped)
    fields = {
        name: str(value) if name in _IDS and type(value) is int else value
        for name, value in mapped.items()
    }
    for name, (target, kind, column) in _REFERENCES.items():
        if name in fields and (value := fields.pop(name)) is not None:
            fields[target] = await _id_of(work, name, kind, column, value)
    return EventInput.parse(fields)


async def _id_of(
    work: Work, name: str, kind: type[Property | Reservation], column: str, value: Any
) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{name} must be a text or a whole number.", name)
    found = await work.db.values(kind.select(kind.id).where(kind.table.c[column] == value).limit(2))
    if len(found) != 1:
        how_many = "more than one" if found else "no"
        raise NotFound(f"{name}: {how_many} {kind.noun} has {value[:60]!r}.", name)
    return str(found[0])
