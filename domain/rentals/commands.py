"""Where a checked command reaches its device: one function for each command.

A simulated device is its row, so a command to one is a write in the caller's transaction. A device
of another provider answers with an `Outside`, which is sent after the commit.
"""

from domain.access.records import TemperatureUnit
from domain.desk import Work
from domain.errors import OutsideFailure
from domain.events.routing import emit
from domain.operations.definition import Outside
from domain.operations.results import brief
from domain.rentals import storing
from domain.rentals.records import AccessCode, Device, DeviceStatus, ThermostatMode
from domain.rentals.storing import Values
from domain.rentals.temperatures import restated

DeviceOutcome = Device | Outside[Device]
CodeOutcome = AccessCode | Outside[AccessCode]


async def lock(work: Work, device: Device) -> DeviceOutcome:
    _require_working(device)
    return work.db.update(device, locked=True)


async def unlock(work: Work, device: Device) -> DeviceOutcome:
    _require_working(device)
    device = work.db.update(device, locked=False)
    await announce(work, "device.lock_access", device, method="remote")
    return device


async def set_temperature(
    work: Work, device: Device, degrees: float, unit: TemperatureUnit
) -> DeviceOutcome:
    _require_working(device)
    return work.db.update(device, **restated(device, unit) | {"target_temperature": degrees})


async def set_mode(work: Work, device: Device, mode: ThermostatMode) -> DeviceOutcome:
    _require_working(device)
    return work.db.update(device, mode=mode)


async def refresh(work: Work, device: Device) -> DeviceOutcome:
    return device


async def create_code(work: Work, device: Device, values: Values) -> CodeOutcome:
    _require_online(device)
    return await storing.add(work, AccessCode, values)


async def update_code(work: Work, device: Device, code: AccessCode, values: Values) -> CodeOutcome:
    _require_online(device)
    return await storing.change(work, code, values)


async def delete_code(work: Work, device: Device, code: AccessCode) -> CodeOutcome:
    _require_online(device)
    return storing.remove(work, code)


async def announce(work: Work, event_type: str, device: Device, **details: object) -> None:
    payload = {"deviceId": device.id} | brief(device, "name", "type", "property_id")
    await emit(work, event_type, device, payload | details)


def _require_online(device: Device) -> None:
    if device.status is DeviceStatus.OFFLINE:
        raise OutsideFailure(f"{device.name} is offline, so nothing was changed.")


def _require_working(device: Device) -> None:
    _require_online(device)
    if device.status is DeviceStatus.JAMMED:
        raise OutsideFailure(f"{device.name} is jammed, and its bolt did not move.")
