"""Makes a simulated device do what real ones do unasked, with the same events."""

from typing import Annotated

from pydantic import Field

from domain.desk import Work
from domain.errors import InvalidInput
from domain.operations.definition import mutation
from domain.operations.inputs import Count, Name, Number, Update, about, kept
from domain.rentals import storing
from domain.rentals.device_events import announce, announce_reading
from domain.rentals.fields import DeviceId
from domain.rentals.records import SIMULATED, Device, DeviceStatus, DeviceType
from domain.rentals.temperatures import in_local_unit, restated, unit_of

_REPORTED_BY = {
    "locked": {DeviceType.LOCK},
    "temperature": {DeviceType.THERMOSTAT, DeviceType.SENSOR},
    "alert": {DeviceType.SENSOR},
}


class SimulateDeviceInput(Update):
    device_id: DeviceId = about("A simulated device.")
    status: DeviceStatus = kept("Takes it offline, jams a lock, or puts either right.")
    locked: bool = kept("Someone turns the lock by hand.")
    temperature: Annotated[Number, Field(ge=-100, le=250)] = kept(
        "A new reading from a thermostat or sensor, in the organization's unit."
    )
    alert: Name | None = kept("A sensor's alert, such as noise or motion. Null ends it.")
    battery_percent: Count = kept("Its battery's charge.", ge=0, le=100)


@mutation("modify_devices", locks="device_id")
async def simulate_device(work: Work, input: SimulateDeviceInput) -> Device:
    """Makes a simulated device jam, go offline, drift, be opened or raise an alert. It emits the
    events that a real one would."""
    stored = await work.db.get(Device, input.device_id)
    before = await in_local_unit(work, stored)
    values = input.given("device_id")
    _check(before, input)
    if "temperature" in values:
        values = restated(stored, await unit_of(work)) | values
    device = work.db.update(stored, **values)
    changes = storing.differences(before, values)
    if changes.get("status") is DeviceStatus.OFFLINE:
        await announce(work, "device.offline", device)
    if changes.get("locked") is False:
        await announce(work, "device.lock_access", device, method="manual")
    if "temperature" in changes:
        await announce_reading(work, device, before.temperature)
    if input.alert:
        await announce(work, "device.sensor_alert", device, alert=input.alert)
    return device


def _check(device: Device, input: SimulateDeviceInput) -> None:
    if device.provider != SIMULATED:
        raise InvalidInput("deviceId: this is a real device.", "deviceId")
    if input.status is DeviceStatus.JAMMED and device.type is not DeviceType.LOCK:
        raise InvalidInput("status: only a lock can jam.", "status")
    for name in _REPORTED_BY.keys() & input.model_fields_set:
        if device.type not in _REPORTED_BY[name]:
            raise InvalidInput(f"{name}: a {device.type.lower()} does not report this.", name)
        if (input.status or device.status) is DeviceStatus.OFFLINE:
            raise InvalidInput(f"{name}: an offline device reports nothing.", name)
