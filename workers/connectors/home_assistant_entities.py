"""Home Assistant's entities as devices, and their changes as events."""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from domain.connectors.driver import (
    DeviceEvent,
    DeviceEventType,
    DeviceKind,
    DeviceState,
    FoundDevice,
    Mode,
    Update,
)

# The binary sensors for which "on" is something that a host wants to hear of.
ALERT_CLASSES = frozenset(
    {"carbon_monoxide", "cold", "door", "garage_door", "gas", "heat", "moisture", "motion"}
    | {"occupancy", "opening", "problem", "safety", "smoke", "sound", "tamper", "vibration"}
    | {"window"}
)
# Each unit's reading at 0 °C, and its degrees in one degree Celsius.
_SCALES = {"°C": (0.0, 1.0), "°F": (32.0, 1.8), "K": (273.15, 1.0)}
_LOCKED = {"locked": True, "unlocked": False, "open": False}
_LOCK_ACTIONS = {True: "locked", False: "unlocked", None: None}
_ALERTING = {"on": True, "off": False}
_MODES = {mode.value: mode for mode in Mode}


def from_celsius(celsius: float, unit: str) -> float:
    zero, degrees = _SCALES[unit]
    return celsius * degrees + zero


def to_celsius(value: object, unit: str | None) -> float | None:
    number = _number(value)
    if number is None or unit not in _SCALES:
        return None
    zero, degrees = _SCALES[unit]
    return round((number - zero) / degrees, 2)


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


class Entity(msgspec.Struct, frozen=True):
    entity_id: str
    state: str
    attributes: dict[str, Any]
    # `last_updated` also moves when only an attribute changes.
    last_changed: datetime
    last_updated: datetime

    @property
    def domain(self) -> str:
        return self.entity_id.partition(".")[0]

    @property
    def name(self) -> str:
        return str(self.attributes.get("friendly_name") or self.entity_id)

    @property
    def device_class(self) -> str:
        return str(self.attributes.get("device_class"))

    @property
    def kind(self) -> DeviceKind | None:
        match self.domain:
            case "lock":
                return DeviceKind.LOCK
            case "climate":
                return DeviceKind.THERMOSTAT
            case "sensor" if self.device_class == "temperature":
                return DeviceKind.SENSOR
            case "binary_sensor" if self.device_class in ALERT_CLASSES:
                return DeviceKind.SENSOR
        return None

    def celsius(self, attribute: str, unit: str) -> float | None:
        """A thermostat's state stays in the old unit for a while if the instance's changes."""
        stated = str(self.attributes.get("temperature_unit"))
        return to_celsius(self.attributes.get(attribute), stated if stated in _SCALES else unit)

    def as_device(self, unit: str) -> FoundDevice | None:
        if self.kind is None:
            return None
        return FoundDevice(self.entity_id, self.name, self.kind, self.as_state(unit))

    def as_state(self, unit: str) -> DeviceState:
        """`unit` is the instance's, which thermostats use. A sensor names its own."""
        if self.state == "unavailable":
            return DeviceState(online=False)
        match self.domain:
            case "lock":
                jammed = self.state == "jammed"
                return DeviceState(online=True, locked=_LOCKED.get(self.state), jammed=jammed)
            case "climate":
                low = self.celsius("target_temp_low", unit)
                high = self.celsius("target_temp_high", unit)
                return DeviceState(
                    online=True,
                    temperature=self.celsius("current_temperature", unit),
                    target_temperature=self.celsius("temperature", unit),
                    target_range=None if low is None or high is None else (low, high),
                    mode=_MODES.get(self.state),
                )
            case "binary_sensor":
                return DeviceState(online=True, alerting=_ALERTING.get(self.state))
            case _:
                reading = to_celsius(self.state, self.attributes.get("unit_of_measurement"))
                return DeviceState(online=True, temperature=reading)


class _Known(msgspec.Struct, array_like=True):
    """A device's last definite readings. They outlast an outage, so its return is no change."""

    online: bool
    lock: str | None
    temperature: float | None
    alerting: bool | None


class Tracker:
    """Finds events by comparing states with what was last known.

    Home Assistant cannot replay its events, so the cursor is that knowledge itself. After a gap
    it yields the net change: a door that was unlocked and locked again meanwhile goes unseen.
    """

    def __init__(self, cursor: str | None, unit: str) -> None:
        self._known = msgspec.json.decode(cursor or "{}", type=dict[str, _Known])
        self._states: dict[str, DeviceState] = {}
        self._unit = unit

    def resync(self, entities: list[Entity]) -> Update:
        present = {entity.entity_id for entity in entities if entity.kind}
        return self._update([*entities, *map(_gone, self._known.keys() - present)])

    def change(self, entity_id: str, entity: Entity | None) -> Update | None:
        """None if nothing that Nightdesk reads has changed."""
        entity = entity or _gone(entity_id)
        if not self._follows(entity) or entity.as_state(self._unit) == self._states.get(entity_id):
            return None
        return self._update([entity])

    def _follows(self, entity: Entity) -> bool:
        return entity.kind is not None or entity.entity_id in self._known

    def _update(self, entities: Iterable[Entity]) -> Update:
        events, states = [], {}
        for entity in filter(self._follows, entities):
            device_id, at = entity.entity_id, entity.last_updated
            states[device_id] = state = entity.as_state(self._unit)
            for kind, details in self._learn(entity, state):
                events.append(DeviceEvent(device_id, kind, at, details))
        self._states |= states
        events.sort(key=lambda event: event.occurred_at)
        return Update(msgspec.json.encode(self._known).decode(), events, states)

    def _learn(
        self, entity: Entity, state: DeviceState
    ) -> Iterator[tuple[DeviceEventType, dict[str, str | float]]]:
        lock = "jammed" if state.jammed else _LOCK_ACTIONS.get(state.locked)
        first_sight = _Known(state.online, lock, state.temperature, state.alerting)
        known = self._known.setdefault(entity.entity_id, first_sight)
        if state.online != known.online:
            known.online = state.online
            yield DeviceEventType.ONLINE if state.online else DeviceEventType.OFFLINE, {}
        if lock is not None and lock != known.lock:
            if known.lock is not None:
                yield DeviceEventType.LOCK_ACCESS, {"action": lock}
            known.lock = lock
        if state.temperature is not None and state.temperature != known.temperature:
            known.temperature = state.temperature
            yield DeviceEventType.TEMPERATURE_CHANGE, {"celsius": state.temperature}
        if state.alerting is not None and state.alerting != known.alerting:
            known.alerting = state.alerting
            if state.alerting:
                yield DeviceEventType.SENSOR_ALERT, {"alert": entity.device_class}


def _gone(entity_id: str) -> Entity:
    now = datetime.now(UTC)
    return Entity(entity_id, "unavailable", {}, now, now)
