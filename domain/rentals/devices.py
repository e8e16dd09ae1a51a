"""Locks, thermostats and sensors, and the commands that they take."""

from typing import Any

from domain.desk import Work
from domain.errors import Conflict, InvalidInput
from domain.operations.definition import always, mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Ids, Input, Name, Names, Number, Update, about, kept
from domain.operations.listing import listing
from domain.operations.results import brief
from domain.rentals import commands, storing
from domain.rentals.commands import DeviceOutcome
from domain.rentals.fields import EXTERNAL_ID, DeviceId, PropertyId
from domain.rentals.guests import at_their_property, during_stay
from domain.rentals.records import (
    AccessCode,
    CodeStatus,
    Device,
    DeviceStatus,
    DeviceType,
    ThermostatMode,
)
from domain.rentals.storing import Values
from domain.rentals.temperatures import ROOM_TEMPERATURE, in_local_unit, require_safe, unit_of

ABANDON_CODES = "Goes ahead although codes would stay on a real lock and go on opening it."

_OUTLINE = (
    "id",
    "name",
    "type",
    "property_id",
    "status",
    "locked",
    "mode",
    "temperature",
    "target_temperature",
    "temperature_unit",
    "alert",
)


class DeviceFilter(Input):
    types: list[DeviceType] | None = about("Of these types.", None)
    providers: Names | None = about("From these providers, such as simulated.", None)
    property_ids: Ids | None = about("At these properties.", None)
    statuses: list[DeviceStatus] | None = about("In these states.", None)
    search: Name | None = about("Words of the name.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


@listing(Device)
def devices(work: Work, filter: DeviceFilter) -> Conditions:
    """Locks, thermostats and sensors."""
    yield Device.deleted_at.is_(None)
    yield from matching(
        (Device.type, filter.types),
        (Device.provider, filter.providers),
        (Device.property_id, filter.property_ids),
        (Device.status, filter.statuses),
        (Device.external_id, filter.external_id),
    )


async def _outlined(work: Work, device: Device) -> dict[str, Any]:
    return brief(await in_local_unit(work, device), *_OUTLINE)


devices.as_tool(
    "listDevices",
    "view_devices",
    "Lists locks, thermostats and sensors with their last known state. Filter by property and "
    "type to find the device to act on.",
    item=_outlined,
    for_guest=lambda guest: at_their_property(Device.property_id, guest),
)


class GetDeviceInput(Input):
    device_id: DeviceId = about("The device.")


@query("view_devices", tool=True, guest=always)
async def get_device(work: Work, input: GetDeviceInput) -> Device:
    """Gives one device's last known state: whether it is online or locked, its reading, target
    and mode, its alert and its battery."""
    return await in_local_unit(work, await work.db.get(Device, input.device_id))


@query("view_devices", tool=True, guest=always)
async def refresh_device_status(work: Work, input: GetDeviceInput) -> DeviceOutcome:
    """Asks the device itself for its state now, and gives what getDevice gives. Use it when the
    last known state may be stale, as after an outage."""
    return await _read_locally(work, await commands.refresh(work, await get_device(work, input)))


class CreateDeviceInput(Input):
    name: Name = about("Such as Front door.")
    type: DeviceType = about("What it is.")
    property_id: PropertyId = about("Where it is.")
    external_id: Name | None = about(EXTERNAL_ID, None)


@mutation("modify_devices")
async def create_device(work: Work, input: CreateDeviceInput) -> Device:
    """Adds a simulated device. A lock starts locked, and a thermostat at room temperature."""
    state: Values = {"battery_percent": 100}
    if input.type is DeviceType.LOCK:
        state |= {"locked": True, "supports_codes": True}
    elif input.type is DeviceType.THERMOSTAT:
        unit = await unit_of(work)
        state = dict.fromkeys(("temperature", "target_temperature"), ROOM_TEMPERATURE[unit])
        state |= {"mode": ThermostatMode.HEAT_COOL, "temperature_unit": unit}
    return await storing.add(work, Device, input.given() | state)


async def change_device(work: Work, device: Device, values: Values) -> Device:
    changes = storing.differences(device, values)
    if "type" in changes:
        raise InvalidInput(f"type: this device is a {device.type.lower()} for good.", "type")
    if "property_id" in changes and await _codes_on(work, device):
        raise InvalidInput("propertyId: delete this lock's codes before moving it.", "propertyId")
    return await storing.change(work, device, changes)


storing.define_upsert(Device, "modify_devices", CreateDeviceInput, create_device, change_device)


class UpdateDeviceInput(Update):
    device_id: DeviceId = about("The device.")
    name: Name = kept("Its name.")
    property_id: PropertyId = kept("Where it is. A lock that holds codes cannot move.")
    external_id: Name | None = kept(EXTERNAL_ID)


@mutation("modify_devices", locks="device_id")
async def update_device(work: Work, input: UpdateDeviceInput) -> Device:
    """Renames or moves a device."""
    device = await work.db.get(Device, input.device_id)
    return await change_device(work, device, input.given("device_id"))


class DeleteDeviceInput(Input):
    device_id: DeviceId = about("The device.")
    abandon_codes: bool = about(ABANDON_CODES, False)


@mutation("modify_devices", locks="device_id")
async def delete_device(work: Work, input: DeleteDeviceInput) -> Device:
    """Forgets a device and its access codes. If it has any, this needs `modify_codes` too."""
    device = await work.db.get(Device, input.device_id)
    return await forget_device(work, device, abandon_codes=input.abandon_codes)


async def forget_device(work: Work, device: Device, *, abandon_codes: bool) -> Device:
    for code in await _codes_on(work, device):
        work.actor.require("modify_codes")
        may_open = device.connector_id and code.status_at(work.now) is not CodeStatus.EXPIRED
        if may_open and not abandon_codes:
            problem = f"{device.name} holds codes that would go on opening it"
            raise Conflict(f"{problem}. Delete them first, or abandon them.", "abandonCodes")
        storing.remove(work, code)
    return storing.remove(work, device)


class LockDeviceInput(Input):
    device_id: DeviceId = about("The lock.")


@mutation(
    "modify_devices",
    tool=True,
    locks="device_id",
    guest=always,
    summary="Lock {device} at {property}",
)
async def lock_device(work: Work, input: LockDeviceInput) -> DeviceOutcome:
    """Locks a smart lock, and gives its state. It fails if the lock is jammed or offline."""
    return await commands.lock(work, await device_of_type(work, input.device_id, DeviceType.LOCK))


class UnlockDeviceInput(Input):
    device_id: DeviceId = about("The lock.")


@mutation(
    "modify_devices",
    tool=True,
    locks="device_id",
    guest=during_stay,
    summary="Unlock {device} at {property}",
)
async def unlock_device(work: Work, input: UnlockDeviceInput) -> DeviceOutcome:
    """Unlocks a smart lock, and gives its state. This opens a real door to whoever stands there,
    so be sure who that is. It fails if the lock is jammed or offline."""
    return await commands.unlock(work, await device_of_type(work, input.device_id, DeviceType.LOCK))


class SetDeviceTemperatureInput(Input):
    device_id: DeviceId = about("The thermostat.")
    temperature: Number = about("The target, in the organization's unit: 45-90 °F or 7-32 °C.")


@mutation(
    "modify_devices",
    tool=True,
    locks="device_id",
    guest=during_stay,
    summary="Set {device} at {property} to {temperature}°",
)
async def set_device_temperature(work: Work, input: SetDeviceTemperatureInput) -> DeviceOutcome:
    """Sets a thermostat's target temperature, and gives its state. The mode stays as it is, so a
    thermostat that is OFF also needs setDeviceMode."""
    device = await device_of_type(work, input.device_id, DeviceType.THERMOSTAT)
    unit = await unit_of(work)
    require_safe(input.temperature, unit)
    return await commands.set_temperature(work, device, input.temperature, unit)


class SetDeviceModeInput(Input):
    device_id: DeviceId = about("The thermostat.")
    mode: ThermostatMode = about("HEAT_COOL heats or cools as needed.")


@mutation(
    "modify_devices",
    tool=True,
    locks="device_id",
    guest=during_stay,
    summary="Switch {device} at {property} to {mode}",
)
async def set_device_mode(work: Work, input: SetDeviceModeInput) -> DeviceOutcome:
    """Switches a thermostat to heating, cooling, both or off, and gives its state."""
    device = await device_of_type(work, input.device_id, DeviceType.THERMOSTAT)
    return await _read_locally(work, await commands.set_mode(work, device, input.mode))


async def device_of_type(work: Work, device_id: str, wanted: DeviceType) -> Device:
    device = await work.db.get(Device, device_id)
    if device.type is not wanted:
        problem = f"this is a {device.type.lower()}, not a {wanted.lower()}"
        raise InvalidInput(f"deviceId: {problem}.", "deviceId")
    return device


async def _read_locally(work: Work, outcome: DeviceOutcome) -> DeviceOutcome:
    return await in_local_unit(work, outcome) if isinstance(outcome, Device) else outcome


async def _codes_on(work: Work, device: Device) -> list[AccessCode]:
    on_it = AccessCode.device_id == device.id, AccessCode.deleted_at.is_(None)
    return await work.db.all(AccessCode, AccessCode.select().where(*on_it))
