"""The device driver for Seam."""

import asyncio
import math
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from datetime import datetime

from seam import AsyncSeam
from seam.resources import ActionAttempt, Device, SeamEvent

from domain.connectors.driver import DeviceKind, DeviceState, FoundDevice, Mode, Update
from domain.errors import OutcomeUnknown, OutsideFailure
from workers.connectors.driving import (
    DEFAULT_PACE,
    Pace,
    check_target,
    confirm,
    is_near,
    needs_one_target,
    reconnecting,
)
from workers.connectors.guard import Guard
from workers.connectors.seam_api import SeamApi
from workers.connectors.seam_codes import SeamCode
from workers.connectors.seam_records import (
    EventCursor,
    device_event,
    found_devices,
    kind_of,
    name_of,
    reported,
    set_point,
    set_point_limits,
    state_of,
)

EVENTS_PER_PAGE = 500
# Seam needs a target to switch a mode on, and a thermostat that is off may report none.
FALLBACK_TARGETS = {Mode.HEAT: 20.0, Mode.COOL: 25.0}

Command = Callable[[AsyncSeam], Awaitable[ActionAttempt]]


class SeamDriver:
    def __init__(self, guard: Guard, url: str, api_key: str, pace: Pace = DEFAULT_PACE) -> None:
        self._api = SeamApi(guard, url, api_key, pace.patience)
        self._pace = pace

    async def discover(self) -> list[FoundDevice]:
        return found_devices(await self._api.list_all(lambda seam: seam.devices.list))

    async def read_state(self, device_id: str) -> DeviceState:
        return state_of(await self._api.device(device_id))

    async def lock(self, device_id: str) -> DeviceState:
        return await self._move_bolt(device_id, locked=True)

    async def unlock(self, device_id: str) -> DeviceState:
        return await self._move_bolt(device_id, locked=False)

    async def set_temperature(self, device_id: str, celsius: float) -> DeviceState:
        device = await self._ready(device_id, DeviceKind.THERMOSTAT)
        mode = state_of(device).mode
        if mode not in (Mode.HEAT, Mode.COOL):
            raise needs_one_target(name_of(device), mode)
        check_target(name_of(device), celsius, *set_point_limits(device, mode))
        return await self._command(
            device,
            _climate_command(device_id, mode, heat_to=celsius, cool_to=celsius),
            lambda state: state.mode == mode and is_near(state.target_temperature, celsius),
        )

    async def set_mode(self, device_id: str, mode: Mode) -> DeviceState:
        device = await self._ready(device_id, DeviceKind.THERMOSTAT)
        available = reported(device, "available_hvac_mode_settings")
        if available and mode not in available:
            raise OutsideFailure(f"{name_of(device)} has no {mode} mode.")
        command = _climate_command(device_id, mode, *_targets_for(device, mode))
        return await self._command(device, command, lambda state: state.mode == mode)

    def slot(self, device_id: str, key: str, code_id: str | None = None) -> SeamCode:
        return SeamCode(self._api, self._pace, device_id, key, code_id)

    def watch(self, cursor: str | None = None) -> AsyncGenerator[Update]:
        return reconnecting(self._follow, EventCursor.decode(cursor).encode(), self._pace)

    async def _follow(self, cursor: str | None) -> AsyncGenerator[Update]:
        """Polls, because Seam's webhooks cannot reach a server that has no public address."""
        position = EventCursor.decode(cursor)
        first = True
        while True:
            fresh = position.take(await self._events_since(position.since))
            if fresh or first:
                events = [event for record in fresh if (event := device_event(record))]
                # A device that has left the workspace is no longer listed.
                states = {event.device_id: DeviceState(online=False) for event in events}
                states |= {device.id: device.state for device in await self.discover()}
                yield Update(position.encode(), events, states)
            first = False
            await asyncio.sleep(self._pace.event_poll)

    async def _events_since(self, since: datetime) -> list[SeamEvent]:
        events: dict[str, SeamEvent] = {}
        async with self._api.reading() as seam:
            while True:
                offset = len(events)
                page = await seam.events.list(
                    since=since.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                    limit=EVENTS_PER_PAGE,
                    unstable_offset=offset or None,
                )
                events |= {event.event_id: event for event in page}
                if len(page) < EVENTS_PER_PAGE or len(events) == offset:
                    return list(events.values())

    async def _ready(self, device_id: str, kind: DeviceKind) -> Device:
        device = await self._api.device(device_id)
        if kind_of(device) is not kind:
            raise OutsideFailure(f"{name_of(device)} is not a {kind.lower()}.")
        if not state_of(device).online:
            raise OutsideFailure(f"{name_of(device)} is offline, so nothing was sent.")
        return device

    async def _move_bolt(self, device_id: str, *, locked: bool) -> DeviceState:
        device = await self._ready(device_id, DeviceKind.LOCK)
        if not (device.can_remotely_lock if locked else device.can_remotely_unlock):
            verb = "locked" if locked else "unlocked"
            raise OutsideFailure(f"Seam says that {name_of(device)} cannot be {verb} remotely.")

        def send(seam: AsyncSeam) -> Awaitable[ActionAttempt]:
            return (seam.locks.lock_door if locked else seam.locks.unlock_door)(device_id=device_id)

        return await self._command(device, send, lambda state: state.locked is locked)

    async def _command(
        self, device: Device, send: Command, is_wanted: Callable[[DeviceState], bool]
    ) -> DeviceState:
        name = name_of(device)
        async with self._api.writing() as seam:
            attempt_id = (await send(seam)).action_attempt_id

        async def read() -> tuple[ActionAttempt, DeviceState]:
            async with self._api.reading() as seam:
                attempt = await seam.action_attempts.get(action_attempt_id=attempt_id)
            return attempt, await self.read_state(device.device_id)

        def is_done(reading: tuple[ActionAttempt, DeviceState]) -> bool:
            attempt, state = reading
            if attempt.status == "error":
                raise _attempt_failure(name, attempt)
            if attempt.status != "success":
                return False
            match getattr(attempt.result, "was_confirmed_by_device", None):
                case True if kind_of(device) is DeviceKind.LOCK and state.locked is None:
                    return True  # A door opener has no bolt to report.
                case False if is_wanted(state_of(device)):  # So it may just be out of date.
                    raise OutcomeUnknown(f"The command was sent, but {name} cannot confirm it.")
            return is_wanted(state)

        _, state = await confirm(read, is_done, name, self._pace)
        return state


