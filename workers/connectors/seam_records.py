"""Seam's devices and events in the driver's terms.

Seam leaves out whatever a device does not report, and its SDK then gives None whatever the
declared type.
"""

import string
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
from domain.rentals.keypad import USUAL_PIN_LENGTH, Keypad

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
    "access_code.failed_to_remove_from_device": (
        DeviceEventType.SENSOR_ALERT,
        {"alert": "code_not_removed"},
    ),
    "device.disconnected": (DeviceEventType.OFFLINE, {}),
    "device.removed": (DeviceEventType.OFFLINE, {}),
    "device.deleted": (DeviceEventType.OFFLINE, {}),
    "device.converted_to_unmanaged": (DeviceEventType.OFFLINE, {}),
    "device.connected": (DeviceEventType.ONLINE, {}),
}
# Only these fields are passed on: a lock's event can also hold the code that was typed.
_DETAILS = {
    "method": "method",
    "access_code_id": "code_id",
    "temperature_celsius": "celsius",
    "noise_level_decibels": "decibels",
}
_MISSING_KEYS = {"no_zeros": "0", "cannot_contain_089": "089", "cannot_contain_0789": "0789"}
_CHOOSES_ITS_OWN_PINS = {"cannot_specify_pin_code", "pin_code_matches_existing_set"}


def reported(device: Device, name: str) -> Any:
    return getattr(device.properties, name, None)


def name_of(device: Device) -> str:
    return getattr(reported(device, "appearance"), "name", None) or device.display_name


def set_point(device: Device, mode: Mode) -> float | None:
    """The target that a thermostat keeps for heating, or for cooling."""
    setting = reported(device, "current_climate_setting")
    return getattr(setting, f"{mode}ing_set_point_celsius", None)


def set_point_limits(device: Device, mode: Mode) -> tuple[float | None, float | None]:
    name = f"{mode}ing_set_point_celsius"
    return reported(device, f"min_{name}"), reported(device, f"max_{name}")


def kind_of(device: Device) -> DeviceKind | None:
    if reported(device, "current_climate_setting") or device.device_type.endswith("_thermostat"):
        return DeviceKind.THERMOSTAT
    if device.device_type in ("minut_sensor", "noiseaware_activity_zone"):
        return DeviceKind.SENSOR
    # A flag that is false names something that the device can do, though not at present.
    flags = device.can_remotely_unlock, device.can_program_online_access_codes
    is_lock = any(each is not None for each in (*flags, reported(device, "locked")))
    return DeviceKind.LOCK if is_lock else None


def code_constraints(device: Device) -> set[str]:
    return {each.constraint_type for each in reported(device, "code_constraints") or ()}


def _keypad_of(device: Device) -> Keypad | None:
    constraints = code_constraints(device)
    if not device.can_program_online_access_codes or constraints & _CHOOSES_ITS_OWN_PINS:
        return None
    missing = "".join(_MISSING_KEYS.get(each, "") for each in constraints)
    lengths = reported(device, "supported_code_lengths") or [USUAL_PIN_LENGTH]
    return Keypad(
        digits="".join(each for each in string.digits if each not in missing),
        pin_length=int(min((n for n in lengths if n >= USUAL_PIN_LENGTH), default=max(lengths))),
    )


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
        keypad=_keypad_of(device),
    )


def found_devices(devices: Iterable[Device]) -> list[FoundDevice]:
    return [
        FoundDevice(device.device_id, name_of(device), kind, state_of(device))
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
