"""The scalars that the API adds to GraphQL's own."""

from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any, NewType

import strawberry
from strawberry.scalars import JSON

Long = NewType("Long", int)


def _long(value: object) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int or abs(value) >= 2**63:
        raise ValueError("Expected a 64-bit integer.")
    return value


def _decimal(value: object) -> Decimal:
    try:
        return Decimal(str(value))
    except InvalidOperation:
        raise ValueError("Expected a decimal number, such as 120.50.") from None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("Expected text.")
    return value


def _scalar(name: str, description: str, serialize: Any, parse: Any) -> Any:
    return strawberry.scalar(
        name=name, description=description, serialize=serialize, parse_value=parse
    )


SCALARS: dict[object, Any] = {
    Long: _scalar("Long", "A 64-bit integer, sent as a JSON number.", int, _long),
    Decimal: _scalar("Decimal", "An exact number, sent as text.", lambda n: f"{n:f}", _decimal),
    # Inputs stay text here. The operation's own checks read them, and name the field if they fail.
    datetime: _scalar("DateTime", "An ISO 8601 time with its offset.", datetime.isoformat, _text),
    date: _scalar("Date", "An ISO 8601 day, such as 2027-02-15.", date.isoformat, _text),
    JSON: _scalar("JSON", "Any JSON value.", lambda value: value, lambda value: value),
}