def _attempt_failure(name: str, attempt: ActionAttempt) -> OutsideFailure | OutcomeUnknown:
    cause = getattr(attempt.error, "type", None) or ""
    message = getattr(attempt.error, "message", None) or "no reason was given"
    # When Seam merely stopped waiting, or cannot say what went wrong, the device may have acted.
    if not cause or re.search("timeout|timed_out|expired|uncategorized|unknown", cause):
        return OutcomeUnknown(f"The command was sent, but {name} did not confirm it: {message}")
    return OutsideFailure(f"{name} failed: {message}")


def _targets_for(device: Device, mode: Mode) -> tuple[float, float]:
    """The targets that it has for heating and cooling, moved apart if it is to keep both."""
    heat_to, cool_to = (set_point(device, side) or at for side, at in FALLBACK_TARGETS.items())
    # Rounded up, since Seam's figure is a rounded conversion of whole degrees Fahrenheit.
    gap = math.ceil((reported(device, "min_heating_cooling_delta_celsius") or 0) * 2) / 2
    if mode is Mode.HEAT_COOL and cool_to - heat_to < gap:
        _, warmest = set_point_limits(device, Mode.COOL)
        cool_to = min(heat_to + gap, warmest or math.inf)
        heat_to = cool_to - gap
    return heat_to, cool_to


def _climate_command(device_id: str, mode: Mode, heat_to: float, cool_to: float) -> Command:
    def send(seam: AsyncSeam) -> Awaitable[ActionAttempt]:
        match mode:
            case Mode.HEAT:
                return seam.thermostats.heat(device_id=device_id, heating_set_point_celsius=heat_to)
            case Mode.COOL:
                return seam.thermostats.cool(device_id=device_id, cooling_set_point_celsius=cool_to)
            case Mode.HEAT_COOL:
                return seam.thermostats.heat_cool(
                    device_id=device_id,
                    heating_set_point_celsius=heat_to,
                    cooling_set_point_celsius=cool_to,
                )
            case Mode.OFF:
                return seam.thermostats.off(device_id=device_id)

    return send
