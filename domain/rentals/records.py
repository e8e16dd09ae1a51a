"""Properties, their groups, and stays."""

from datetime import datetime
from enum import StrEnum

from domain.access.actor import Confinement
from domain.db import Col, Place, Record, column, index, reference


class PropertyGroup(Record, table="property_groups", prefix="group", viewed_with="view_properties"):
    name: Col[str]
    created_at: Col[datetime]


class Property(Record, table="properties", prefix="prop", viewed_with="view_properties"):
    name: Col[str]
    timezone: Col[str]
    group_ids: Col[list[str]] = column(default=[])
    created_at: Col[datetime]

    def place(self) -> Place:
        return Place(self.id)

    def open_to(self, guest: Confinement) -> bool:
        return self.id == guest.property_id


class ReservationStatus(StrEnum):
    """UNVERIFIED: a calendar shows the dates as taken, but not whether by a guest."""

    CONFIRMED = "CONFIRMED"
    TENTATIVE = "TENTATIVE"
    UNVERIFIED = "UNVERIFIED"
    CANCELLED = "CANCELLED"


class Reservation(Record, table="reservations", prefix="res", viewed_with="view_reservations"):
    property_id: Col[str] = reference(Property)
    status: Col[ReservationStatus] = column(default=ReservationStatus.CONFIRMED)
    guest_name: Col[str | None]
    check_in_at: Col[datetime]
    check_out_at: Col[datetime]
    created_at: Col[datetime]

    indexes = (index("property_id", "check_out_at"),)

    def place(self) -> Place:
        return Place(self.property_id, self.id)

    def open_to(self, guest: Confinement) -> bool:
        return self.id == guest.reservation_id
