from datetime import datetime
from decimal import Decimal

from domain.access.records import Member
from domain.connectors.records import DeviceConnector
from domain.db.sql import holds_any
from domain.rentals import records
from domain.rentals.codes import access_codes
from domain.rentals.fields import EXTERNAL_ID
from domain.rentals.properties import properties
from domain.rentals.records import (
    AccessCode,
    Department,
    Device,
    Property,
    PropertyGroup,
    Reservation,
    Task,
)
from domain.rentals.reservations import reservations
from domain.rentals.tasks import tasks
from resolvers import rentals
from resolvers.records import children
from schema.declare import connection, field, reference, shows


@shows(PropertyGroup)
class PropertyGroupType:
    """A portfolio of properties."""

    name: str = field("Its name.")
    description: str | None = field("What its properties have in common.")
    properties: object = connection(
        "Its properties.", properties, lambda group: holds_any(Property.group_ids, [group.id])
    )
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was created.")


@shows(Property)
class PropertyType:
    """A home that guests rent."""

    name: str = field("What the team calls it.")
    status: records.PropertyStatus = field("Whether it takes new stays.")
    readiness_status: records.ReadinessStatus = field("Whether a guest could walk in.")
    cleaning_status: records.CleaningStatus = field("Where housekeeping stands.")
    inspection_status: records.InspectionStatus = field("How the last inspection went.")
    maintenance_status: records.MaintenanceStatus = field("Whether something needs repair.")
    timezone: str = field("Its IANA time zone.")
    groups: list[PropertyGroup] = reference("The groups that it is in.", "group_ids")
    tags: list[str] = field("Its tags, in lower case.")
    address: str | None = field("Street and number.")
    city: str | None = field("Its town or city.")
    region: str | None = field("Its state or province.")
    postal_code: str | None = field("Its postal code.")
    country: str | None = field("Its country.")
    max_guests: int | None = field("How many people it sleeps.")
    bedrooms: int | None = field("How many bedrooms it has.")
    bathrooms: float | None = field("How many bathrooms it has.")
    wifi_name: str | None = field("The Wi-Fi network's name.")
    wifi_password: str | None = field("Needs `view_properties`.", permission="view_properties")
    door_code: str | None = field("The team's code. Needs `view_codes`.", permission="view_codes")
    gate_code: str | None = field("For the gate. Needs `view_codes`.", permission="view_codes")
    lockbox_code: str | None = field("For the keys. Needs `view_codes`.", permission="view_codes")
    pets_allowed: bool = field("Whether guests may bring pets.")
    smoking_allowed: bool = field("Whether guests may smoke.")
    events_allowed: bool = field("Whether guests may hold parties.")
    check_in_time: str = field("The usual local check-in time, as HH:MM.")
    check_out_time: str = field("The usual local check-out time, as HH:MM.")
    currency: str = field("The ISO 4217 code that its new stays start with.")
    notes: str | None = field("For the team.")
    stay_codes: bool = field("Whether its confirmed stays get door codes by themselves.")
    devices: list[Device] = field("Its devices.", children(Device, Device.property_id))
    reservations: object = connection(
        "Its stays.", reservations, lambda home: Reservation.property_id == home.id
    )
    tasks: object = connection("Its tasks.", tasks, lambda home: Task.property_id == home.id)
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was added.")


