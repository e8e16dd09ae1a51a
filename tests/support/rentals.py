"""A furnished property to test against, set up through the API."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tests.support.scenes import create, nodes

_TODAY = datetime.now(UTC).replace(microsecond=0)


def days(count):
    """The moment this many days from the start of the test run, as the API takes it."""
    return (_TODAY + timedelta(days=count)).isoformat()


def book(api, home, first_day, last_day, /, **input):
    dates = {"checkInAt": days(first_day), "checkOutAt": days(last_day)}
    return create(api, "Reservation", propertyId=home, **{"guestName": "Ana"} | dates | input)


@dataclass(frozen=True)
class Rental:
    """The ids of a property and of one of everything that it can have. Its stay is under way."""

    name: str
    pin: str
    department: str
    group: str
    home: str
    stay: str
    task: str
    lock: str
    thermostat: str
    code: str


async def furnish(api, name="Seaview", pin="48151623"):
    """Every text and secret of the rental holds its name, so that a leak is easy to find."""
    department = await create(api, "Department", name="Maintenance")
    group = await create(api, "PropertyGroup", name=f"{name} collection")
    home = await create(
        api,
        "Property",
        name=name,
        groupIds=[group],
        wifiPassword=f"{name}-wifi-secret",
        doorCode=f"{name}-door-secret",
        notes=f"{name}-team-notes",
    )
    stay = await book(api, home, -1, 2, guestName=f"{name} guest", notes=f"{name}-team-notes")
    here = {"propertyId": home}
    task = await create(
        api, "Task", name=f"{name} towels", departmentId=department, reservationId=stay, **here
    )
    lock = await create(api, "Device", name=f"{name} door", type="LOCK", **here)
    thermostat = await create(api, "Device", name=f"{name} hall", type="THERMOSTAT", **here)
    code = await create(
        api, "Code", deviceId=lock, name=f"{name} guest", pin=pin, reservationId=stay
    )
    return Rental(name, pin, department, group, home, stay, task, lock, thermostat, code)


async def events_of(api, type):
    """The payloads of this type's events, oldest first."""
    found = await nodes(api, f'events(filter: {{types: ["{type}"]}}, first: 250)', "payload")
    return [event["payload"] for event in reversed(found)]


async def ids(api, connection, filter):
    """The ids that a filter, written in GraphQL, finds."""
    return {row["id"] for row in await nodes(api, f"{connection}(filter: {{{filter}}})", "id")}


async def rejects(api, mutation, /, **input):
    """The code and field of a mutation's error."""
    error = await api.refused(mutation, **input)
    return error.code, error.field
