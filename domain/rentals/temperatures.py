"""Temperatures are stored in the unit that they were given in, and read in the organization's."""

from domain.access.records import TemperatureUnit, organization_of
from domain.desk import Work
from domain.errors import InvalidInput
from domain.rentals.records import Device
from domain.rentals.storing import Values

CELSIUS, FAHRENHEIT = TemperatureUnit.CELSIUS, TemperatureUnit.FAHRENHEIT

SAFE_TARGETS = {FAHRENHEIT: (45, 90), CELSIUS: (7, 32)}
ROOM_TEMPERATURE = {FAHRENHEIT: 70.0, CELSIUS: 21.0}


def converted(degrees: float, source: TemperatureUnit, target: TemperatureUnit) -> float:
    if source is target:
        return degrees
    return round(degrees * 9 / 5 + 32 if target is FAHRENHEIT else (degrees - 32) * 5 / 9, 2)


def restated(device: Device, unit: TemperatureUnit) -> Values:
    """The changes that put a device's temperatures into this unit. Write them with any new one."""
    source = device.temperature_unit
    if source is unit:
        return {}
    stored = {"temperature": device.temperature, "target_temperature": device.target_temperature}
    return {"temperature_unit": unit} | {
        name: converted(degrees, source, unit)
        for name, degrees in stored.items()
        if source and degrees is not None
    }


async def unit_of(work: Work) -> TemperatureUnit:
    return (await organization_of(work)).temperature_unit


async def in_local_unit(work: Work, device: Device) -> Device:
    """The device as the organization reads it."""
    if device.temperature_unit is None:
        return device
    return device.but(**restated(device, await unit_of(work)))


def require_safe(degrees: float, unit: TemperatureUnit) -> None:
    lowest, highest = SAFE_TARGETS[unit]
    if not lowest <= degrees <= highest:
        rule = f"must be between {lowest} and {highest} °{unit[0]}"
        raise InvalidInput(f"temperature: {rule}.", "temperature")
