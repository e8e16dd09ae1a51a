"""Turns what a connector reports into device states and events, and drops the noise."""

from collections import Counter
from datetime import timedelta
from functools import partial

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.connectors import own_commands
from domain.connectors.contact import note_contact
from domain.connectors.driver import DeviceEvent, DeviceEventType, Update
from domain.connectors.records import DeviceConnector, DeviceTrace
from domain.connectors.states import in_unit, store_state
from domain.db.sql import among
from domain.desk import Desk, Work
from domain.errors import OutsideFailure
from domain.rentals.device_events import announce, announce_reading
from domain.rentals.records import Device
from domain.rentals.temperatures import in_local_unit, unit_of

# Drivers round to hundredths, and a change of exactly the threshold counts.
_ROUNDING = 0.011
_ASSIGNED = Device.select(Device.id).where(
    Device.connector_id == sa.bindparam("connector_id"),
    among(Device.remote_id, "remote_ids"),
    Device.deleted_at.is_(None),
)
_STILL_OFFLINE = sa.select(DeviceTrace.organization_id, DeviceTrace.id).where(
    DeviceTrace.offline_alarm_at <= sa.bindparam("now")
)


async def take_update(work: Work, connector: DeviceConnector, update: Update) -> None:
    """The cursor commits with the events, so none is lost or reported twice."""
    if update.problem:
        note_contact(work, connector, OutsideFailure(update.problem))
        return
    named = {*update.states, *(event.device_id for event in update.events)}
    ids = await work.db.values(_ASSIGNED, connector_id=connector.id, remote_ids=named)
    devices = {each.remote_id: each for each in await work.db.get_all(Device, ids, lock=True)}
    for remote_id, state in update.states.items():
        if remote_id in devices:
            devices[remote_id] = await store_state(work, devices[remote_id], state)
    sieve = _Sieve(work, connector)
    for event in update.events:
        if device := devices.get(event.device_id):
            await sieve.take(device, event)
    counts = {name: getattr(connector, name) + more for name, more in sieve.dropped.items()}
    note_contact(work, work.db.update(connector, cursor=update.cursor, **counts))


class _Sieve:
    def __init__(self, work: Work, connector: DeviceConnector) -> None:
        self._work = work
        self._connector = connector
        self.dropped: Counter[str] = Counter()

    async def take(self, device: Device, event: DeviceEvent) -> None:
        trace = await self._work.db.get(DeviceTrace, device.id, lock=True)
        match event.type:
            case DeviceEventType.TEMPERATURE_CHANGE if "celsius" in event.details:
                await self._reading(device, trace, float(event.details["celsius"]))
            case DeviceEventType.LOCK_ACCESS if event.details["action"] == "denied":
                await self._alert(device, trace, event, "access_denied")
            case DeviceEventType.LOCK_ACCESS:
                await own_commands.report(self._work, device, event)
            case DeviceEventType.SENSOR_ALERT:
                await self._alert(device, trace, event, str(event.details["alert"]))
            case DeviceEventType.OFFLINE:
                await self._outage(device, trace)
            case DeviceEventType.ONLINE if trace.offline_alarm_at:
                self._work.db.update(trace, offline_alarm_at=None)
                self.dropped["dropped_outages"] += 1

    async def _reading(self, device: Device, trace: DeviceTrace, celsius: float) -> None:
        """Measured from the last reading that was passed on, so a slow drift is not missed."""
        last, work = trace.announced_celsius, self._work
        if (
            last is not None
            and abs(celsius - last) + _ROUNDING < self._connector.min_change_celsius
        ):
            self.dropped["dropped_readings"] += 1
            return
        work.db.update(trace, announced_celsius=celsius)
        unit, device = await unit_of(work), await in_local_unit(work, device)
        then = device.but(temperature=in_unit(celsius, unit), temperature_unit=unit)
        await announce_reading(work, then, in_unit(last, unit))

    async def _alert(
        self, device: Device, trace: DeviceTrace, event: DeviceEvent, alert: str
    ) -> None:
        if device.alert:
            self._work.db.update(device, alert=alert)
        last = trace.alerts.get(alert)
        quiet = timedelta(seconds=self._connector.repeat_alert_seconds)
        if last and abs(event.occurred_at - last) < quiet:
            self.dropped["dropped_alerts"] += 1
            return
        self._work.db.update(trace, alerts=trace.alerts | {alert: event.occurred_at})
        loudness = {name: value for name, value in event.details.items() if name == "decibels"}
        await announce(self._work, "device.sensor_alert", device, alert=alert, **loudness)

    async def _outage(self, device: Device, trace: DeviceTrace) -> None:
        grace = timedelta(seconds=self._connector.offline_grace_seconds)
        if not grace:
            await announce(self._work, "device.offline", device)
        elif trace.offline_alarm_at is None:
            self._work.db.update(trace, offline_alarm_at=self._work.now + grace)


async def announce_lasting_outages(desk: Desk) -> None:
    found = await desk.database.unscoped().rows(_STILL_OFFLINE, now=desk.clock.now())
    for organization_id, device_id in found:
        await desk.transact(Actor.system(organization_id), partial(_sound_alarm, device_id))


async def _sound_alarm(device_id: str, work: Work) -> None:
    trace = await work.db.get(DeviceTrace, device_id, lock=True)
    if trace.offline_alarm_at and trace.offline_alarm_at <= work.now:
        work.db.update(trace, offline_alarm_at=None)
        if not (device := await work.db.get(Device, device_id)).is_gone():
            await announce(work, "device.offline", device)
