"""What Nightdesk needs from a system that controls devices. Temperatures here are in Celsius."""

import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Protocol

from domain.errors import InvalidInput
from domain.rentals.keypad import Keypad


class DeviceProvider(StrEnum):
    """A system that controls real devices."""

    SEAM = "SEAM"
    HOME_ASSISTANT = "HOME_ASSISTANT"


class DeviceKind(StrEnum):
    LOCK = "LOCK"
    THERMOSTAT = "THERMOSTAT"
    SENSOR = "SENSOR"


class Mode(StrEnum):
    HEAT = "heat"
    COOL = "cool"
    HEAT_COOL = "heat_cool"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class DeviceState:
    """None means that the device does not report the value, or does not know it now."""

    online: bool
    locked: bool | None = None
    jammed: bool = False
    temperature: float | None = None
    target_temperature: float | None = None
    target_range: tuple[float, float] | None = None
    mode: Mode | None = None
    alerting: bool | None = None
    battery_percent: int | None = None
    # Only for a lock that can be given codes now.
    keypad: Keypad | None = None


@dataclass(frozen=True, slots=True)
class FoundDevice:
    id: str
    name: str
    kind: DeviceKind
    state: DeviceState


@dataclass(frozen=True, slots=True)
class DoorCode:
    """A code as it should be on a lock. Without times it is always valid."""

    name: str
    pin: str = field(repr=False)
    starts_at: datetime | None = None
    ends_at: datetime | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[0-9]{4,12}", self.pin):
            raise InvalidInput("A door code is 4 to 12 digits.", "pin")
        if self.starts_at is None and self.ends_at is None:
            return
        if self.starts_at is None or self.ends_at is None:
            raise InvalidInput("Give a door code both a start and an end, or neither.", "endsAt")
        if self.starts_at.tzinfo is None or self.ends_at.tzinfo is None:
            raise InvalidInput("A door code's times need a time zone.", "startsAt")
        if self.ends_at <= self.starts_at:
            raise InvalidInput("A door code must end after it starts.", "endsAt")


class DeviceEventType(StrEnum):
    TEMPERATURE_CHANGE = "device.temperature_change"
    LOCK_ACCESS = "device.lock_access"
    SENSOR_ALERT = "device.sensor_alert"
    OFFLINE = "device.offline"
    # Not an event for agents: it tells that an outage has healed.
    ONLINE = "device.online"


@dataclass(frozen=True, slots=True)
class DeviceEvent:
    """`details` never holds a door code."""

    device_id: str
    type: DeviceEventType
    occurred_at: datetime
    details: Mapping[str, str | float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Update:
    """What happened since the last update. Store `cursor` in the same commit as the events."""

    cursor: str | None
    events: Sequence[DeviceEvent] = ()
    states: Mapping[str, DeviceState] = field(default_factory=dict)
    # Why the system cannot be reached. The next update without a problem means that it is back.
    problem: str | None = None


class CodeSlot(Protocol):
    """One code's place on a lock. Each call is safe to repeat after an unknown outcome."""

    async def create(self, code: DoorCode) -> str:
        """Return the code's id once it is on the lock or, if it starts later, scheduled."""

    async def update(self, code: DoorCode) -> None: ...

    async def delete(self) -> None:
        """A code that is already gone counts as deleted."""

    async def check(self, code: DoorCode, now: datetime) -> None:
        """Raise `OutsideFailure` unless it is on the lock or, before its start, on its way."""


class DeviceDriver(Protocol):
    """A command is sent at most once, and returns only when the device's state confirms it.

    It raises `OutsideFailure` if it was refused, was never sent or jammed the lock, and
    `OutcomeUnknown` if it was sent and nothing confirmed it. Reads raise only `OutsideFailure`.
    """

    async def discover(self) -> list[FoundDevice]: ...

    async def read_state(self, device_id: str) -> DeviceState: ...

    async def lock(self, device_id: str) -> DeviceState: ...

    async def unlock(self, device_id: str) -> DeviceState: ...

    async def set_temperature(self, device_id: str, celsius: float) -> DeviceState:
        """Change the target and never the mode. A thermostat that keeps a range refuses."""

    async def set_mode(self, device_id: str, mode: Mode) -> DeviceState: ...

    def slot(self, device_id: str, key: str, code_id: str | None = None) -> CodeSlot:
        """The code is known by `key`. The id from `create` also finds one that was renamed."""

    def watch(self, cursor: str | None = None) -> AsyncGenerator[Update]:
        """Follow the devices from `cursor`, or from now, and reconnect for as long as it takes.

        The first update of each connection holds every device's state.
        """


class Drivers(Protocol):
    async def open(self, provider: DeviceProvider, url: str, secret: str) -> DeviceDriver:
        """Sends nothing. Raises `InvalidInput` for credentials that cannot be right."""
