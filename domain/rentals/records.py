"""What a rental company keeps: properties, stays, tasks, devices and the codes on its locks."""

from datetime import datetime
from decimal import Decimal
from enum import StrEnum, auto
from typing import Any, Self

import sqlalchemy as sa

from domain.access.actor import Confinement
from domain.access.records import Member, TemperatureUnit
from domain.db import Col, Place, Record, column, index, reference, sealed, unscoped_index
from domain.rentals.keypad import Keypad

SIMULATED = "simulated"


class Word(StrEnum):
    """One of a few fixed words. A model may write `in progress` for IN_PROGRESS."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(str(value).upper().replace(" ", "_"))


def _sparse(name: str, *, unique: bool = False) -> sa.Index:
    """An index that rows without the value do not pay for."""
    columns = (name,) if unique else (name, "id")  # With the id, it gives a list's order too.
    return index(*columns, unique=unique, where=f"{name} IS NOT NULL")


class Department(Record, table="departments", prefix="dept", viewed_with="view_tasks"):
    name: Col[str]
    external_id: Col[str | None]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    searchable = ("name",)
    indexes = (_sparse("external_id", unique=True),)

    def open_to(self, guest: Confinement) -> bool:
        return True


class PropertyGroup(Record, table="property_groups", prefix="group", viewed_with="view_properties"):
    name: Col[str]
    description: Col[str | None]
    external_id: Col[str | None]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    searchable = ("name", "description")
    indexes = (_sparse("external_id", unique=True),)


class PropertyStatus(Word):
    """An INACTIVE property keeps its history and takes no new stays."""

    ACTIVE = auto()
    INACTIVE = auto()


class ReadinessStatus(Word):
    """Whether a guest could walk in."""

    READY = auto()
    NOT_READY = auto()
    OCCUPIED = auto()


class CleaningStatus(Word):
    """Where housekeeping stands."""

    CLEAN = auto()
    DIRTY = auto()
    IN_PROGRESS = auto()


class InspectionStatus(Word):
    """How the last inspection went, or that one is due."""

    NOT_NEEDED = auto()
    PENDING = auto()
    PASSED = auto()
    FAILED = auto()


class MaintenanceStatus(Word):
    """Whether something needs repair."""

    OK = auto()
    NEEDED = auto()
    IN_PROGRESS = auto()
    OUT_OF_SERVICE = auto()


class Property(Record, table="properties", prefix="prop", viewed_with="view_properties"):
    name: Col[str]
    status: Col[PropertyStatus] = column(default=PropertyStatus.ACTIVE)
    readiness_status: Col[ReadinessStatus] = column(default=ReadinessStatus.READY)
    cleaning_status: Col[CleaningStatus] = column(default=CleaningStatus.CLEAN)
    inspection_status: Col[InspectionStatus] = column(default=InspectionStatus.NOT_NEEDED)
    maintenance_status: Col[MaintenanceStatus] = column(default=MaintenanceStatus.OK)
    timezone: Col[str]
    group_ids: Col[list[str]] = column(default=[])
    tags: Col[list[str]] = column(default=[])
    address: Col[str | None]
    city: Col[str | None]
    region: Col[str | None]
    postal_code: Col[str | None]
    country: Col[str | None]
    max_guests: Col[int | None]
    bedrooms: Col[int | None]
    bathrooms: Col[float | None]
    wifi_name: Col[str | None]
    wifi_password: Col[str | None] = sealed()
    door_code: Col[str | None] = sealed()
    gate_code: Col[str | None] = sealed()
    lockbox_code: Col[str | None] = sealed()
    pets_allowed: Col[bool] = column(default=False)
    smoking_allowed: Col[bool] = column(default=False)
    events_allowed: Col[bool] = column(default=False)
    check_in_time: Col[str] = column(default="15:00")
    check_out_time: Col[str] = column(default="11:00")
    currency: Col[str] = column(default="USD")
    stay_codes: Col[bool] = column(default=False)
    notes: Col[str | None]
    external_id: Col[str | None]
    created_at: Col[datetime]

    unlisted = ("stay_codes",)
    searchable = ("name", "address", "city", "postal_code", "tags")
    indexes = (_sparse("external_id", unique=True),)

    def place(self) -> Place:
        return Place(self.id)

    def open_to(self, guest: Confinement) -> bool:
        return self.id == guest.property_id


class ReservationStatus(Word):
    """UNVERIFIED: a calendar shows the dates as taken, but not whether by a guest."""

    CONFIRMED = auto()
    TENTATIVE = auto()
    UNVERIFIED = auto()
    CANCELLED = auto()


class CheckInState(Word):
    """Whether the guest has come and gone."""

    NOT_ARRIVED = auto()
    CHECKED_IN = auto()
    CHECKED_OUT = auto()
    NO_SHOW = auto()


AWAY_FOR_GOOD = (CheckInState.CHECKED_OUT, CheckInState.NO_SHOW)
GUEST_DETAILS = ("guest_name", "guest_email", "guest_phone", "phone_last4")
ERASED_WITH_GUEST = (*GUEST_DETAILS, "notes", "cancellation_reason")


class Reservation(Record, table="reservations", prefix="res", viewed_with="view_reservations"):
    property_id: Col[str] = reference(Property)
    status: Col[ReservationStatus] = column(default=ReservationStatus.CONFIRMED)
    check_in_state: Col[CheckInState] = column(default=CheckInState.NOT_ARRIVED)
    guest_name: Col[str | None]
    guest_email: Col[str | None]
    guest_phone: Col[str | None]
    guest_count: Col[int | None]
    check_in_at: Col[datetime]
    check_out_at: Col[datetime]
    total_amount: Col[Decimal | None]
    paid_amount: Col[Decimal | None]
    currency: Col[str | None]
    confirmation_code: Col[str | None]
    channel: Col[str | None]
    notes: Col[str | None]
    cancellation_reason: Col[str | None]
    phone_last4: Col[str | None]
    source: Col[str | None]
    """The kind of import that decides its dates and status. None if it was entered by hand."""
    source_key: Col[str | None]
    source_uid: Col[str | None]
    missing_since: Col[datetime | None]
    forgotten_at: Col[datetime | None]
    external_id: Col[str | None]
    created_at: Col[datetime]

    unlisted = ("phone_last4", "source", "source_key", "source_uid", "missing_since")
    searchable = ("guest_name", "guest_email", "guest_phone", "confirmation_code")
    indexes = (
        index("property_id", "check_out_at"),
        index("property_id", "id"),
        index("status", "id"),
        index("check_in_state", "id"),
        index("check_in_at", "check_out_at", "id"),
        index("check_out_at", "check_in_at", "id"),
        _sparse("confirmation_code"),
        _sparse("external_id", unique=True),
    )

    def label(self) -> str:
        return f"{self.guest_name or 'an unnamed guest'}'s stay"

    def place(self) -> Place:
        return Place(self.property_id, self.id)

    def open_to(self, guest: Confinement) -> bool:
        return self.id == guest.reservation_id

    def is_over(self, now: datetime) -> bool:
        return self.check_in_state in AWAY_FOR_GOOD or self.check_out_at <= now

    def is_under_way(self, now: datetime) -> bool:
        """Whether the guest has the right to be in the property at this moment."""
        is_confirmed = self.status is ReservationStatus.CONFIRMED
        return is_confirmed and self.check_in_at <= now and not self.is_over(now)


class TaskStatus(Word):
    """A task is open while it is PENDING or IN_PROGRESS."""

    PENDING = auto()
    IN_PROGRESS = auto()
    COMPLETED = auto()
    CANCELLED = auto()


OPEN_STATUSES = (TaskStatus.PENDING, TaskStatus.IN_PROGRESS)


class TaskPriority(Word):
    """How soon a task needs attention."""

    LOW = auto()
    NORMAL = auto()
    HIGH = auto()
    URGENT = auto()


class Task(Record, table="tasks", prefix="task", viewed_with="view_tasks"):
    name: Col[str]
    description: Col[str | None]
    status: Col[TaskStatus] = column(default=TaskStatus.PENDING)
    priority: Col[TaskPriority] = column(default=TaskPriority.NORMAL)
    department_id: Col[str] = reference(Department)
    property_id: Col[str] = reference(Property)
    reservation_id: Col[str | None] = reference(Reservation)
    assignee_id: Col[str | None] = reference(Member)
    due_at: Col[datetime | None]
    alarm_at: Col[datetime | None]
    """The due date, for as long as `task.overdue` has yet to fire for it."""
    announced_due_at: Col[datetime | None]
    guest: Col[Confinement | None]
    """Set if a guest's session wrote it. The task's events stay confined to that guest."""
    completed_at: Col[datetime | None]
    external_id: Col[str | None]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    unlisted = ("alarm_at", "announced_due_at", "guest", "completed_at")
    searchable = ("name",)
    indexes = (
        index("property_id", "id"),
        unscoped_index("alarm_at", where="alarm_at IS NOT NULL"),
        _sparse("reservation_id"),
        _sparse("external_id", unique=True),
    )

    def open_to(self, guest: Confinement) -> bool:
        return self.reservation_id is not None and self.reservation_id == guest.reservation_id

    def is_overdue(self, now: datetime) -> bool:
        return self.due_at is not None and self.due_at <= now and self.status in OPEN_STATUSES


class DeviceType(Word):
    """What a device is."""

    LOCK = auto()
    THERMOSTAT = auto()
    SENSOR = auto()


class DeviceStatus(Word):
    """Only an ONLINE device takes commands."""

    ONLINE = auto()
    OFFLINE = auto()
    JAMMED = auto()


class ThermostatMode(Word):
    """What a thermostat does to reach its target."""

    HEAT = auto()
    COOL = auto()
    HEAT_COOL = auto()
    OFF = auto()


class Device(Record, table="devices", prefix="dev", viewed_with="view_devices"):
    name: Col[str]
    type: Col[DeviceType]
    property_id: Col[str] = reference(Property)
    provider: Col[str] = column(default=SIMULATED)
    status: Col[DeviceStatus] = column(default=DeviceStatus.ONLINE)
    locked: Col[bool | None]
    mode: Col[ThermostatMode | None]
    temperature: Col[float | None]
    target_temperature: Col[float | None]
    temperature_unit: Col[TemperatureUnit | None]
    """The unit that both temperatures were written in, so that they read back exactly."""
    alert: Col[str | None]
    battery_percent: Col[int | None]
    connector_id: Col[str | None] = reference("device_connectors")
    remote_id: Col[str | None]
    supports_codes: Col[bool] = column(default=False)
    keypad: Col[Keypad] = column(default=Keypad())
    external_id: Col[str | None]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    unlisted = ("connector_id", "remote_id", "supports_codes", "keypad")
    searchable = ("name",)
    indexes = (
        index("property_id"),
        index("connector_id", "remote_id", where="connector_id IS NOT NULL"),
        _sparse("external_id", unique=True),
    )

    def open_to(self, guest: Confinement) -> bool:
        return self.property_id == guest.property_id


class PendingChange(Word):
    """What a real lock has yet to confirm about a code."""

    PUT = auto()
    REMOVE = auto()


class CodeStatus(Word):
    """Where the present moment lies in a code's time window, unless a change to it is PENDING."""

    PENDING = auto()
    SCHEDULED = auto()
    ACTIVE = auto()
    EXPIRED = auto()


class AccessCode(Record, table="access_codes", prefix="code", viewed_with="view_codes"):
    name: Col[str]
    device_id: Col[str] = reference(Device)
    property_id: Col[str] = reference(Property)
    reservation_id: Col[str | None] = reference(Reservation)
    pin: Col[str] = sealed()
    starts_at: Col[datetime | None]
    ends_at: Col[datetime | None]
    remote_id: Col[str | None]
    pending: Col[PendingChange | None]
    problem: Col[str | None] = sealed()
    external_id: Col[str | None]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    unlisted = ("remote_id", "pending")
    searchable = ("name",)
    indexes = (
        index("device_id"),
        index("property_id"),
        _sparse("reservation_id"),
        _sparse("external_id", unique=True),
    )

    def open_to(self, guest: Confinement) -> bool:
        return self.reservation_id is not None and self.place() == Place(
            guest.property_id, guest.reservation_id
        )

    def status_at(self, now: datetime) -> CodeStatus:
        if self.pending:
            return CodeStatus.PENDING
        if self.starts_at and now < self.starts_at:
            return CodeStatus.SCHEDULED
        return CodeStatus.EXPIRED if self.ends_at and self.ends_at <= now else CodeStatus.ACTIVE
