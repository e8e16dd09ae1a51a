"""What happens to the sample company: guests come, go and write, and devices report."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from itertools import count, cycle

from domain.actions.records import Action, ApprovalStatus
from domain.errors import DomainError, NotFound
from domain.rentals.records import (
    CheckInState,
    Device,
    DeviceStatus,
    DeviceType,
    Reservation,
    ReservationStatus,
    Task,
    TaskStatus,
)
from nightdesk.demo import cast
from nightdesk.demo.company import Company

Happening = Callable[[], Awaitable[None]]

_TASKS_TAKE = timedelta(hours=4)


class Life:
    def __init__(self, company: Company) -> None:
        self._company = company
        self._drifts = count(step=5)
        self._messages = cycle(cast.GUEST_MESSAGES)
        self._mishaps = cycle([self._door_opens, self._noise, self._door_opens, self._outage])

    async def flow(self, seconds_between: float) -> None:
        """Fills the inbox a little, and then keeps events coming."""
        happenings = (self.thermostat_drifts, self.guest_writes, self.mishap)
        for happen in (*happenings, *happenings[:2]):
            await _unless_prevented(happen)
        for happen in cycle((self.thermostat_drifts, *happenings)):
            await asyncio.sleep(seconds_between)
            await _unless_prevented(self.routine)
            await _unless_prevented(happen)

    async def routine(self) -> None:
        """Guests arrive and leave on time, and the team gets through its tasks."""
        company, now = self._company, self._company.desk.clock.now()
        for stay in await company.find(
            Reservation,
            Reservation.status == ReservationStatus.CONFIRMED,
            Reservation.check_in_at <= now,
            Reservation.check_in_state != CheckInState.CHECKED_OUT,
        ):
            is_over = stay.check_out_at <= now
            state = CheckInState.CHECKED_OUT if is_over else CheckInState.CHECKED_IN
            if stay.check_in_state is not state:
                await company.do("updateCheckInState", reservationId=stay.id, checkInState=state)
        for task in await company.find(
            Task, Task.status == TaskStatus.PENDING, Task.created_at < now - _TASKS_TAKE
        ):
            await company.do("updateTaskStatus", taskId=task.id, status=TaskStatus.COMPLETED)

    async def thermostat_drifts(self) -> None:
        """Someone turns a dial too far, and the room follows."""
        company = self._company
        waiting = await company.find(Action, Action.approval_status == ApprovalStatus.PENDING)
        busy = {action.arguments.get("deviceId") for action in waiting}
        thermostats = await self._devices(DeviceType.THERMOSTAT)
        device = thermostats[next(self._drifts) % len(thermostats)]
        target = company.chance.choice((52, 55, 78, 80, 82, 85))
        reading = round(target + company.chance.uniform(-2, 2), 1)
        if device.id not in busy:  # Or its waiting proposal would go stale.
            await company.do("setDeviceTemperature", deviceId=device.id, temperature=target)
        await company.do("simulateDevice", deviceId=device.id, temperature=reading)

    async def guest_writes(self) -> None:
        company = self._company
        in_house = Reservation.check_in_state == CheckInState.CHECKED_IN
        if stays := await company.find(Reservation, in_house):
            event = {
                "type": "reservation.guest_message",
                "reservationId": company.chance.choice(stays).id,
                "payload": {"message": next(self._messages)},
            }
            await company.do("publishEvents", events=[event])

    async def mishap(self) -> None:
        await next(self._mishaps)()

    async def _door_opens(self) -> None:
        await self._flip(DeviceType.LOCK, "locked", True, False)

    async def _noise(self) -> None:
        await self._flip(DeviceType.SENSOR, "alert", None, "noise")

    async def _outage(self) -> None:
        await self._flip(DeviceType.SENSOR, "status", DeviceStatus.OFFLINE, DeviceStatus.ONLINE)

    async def _flip(self, kind: DeviceType, name: str, *values: object) -> None:
        device = self._company.chance.choice(await self._devices(kind))
        for value in values:
            await self._company.do("simulateDevice", deviceId=device.id, **{name: value})

    async def _devices(self, kind: DeviceType) -> list[Device]:
        of_kind = Device.type == kind, Device.deleted_at.is_(None)
        if devices := await self._company.find(Device, *of_kind):
            return devices
        raise NotFound(f"No {kind.lower()} is left.")


async def _unless_prevented(happen: Happening) -> None:
    # Whoever tries the demo may have deleted or jammed what this needs.
    with suppress(DomainError):
        await happen()
