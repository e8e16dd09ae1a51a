"""Where a checked command reaches its device: one function for each command.

A simulated device is its row, so a command to one is a write in the caller's transaction. A real
device answers with an `Outside`, which is sent after the commit.
"""

from domain.access.records import TemperatureUnit
from domain.connectors import code_writes
from domain.connectors.driver import Mode
from domain.connectors.own_commands import LOCKED, UNLOCKED
from domain.connectors.sending import send
from domain.desk import Work
from domain.errors import InvalidInput, OutsideFailure
from domain.operations.definition import Outside
from domain.rentals import storing
from domain.rentals.device_events import announce
from domain.rentals.records import AccessCode, Device, DeviceStatus, ThermostatMode
from domain.rentals.storing import Values
from domain.rentals.temperatures import CELSIUS, converted, restated

DeviceOutcome = Device | Outside[Device]
CodeOutcome = AccessCode | Outside[AccessCode]


async def lock(work: Work, device: Device) -> DeviceOutcome:
    if device.connector_id:
        return await send(work, device, lambda it, id: it.lock(id), {"locked": True}, LOCKED)
    _require_working(device)
    return work.db.update(device, locked=True)


async def unlock(work: Work, device: Device) -> DeviceOutcome:
    if device.connector_id:
        return await send(work, device, lambda it, id: it.unlock(id), {"locked": False}, UNLOCKED)
    _require_working(device)
    device = work.db.update(device, locked=False)
    await announce(work, "device.lock_access", device, method="remote")
    return device


async def set_temperature(
    work: Work, device: Device, degrees: float, unit: TemperatureUnit
) -> DeviceOutcome:
    changes = restated(device, unit) | {"target_temperature": degrees}
    if device.connector_id:
        celsius = converted(degrees, unit, CELSIUS)
        return await send(work, device, lambda it, id: it.set_temperature(id, celsius), changes)
    _require_working(device)
    return work.db.update(device, **changes)


async def set_mode(work: Work, device: Device, mode: ThermostatMode) -> DeviceOutcome:
    if device.connector_id:
        wanted = Mode[mode.name]
        return await send(work, device, lambda it, id: it.set_mode(id, wanted), {"mode": mode})
    _require_working(device)
    return work.db.update(device, mode=mode)


async def refresh(work: Work, device: Device) -> DeviceOutcome:
    if device.connector_id:
        return await send(work, device, lambda it, id: it.read_state(id), {})
    return device


async def create_code(work: Work, device: Device, values: Values) -> CodeOutcome:
    if device.connector_id:
        if not device.supports_codes:
            raise InvalidInput(f"deviceId: {device.name} cannot be given codes.", "deviceId")
        return await code_writes.create(work, values)
    _require_online(device)
    return await storing.add(work, AccessCode, values)


async def update_code(work: Work, device: Device, code: AccessCode, values: Values) -> CodeOutcome:
    if not device.connector_id:
        _require_online(device)
    elif values.keys() & code_writes.ON_THE_LOCK:
        return await code_writes.update(work, code, values)
    return await storing.change(work, code, values)


async def delete_code(work: Work, device: Device, code: AccessCode) -> CodeOutcome:
    if device.connector_id:
        return await code_writes.delete(work, code)
    _require_online(device)
    return storing.remove(work, code)


def _require_online(device: Device) -> None:
    if device.status is DeviceStatus.OFFLINE:
        raise OutsideFailure(f"{device.name} is offline, so nothing was changed.")


def _require_working(device: Device) -> None:
    _require_online(device)
    if device.status is DeviceStatus.JAMMED:
        raise OutsideFailure(f"{device.name} is jammed, and its bolt did not move.")
