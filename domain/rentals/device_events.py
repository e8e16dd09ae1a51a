"""The events that devices cause. Simulated and real ones give the same payloads."""

from domain.desk import Work
from domain.events.routing import emit
from domain.operations.results import brief
from domain.rentals.records import Device


async def announce(work: Work, event_type: str, device: Device, **details: object) -> None:
    payload = {"deviceId": device.id} | brief(device, "name", "type", "property_id")
    await emit(work, event_type, device, payload | details)


async def announce_reading(work: Work, device: Device, previous: float | None) -> None:
    await announce(
        work,
        "device.temperature_change",
        device,
        temperature=device.temperature,
        previousTemperature=previous,
        targetTemperature=device.target_temperature,
        temperatureUnit=device.temperature_unit,
    )
