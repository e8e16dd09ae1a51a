"""The kinds of value that the back office's inputs share."""

from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from domain import limits
from domain.access.records import Member
from domain.operations.inputs import Count, Id, Refers
from domain.rentals.records import (
    AccessCode,
    Department,
    Device,
    Property,
    PropertyGroup,
    Reservation,
    Task,
)

CodeId = Annotated[Id, Refers(AccessCode)]
DepartmentId = Annotated[Id, Refers(Department)]
DeviceId = Annotated[Id, Refers(Device)]
GroupId = Annotated[Id, Refers(PropertyGroup)]
MemberId = Annotated[Id, Refers(Member)]
PropertyId = Annotated[Id, Refers(Property)]
ReservationId = Annotated[Id, Refers(Reservation)]
TaskId = Annotated[Id, Refers(Task)]


EACH_ONCE = AfterValidator(lambda values: list(dict.fromkeys(values)))


_LABELS = Field(max_length=limits.LABELS_PER_PROPERTY)
_Tag = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, max_length=50, pattern=r'^[^",]+$'),
]

Tags = Annotated[list[_Tag], _LABELS, EACH_ONCE]
GroupIds = Annotated[list[Id], _LABELS, EACH_ONCE]
Currency = Annotated[str, StringConstraints(to_upper=True, pattern="^[A-Za-z]{3}$")]
Amount = Annotated[Decimal, Field(ge=0, max_digits=15, decimal_places=3)]
ClockTime = Annotated[str, StringConstraints(pattern="^([01][0-9]|2[0-3]):[0-5][0-9]$")]
Headcount = Annotated[Count, Field(ge=1, le=1_000)]

EXTERNAL_ID = "Its id in another system, unique for its kind."
