"""One worker at a time watches a connector. Whatever it stores is fenced by its lease."""

import asyncio
import secrets
from contextlib import aclosing, suppress

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.connectors.contact import note_contact
from domain.connectors.driver import Update
from domain.connectors.records import DeviceConnector
from domain.connectors.reports import take_update
from domain.desk import Desk, Work
from domain.errors import Unavailable
from domain.side_by_side import run_side_by_side

_CONNECTORS_PER_WORKER = 2_000
_RENEWALS_PER_LEASE = 3
_UNWATCHED = sa.select(DeviceConnector.organization_id, DeviceConnector.id).where(
    DeviceConnector.lease_expires_at <= sa.bindparam("now")
)


class _LeaseLost(Exception):
    """Another worker watches now, or the connector was changed or deleted."""


async def watch_connectors(desk: Desk) -> None:
    """Runs for as long as this worker watches any."""
    await run_side_by_side(desk, _UNWATCHED, _watch, _CONNECTORS_PER_WORKER)


async def _watch(desk: Desk, actor: Actor, connector_id: str) -> None:
    lease = _Lease(desk, actor, connector_id)
    try:
        await _hold(desk, await lease.take(), lease)
    except* (_LeaseLost, Unavailable):
        pass  # Whoever takes the lease next goes on from the stored cursor.


async def _hold(desk: Desk, connector: DeviceConnector, lease: "_Lease") -> None:
    try:
        async with asyncio.TaskGroup() as group:
            group.create_task(_follow(desk, connector, lease))
            while True:
                await asyncio.sleep(desk.policy.lease.total_seconds() / _RENEWALS_PER_LEASE)
                await lease.renew()
    except asyncio.CancelledError:
        with suppress(_LeaseLost, Unavailable):
            await lease.release()
        raise


async def _follow(desk: Desk, connector: DeviceConnector, lease: "_Lease") -> None:
    driver = await connector.driver(desk)
    async with aclosing(driver.watch(connector.cursor)) as updates:
        async for update in updates:
            await lease.report(update)


class _Lease:
    def __init__(self, desk: Desk, actor: Actor, connector_id: str) -> None:
        self._desk = desk
        self._actor = actor
        self._connector_id = connector_id
        self._id = secrets.token_hex(8)
        self._is_connected = False

    async def take(self) -> DeviceConnector:
        async def job(work: Work) -> DeviceConnector:
            connector = await work.db.get(DeviceConnector, self._connector_id, lock=True)
            if connector.lease_expires_at is None or connector.lease_expires_at > work.now:
                raise _LeaseLost
            return self._extended(work, connector)

        return await self._desk.transact(self._actor, job)

    async def renew(self) -> None:
        async def job(work: Work) -> None:
            connector = self._extended(work, await self._held(work))
            if self._is_connected:  # A driver reports every failure, so silence is success.
                note_contact(work, connector)

        await self._desk.transact(self._actor, job)

    async def report(self, update: Update) -> None:
        async def job(work: Work) -> None:
            await take_update(work, await self._held(work), update)

        self._is_connected = update.problem is None
        await self._desk.transact(self._actor, job)

    async def release(self) -> None:
        async def job(work: Work) -> None:
            work.db.update(await self._held(work), lease_id=None, lease_expires_at=work.now)

        await self._desk.transact(self._actor, job)

    def _extended(self, work: Work, connector: DeviceConnector) -> DeviceConnector:
        until = work.now + self._desk.policy.lease
        return work.db.update(connector, lease_id=self._id, lease_expires_at=until)

    async def _held(self, work: Work) -> DeviceConnector:
        connector = await work.db.get(DeviceConnector, self._connector_id, lock=True)
        if connector.lease_id != self._id:
            raise _LeaseLost
        return connector
