"""A driver's report of a device, as that device's columns."""

from domain.access.records import TemperatureUnit
from domain.connectors.driver import DeviceState
from domain.desk import Work
from domain.rentals import storing
from domain.rentals.records import Device, DeviceStatus, ThermostatMode
from domain.rentals.storing import Values
from domain.rentals.temperatures import CELSIUS, converted, restated, unit_of


def in_unit(celsius: float | None, unit: TemperatureUnit) -> float | None:
    """To a tenth, so that a whole degree Fahrenheit is whole again after its trip."""
    return None if celsius is None else round(converted(celsius, CELSIUS, unit), 1)


def status_of(state: DeviceState) -> DeviceStatus:
    if not state.online:
        return DeviceStatus.OFFLINE
    return DeviceStatus.JAMMED if state.jammed else DeviceStatus.ONLINE


async def store_state(work: Work, device: Device, state: DeviceState) -> Device:
    """An offline device keeps its last known values."""
    unit = await unit_of(work)
    values: Values = {"status": status_of(state)}
    if device.temperature_unit:
        values |= restated(device, unit)
    # A keypad that is out of order is still owed its codes, so this is never taken back.
    if state.keypad:
        values |= {"supports_codes": True, "keypad": state.keypad}
    if state.online:
        values |= {
            "locked": state.locked,
            "mode": state.mode and ThermostatMode[state.mode.name],
            "temperature": in_unit(state.temperature, unit),
            "target_temperature": in_unit(state.target_temperature, unit),
            "alert": (device.alert or "alert") if state.alerting else None,
            "battery_percent": state.battery_percent,
        }
        if state.temperature is not None or state.target_temperature is not None:
            values["temperature_unit"] = unit
    changes = storing.differences(device, values)
    return work.db.update(device, **changes) if changes else device
