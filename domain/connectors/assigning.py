"""Finding a connector's devices, and giving each a property."""

from functools import partial
from typing import Annotated

from domain import audit
from domain.connectors.driver import FoundDevice
from domain.connectors.management import ConnectorId, devices_of, locked_connector
from domain.connectors.records import DeviceConnector, DeviceTrace
from domain.connectors.states import status_of, store_state
from domain.desk import Work
from domain.errors import Conflict, NotFound
from domain.limits import NAME_CHARACTERS
from domain.operations.definition import Outside, mutation, query
from domain.operations.inputs import Id, Input, Name, Output, about, text_of
from domain.rentals import storing
from domain.rentals.fields import PropertyId
from domain.rentals.records import Device, DeviceStatus, DeviceType
from domain.rentals.storing import Values


class DiscoveredDevice(Output):
    """A lock, thermostat or sensor that a connector can reach."""

    remote_id: str = about("Its id in that system.")
    name: str = about("Its name there.")
    type: DeviceType = about("What it is.")
    status: DeviceStatus = about("Whether it takes commands.")
    supports_codes: bool = about("Whether door codes can be put on it now.")
    device_id: Id | None = about("The device that it is here, once it is assigned.")


class DiscoveredDevicesInput(Input):
    connector_id: ConnectorId = about("The connector.")


@query("view_connectors")
async def discovered_devices(
    work: Work, input: DiscoveredDevicesInput
) -> Outside[list[DiscoveredDevice]]:
    """Asks a connector's system for its devices, and gives them by name."""
    connector = await work.db.get(DeviceConnector, input.connector_id)
    assigned = {each.remote_id: each.id for each in await devices_of(work, connector)}

    async def send(_: str) -> list[DiscoveredDevice]:
        found = await (await connector.driver(work.desk)).discover()
        return [
            DiscoveredDevice(
                remote_id=each.id,
                name=_name_of(each),
                type=DeviceType(each.kind),
                status=status_of(each.state),
                supports_codes=each.state.keypad is not None,
                device_id=assigned.get(each.id),
            )
            for each in sorted(found, key=_name_of)
        ]

    return Outside.unforeseen(send)


class AssignDeviceInput(Input):
    connector_id: ConnectorId = about("The connector that found it.")
    remote_id: Annotated[str, text_of(500)] = about("From `discoveredDevices`.")
    property_id: PropertyId = about("Where it is.")
    name: Name | None = about("By default, its name in that system.", None)


@mutation("modify_connectors")
async def assign_device(work: Work, input: AssignDeviceInput) -> Outside[Device]:
    """Makes a discovered device one of a property's. It needs `modify_devices` too."""
    work.actor.require("modify_devices")
    connector = await work.db.get(DeviceConnector, input.connector_id)
    values: Values = input.given() | {"provider": connector.provider.lower()}

    async def store(found: FoundDevice, work: Work) -> Device:
        await locked_connector(work, connector.id)
        if any(each.remote_id == found.id for each in await devices_of(work, connector)):
            raise Conflict("remoteId: it is assigned already. updateDevice moves it.", "remoteId")
        learnt = {"name": _name_of(found), "type": DeviceType(found.kind)}
        device = await storing.add(work, Device, learnt | values)
        work.db.insert(DeviceTrace, id=device.id, announced_celsius=found.state.temperature)
        audit.note(
            work, "connector.device_assigned", connector, {}, values | {"deviceId": device.id}
        )
        return await store_state(work, device, found.state)

    async def send(_: str) -> Device:
        for found in await (await connector.driver(work.desk)).discover():
            if found.id == input.remote_id:
                return await work.desk.transact(work.actor, partial(store, found))
        raise NotFound(f"remoteId: {connector.name} has no such device.", "remoteId")

    return Outside.unforeseen(send)


def _name_of(found: FoundDevice) -> str:
    return (found.name or found.id).replace("\0", "")[:NAME_CHARACTERS]
