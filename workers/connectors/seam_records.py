"""Seam's devices and events in the driver's terms.

Seam leaves out whatever a device does not report, and its SDK then gives None whatever the
declared type.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from seam.resources import Device, SeamEvent

from domain.connectors.driver import (
    DeviceEvent,
    DeviceEventType,
    DeviceKind,
    DeviceState,
    FoundDevice,
    Mode,
)

# An event can become visible after a younger one, so each poll looks this far back.
OVERLAP = timedelta(minutes=1)

_MODES = {mode.value: mode for mode in Mode}
_EVENTS: dict[str, tuple[DeviceEventType, dict[str, str]]] = {
    "lock.locked": (DeviceEventType.LOCK_ACCESS, {"action": "locked"}),
    "lock.unlocked": (DeviceEventType.LOCK_ACCESS, {"action": "unlocked"}),
    "lock.access_denied": (DeviceEventType.LOCK_ACCESS, {"action": "denied"}),
    "thermostat.temperature_changed": (DeviceEventType.TEMPERATURE_CHANGE, {}),
    "noise_sensor.noise_threshold_triggered": (DeviceEventType.SENSOR_ALERT, {"alert": "noise"}),
    "device.tampered": (DeviceEventType.SENSOR_ALERT, {"alert": "tamper"}),
    "device.low_battery": (DeviceEventType.SENSOR_ALERT, {"alert": "low_battery"}),
    "device.disconnected": (DeviceEventType.OFFLINE, {}),
    "device.connected": (DeviceEventType.ONLINE, {}),
}
# Only these fields are passed on: a lock's event can also hold the code that was typed.
_DETAILS = {
    "method": "method",
    "access_code_id": "code_id",
    "temperature_celsius": "celsius",
    "noise_level_decibels": "decibels",
}


def reported(device: Device, name: str) -> Any:
    return getattr(device.properties, name, None)


def name_of(device: Device) -> str:
    return getattr(reported(device, "appearance"), "name", None) or device.display_name


def set_point(device: Device, mode: Mode) -> float | None:
    """The target that a thermostat keeps for heating, or for cooling."""
    setting = reported(device, "current_climate_setting")
    return getattr(setting, f"{mode}ing_set_point_celsius", None)


def kind_of(device: Device) -> DeviceKind | None:
    if reported(device, "current_climate_setting") or device.device_type.endswith("_thermostat"):
        return DeviceKind.THERMOSTAT
    if device.device_type in ("minut_sensor", "noiseaware_activity_zone"):
        return DeviceKind.SENSOR
    is_lock = device.can_remotely_unlock or device.can_program_online_access_codes
    return DeviceKind.LOCK if is_lock or reported(device, "locked") is not None else None


def state_of(device: Device) -> DeviceState:
    setting = reported(device, "current_climate_setting")
    mode = _MODES.get(getattr(setting, "hvac_mode_setting", ""))
    low, high = set_point(device, Mode.HEAT), set_point(device, Mode.COOL)
    battery = getattr(reported(device, "battery"), "level", None)
    thresholds = reported(device, "currently_triggering_noise_threshold_ids")
    return DeviceState(
        online=bool(reported(device, "online")),
        locked=reported(device, "locked"),
        temperature=reported(device, "temperature_celsius"),
        target_temperature=set_point(device, mode) if mode in (Mode.HEAT, Mode.COOL) else None,
        target_range=(low, high) if mode is Mode.HEAT_COOL and low and high else None,
        mode=mode,
        alerting=bool(thresholds) if kind_of(device) is DeviceKind.SENSOR else None,
        battery_percent=None if battery is None else round(battery * 100),
    )


def found_devices(devices: Iterable[Device]) -> list[FoundDevice]:
    return [
        FoundDevice(
            device.device_id,
            name_of(device),
            kind,
            state_of(device),
            supports_codes=bool(device.can_program_online_access_codes),
        )
        for device in devices
        if (kind := kind_of(device))
    ]


def device_event(event: SeamEvent) -> DeviceEvent | None:
    device_id = getattr(event, "device_id", None)
    if event.event_type not in _EVENTS or not device_id:
        return None
    kind, fixed = _EVENTS[event.event_type]
    details = {
        ours: value
        for theirs, ours in _DETAILS.items()
        if (value := getattr(event, theirs, None)) is not None
    }
    occurred_at = datetime.fromisoformat(event.occurred_at)
    return DeviceEvent(device_id, kind, occurred_at, fixed | details)


class EventCursor(msgspec.Struct):
    """Everything up to `since` is handled, and so are the later events in `seen`."""

    since: datetime
    seen: dict[str, datetime] = {}

    @classmethod
    def decode(cls, cursor: str | None) -> "EventCursor":
        return msgspec.json.decode(cursor, type=cls) if cursor else cls(datetime.now(UTC))

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    def take(self, events: Iterable[SeamEvent]) -> list[SeamEvent]:
        """Move past `events`, and return the new ones, oldest first."""
        fresh = []
        for event in events:
            created_at = datetime.fromisoformat(event.created_at)
            if created_at > self.since and event.event_id not in self.seen:
                self.seen[event.event_id] = created_at
                fresh.append(event)
        fresh.sort(key=lambda event: self.seen[event.event_id])
        self.since = max([self.since, *(at - OVERLAP for at in self.seen.values())])
        self.seen = {event_id: at for event_id, at in self.seen.items() if at > self.since}
        return fresh