@shows(Reservation)
class ReservationType:
    """A guest's stay."""

    property: Property = reference("Where.")
    status: records.ReservationStatus = field("Whether it is going to happen.")
    check_in_state: records.CheckInState = field("Whether the guest has come and gone.")
    guest_name: str | None = field("Null if the source does not say.")
    guest_email: str | None = field("The guest's email address.")
    guest_phone: str | None = field("The guest's phone number.")
    guest_count: int | None = field("How many people stay.")
    check_in_at: datetime = field("When the stay starts.")
    check_out_at: datetime = field("When it ends.")
    total_amount: Decimal | None = field("What the stay costs.")
    paid_amount: Decimal | None = field("What the guest has paid so far.")
    currency: str | None = field("The amounts' ISO 4217 code.")
    confirmation_code: str | None = field("The code that the guest was given on booking.")
    channel: str | None = field("Where it was booked.")
    notes: str | None = field("For the team.")
    cancellation_reason: str | None = field("Why it was cancelled.")
    phone_last4: str | None = field("How the guest's phone number ends, if an import said.")
    source: str | None = field("FEED, CALENDAR_FILE or CSV. Null if it was entered by hand.")
    missing_since: datetime | None = field("Since when its calendar feed has not listed it.")
    forgotten_at: datetime | None = field("When its guest was forgotten.")
    erasure_completed_at: datetime | None = field(
        "When the last trace was gone. Later only if a session was running, or the server stopped.",
        rentals.erasure_completed_at,
    )
    access_codes: list[AccessCode] = field(
        "The guest's codes.", children(AccessCode, AccessCode.reservation_id)
    )
    tasks: object = connection("Its tasks.", tasks, lambda stay: Task.reservation_id == stay.id)
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was stored.")


@shows(Department)
class DepartmentType:
    """A team that tasks belong to."""

    name: str = field("Its name.")
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was created.")


@shows(Task)
class TaskType:
    """A piece of work at a property."""

    name: str = field("What is to be done.")
    description: str | None = field("What the person doing it needs to know.")
    status: records.TaskStatus = field("How far it has come.")
    priority: records.TaskPriority = field("How soon it needs attention.")
    department: Department = reference("The team that does it.")
    property: Property = reference("Where.")
    reservation: Reservation | None = reference("The stay that it is for.")
    assignee: Member | None = reference("Who is to do it.")
    due_at: datetime | None = field("When it should be done.")
    overdue: bool = field("Whether it is open and past its due date.", rentals.is_overdue)
    from_guest: bool = field("Whether a guest's session wrote it.", rentals.is_from_guest)
    completed_at: datetime | None = field("When it was completed.")
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was created.")
    deleted_at: datetime | None = field("When it was deleted.")


@shows(Device)
class DeviceType:
    """A lock, thermostat or sensor. Temperatures are in the organization's unit."""

    name: str = field("Its name.")
    type: records.DeviceType = field("What it is.")
    property: Property = reference("Where it is.")
    provider: str = field("The system that controls it, or `simulated`.")
    connector: DeviceConnector | None = reference("Null for a simulated device.")
    supports_codes: bool = field("Whether door codes can be put on it.")
    status: records.DeviceStatus = field("Whether it takes commands.")
    locked: bool | None = field("For a lock.")
    mode: records.ThermostatMode | None = field("For a thermostat.")
    temperature: float | None = field("Its last reading.", rentals.in_local_unit("temperature"))
    target_temperature: float | None = field(
        "For a thermostat.", rentals.in_local_unit("target_temperature")
    )
    alert: str | None = field("What a sensor is alerting about now.")
    battery_percent: int | None = field("Its battery's charge.")
    access_codes: object = connection(
        "A lock's codes.", access_codes, lambda lock: AccessCode.device_id == lock.id
    )
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was added.")


@shows(AccessCode)
class AccessCodeType:
    """A PIN on a lock."""

    name: str = field("The slot's name: whose code it is.")
    pin: str | None = field("Its digits. Needs `view_codes`.", permission="view_codes")
    status: records.CodeStatus = field("Whether it works now.", rentals.code_status)
    problem: str | None = field("Why the lock has not confirmed a PENDING code so far.")
    device: Device = reference("The lock.")
    property: Property = reference("Where the lock is.")
    reservation: Reservation | None = reference("The stay whose guest it is for.")
    starts_at: datetime | None = field("When it starts to work. Null for a permanent code.")
    ends_at: datetime | None = field("When it stops working.")
    external_id: str | None = field(EXTERNAL_ID)
    created_at: datetime = field("When it was created.")
