from datetime import datetime

from domain.rentals.records import Property, PropertyGroup, Reservation, ReservationStatus
from schema.declare import field, reference, shows


@shows(PropertyGroup)
class PropertyGroupType:
    """A portfolio of properties."""

    name: str = field("Its name.")


@shows(Property)
class PropertyType:
    """A home that guests rent."""

    name: str = field("Its name.")
    timezone: str = field("Its IANA time zone.")
    groups: list[PropertyGroup] = reference("The groups that it is in.", "group_ids")


@shows(Reservation)
class ReservationType:
    """A guest's stay."""

    property: Property = reference("Where.")
    status: ReservationStatus = field("Whether it is going to happen.")
    guest_name: str | None = field("Null if the source does not say.")
    check_in_at: datetime = field("When the stay starts.")
    check_out_at: datetime = field("When it ends.")
