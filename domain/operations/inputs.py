"""What operations take. People's and models' input passes the same checks."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Self
from zoneinfo import available_timezones

import pydantic
from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from domain import limits
from domain.db import Record
from domain.errors import Conflict, DomainError, InvalidInput, LimitExceeded

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_LARGEST_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class Refers:
    """Marks a field as the id of a record. `perform` finds it, or answers NOT_FOUND."""

    kind: type[Record]


@dataclass(frozen=True)
class Secret:
    """Marks a field as a secret that only readers with this permission see in the log."""

    permission: str


class Marker:
    """Tells the API which scalar a field is."""


ID, LONG = Marker(), Marker()


def _within_calendar(moment: datetime) -> datetime:
    if not 1970 < moment.year < 2200:
        raise ValueError("must be between the years 1971 and 2199")
    return moment.astimezone(UTC)


def _known_zone(name: str) -> str:
    if name not in ZONES:
        raise ValueError("must be an IANA time zone, such as America/Denver")
    return name


def text_of(longest: int, shortest: int = 1) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


# No browser knows the first two. People write the others for New York and Denver, but the zones of
# those names keep no summer time.
ZONES = frozenset(available_timezones() - {"Factory", "localtime", "EST", "MST"})

Id = Annotated[str, ID, StringConstraints(max_length=limits.NAME_CHARACTERS)]
Ids = Annotated[list[Id], Field(max_length=limits.LIST_ITEMS)]
Name = Annotated[str, text_of(limits.NAME_CHARACTERS)]
Names = Annotated[list[Name], Field(max_length=limits.LIST_ITEMS)]
Text = Annotated[str, text_of(limits.TEXT_CHARACTERS, shortest=0)]
Moment = Annotated[AwareDatetime, AfterValidator(_within_calendar)]
TimeZone = Annotated[str, AfterValidator(_known_zone)]
Number = Annotated[float, Field(strict=True)]
Count = Annotated[int, Field(strict=True)]
Long = Annotated[int, LONG]
JsonValue = Any
"""Any JSON. What cannot be stored has been refused before a model is built."""


def about(description: str, default: Any = ..., **rules: Any) -> Any:
    """Describes a field for people and for the model. With no default it is required."""
    return Field(default, description=description, **rules)


def kept(description: str, **rules: Any) -> Any:
    """A field of an Update, left as it is when omitted. Its type says whether null clears it."""
    return Field(None, description=description, **rules)


class Shape(pydantic.BaseModel):
    """Data whose fields are camelCase on the outside."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        defer_build=True,
        arbitrary_types_allowed=True,
    )

    @classmethod
    def parse(cls, arguments: object) -> Self:
        """Validates what came from outside, or raises an error that names the field."""
        require_storable(arguments)
        try:
            return cls.model_validate(arguments, by_name=False)
        except pydantic.ValidationError as error:
            raise _explained(error.errors(include_input=False)[0]) from None

    def given(self, *but_not: str) -> dict[str, Any]:
        """The fields that the caller set."""
        names = self.model_fields_set.difference(but_not)
        return {name: value for name, value in self if name in names}


class Input(Shape):
    """A null counts as an omitted field."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given


class Update(Shape):
    """An omitted field stays as it is, and null clears it."""


class Output(Shape):
    """A result that is not a stored record. The API derives its type from this class."""


class NoInput(Input):
    pass


class TimeRange(Input):
    """A span of time. `from` is inside it and `to` is outside it."""

    start: Moment | None = about("The first moment.", None, alias="from")
    to: Moment | None = about("The moment after the last.", None)


def require_version(noun: str, current: int, expected: int | None) -> None:
    if expected not in (None, current):
        raise Conflict(f"The {noun} is at version {current} now.", "expectedVersion")


def require_storable(value: object, field: str = "input", depth: int = 0) -> None:
    """Refuses what JSON or a database cannot hold, wherever it is nested."""
    if isinstance(value, str):
        if _UNSTORABLE.search(value):
            raise InvalidInput(f"{field} holds a NUL or half a surrogate pair.", field)
    elif isinstance(value, (dict, list)):
        if depth >= limits.JSON_DEPTH:
            raise LimitExceeded(f"JSON may nest {limits.JSON_DEPTH} levels deep at most.", field)
        if isinstance(value, list):
            for item in value:
                require_storable(item, field, depth + 1)
            return
        for name, item in value.items():  # Printable text, the usual case, needs no closer look.
            if not (type(name) is str and name.isprintable()):
                require_storable(name, field)
            if not (type(item) is str and item.isprintable()):
                require_storable(item, field if field == "payload" else name, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(f"{field} must be a finite number.", field)
    elif isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        raise InvalidInput(f"{field} holds an integer of more than 64 bits.", field)


def _explained(error: ErrorDetails) -> DomainError:
    path = ".".join(map(str, error["loc"])) or "input"
    field = next((part for part in reversed(error["loc"]) if isinstance(part, str)), "input")
    rule = error["msg"].removeprefix("Value error, ")
    kind = LimitExceeded if error["type"] in ("too_long", "string_too_long") else InvalidInput
    return kind(f"{path}: {rule}.", field)
