"""Commands to real devices. Each is sent once, and the state that confirmed it is stored."""

from collections.abc import Awaitable, Callable
from functools import partial

from domain.connectors import own_commands
from domain.connectors.contact import TIME_TO_RECORD, tried
from domain.connectors.driver import DeviceDriver, DeviceState
from domain.connectors.records import DeviceConnector
from domain.connectors.states import store_state
from domain.desk import Work
from domain.errors import OutsideFailure
from domain.operations.definition import Outside
from domain.rentals.records import Device
from domain.rentals.storing import Values

Command = Callable[[DeviceDriver, str], Awaitable[DeviceState]]


async def send(
    work: Work, device: Device, command: Command, changes: Values, bolt: str | None = None
) -> Outside[Device]:
    """`changes` are what it should do to the device. `bolt` is where it moves a lock to."""
    assert device.connector_id and device.remote_id
    connector = await work.db.get(DeviceConnector, device.connector_id)
    desk, actor, origin, remote_id = work.desk, work.actor, work.origin, device.remote_id

    async def deliver(command_id: str) -> Device:
        async def expect(work: Work) -> None:
            assert bolt
            await own_commands.expect(work.acting_as(actor, origin), device, command_id, bolt)

        driver = await connector.driver(desk)
        if bolt:
            await desk.transact(actor, expect)
        outcome = await tried(command(driver, remote_id))
        stored = await desk.persist(actor, partial(record, command_id, outcome), TIME_TO_RECORD)
        if isinstance(outcome, OutsideFailure):
            raise outcome
        return stored

    async def record(command_id: str, outcome: DeviceState | OutsideFailure, work: Work) -> Device:
        current = await work.db.get(Device, device.id, lock=True)
        if isinstance(outcome, DeviceState):
            current = await store_state(work, current, outcome)
        if bolt:
            failed = isinstance(outcome, OutsideFailure)
            await own_commands.conclude(work, current, command_id, failed=failed)
        return current

    return Outside(deliver, work.db.foresee(device, **changes))
