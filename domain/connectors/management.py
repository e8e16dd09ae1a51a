"""Setting up, testing and removing a device connector."""

from functools import partial
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from domain import audit
from domain.connectors.contact import note_contact, tried
from domain.connectors.driver import DeviceProvider, FoundDevice
from domain.connectors.records import DeviceConnector
from domain.desk import Work
from domain.errors import InvalidInput, NotFound, OutsideFailure
from domain.operations.definition import Outside, mutation
from domain.operations.filters import Conditions
from domain.operations.inputs import (
    Count,
    Id,
    Input,
    Name,
    NoInput,
    Number,
    Refers,
    Secret,
    Shape,
    Update,
    about,
    kept,
    text_of,
)
from domain.operations.listing import listing
from domain.rentals.devices import ABANDON_CODES, forget_device
from domain.rentals.records import Device
from domain.rentals.storing import Values
from domain.web import Address, Web

SEAM_URL = "https://connect.getseam.com"


def _without_credentials(url: str) -> str:
    parts = urlsplit(url)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("must hold no password, ? or #, because it is not kept secret")
    return url.rstrip("/")


ConnectorId = Annotated[Id, Refers(DeviceConnector)]
_Url = Annotated[Address, AfterValidator(_without_credentials)]
_Secret = Annotated[str, text_of(4_000), Secret("modify_connectors")]
_Seconds = Annotated[Count, Field(ge=0, le=86_400)]


@listing(DeviceConnector)
def device_connectors(work: Work, filter: NoInput) -> Conditions:
    """The links to Seam and Home Assistant."""
    yield DeviceConnector.deleted_at.is_(None)


class _Noise(Shape):
    min_change_celsius: Number = kept(
        "A reading is an event once it is this far from the last one. At first, 1.", ge=0, le=50
    )
    offline_grace_seconds: _Seconds = kept(
        "An outage that heals in this time is no event. At first, 300."
    )
    repeat_alert_seconds: _Seconds = kept(
        "The same alert from the same device is dropped for this long. At first, 300."
    )


class CreateDeviceConnectorInput(_Noise, Input):
    name: Name = about("What the team calls it.")
    provider: DeviceProvider = about("The system.")
    url: _Url | None = about("Home Assistant's address. Seam needs none.", None)
    secret: _Secret = about("Seam's API key, or Home Assistant's long-lived access token.")


@mutation("modify_connectors")
async def create_device_connector(
    work: Work, input: CreateDeviceConnectorInput
) -> Outside[DeviceConnector]:
    """Links Seam or Home Assistant, and tests the link. If that fails, `lastError` says why."""
    if input.url is None and input.provider is not DeviceProvider.SEAM:
        raise InvalidInput("url: give the address at which you open Home Assistant.", "url")
    values = input.given() | {"url": input.url or SEAM_URL}
    draft = DeviceConnector.new(
        organization_id=work.actor.organization_id,
        created_at=work.now,
        lease_expires_at=work.now,
        **values,
    )

    async def store(outcome: object, work: Work) -> DeviceConnector:
        audit.note(work, "connector.created", draft, {}, _without_secret(values))
        return note_contact(work, work.db.add(draft), outcome)

    async def send(_: str) -> DeviceConnector:
        await work.desk.service(Web).check(draft.url)
        return await work.desk.transact(work.actor, partial(store, await _look(work, draft)))

    return Outside.unforeseen(send)


class UpdateDeviceConnectorInput(_Noise, Update):
    connector_id: ConnectorId = about("The connector.")
    name: Name = kept("What the team calls it.")
    url: _Url = kept("A new address. Give `secret` with it.")
    secret: _Secret = kept("A new key or token.")


@mutation("modify_connectors")
async def update_device_connector(
    work: Work, input: UpdateDeviceConnectorInput
) -> Outside[DeviceConnector]:
    """Changes a connector. The stored secret is never sent to a new address."""
    known = await work.db.get(DeviceConnector, input.connector_id)
    values = input.given("connector_id")
    is_moving = values.get("url", known.url) != known.url
    if is_moving and "secret" not in values:
        raise InvalidInput("secret: enter it again to use it at a new address.", "secret")
    if is_moving and any(each.supports_codes for each in await devices_of(work, known)):
        work.actor.require("view_codes")  # Door codes are going to be sent there.
    # The address and the secret are only ever written as a pair, whatever else changes meanwhile.
    values.pop("url", None)
    if "secret" in values:
        values["url"] = input.url or known.url

    async def store(outcome: object, work: Work) -> DeviceConnector:
        connector = await locked_connector(work, known.id)
        audit.note_changes(work, "connector.updated", connector, _without_secret(values))
        if "secret" not in values:
            return work.db.update(connector, **values)
        audit.note(work, "connector.secret_changed", connector, {}, {"secret": "replaced"})
        cursor = connector.cursor if values["url"] == connector.url else None
        connector = work.db.update(connector, cursor=cursor, **values)
        return note_contact(work, _watch_afresh(work, connector), outcome)

    async def send(_: str) -> DeviceConnector:
        outcome = None
        if "secret" in values:
            await work.desk.service(Web).check(values["url"])
            outcome = await _look(work, known.but(**values))
        return await work.desk.transact(work.actor, partial(store, outcome))

    return Outside.unforeseen(send)


class TestDeviceConnectorInput(Input):
    connector_id: ConnectorId = about("The connector.")


@mutation("modify_connectors")
async def test_device_connector(
    work: Work, input: TestDeviceConnectorInput
) -> Outside[DeviceConnector]:
    """Asks the system for its devices now. `working` and `lastError` say how that went."""
    connector = await work.db.get(DeviceConnector, input.connector_id)

    async def store(outcome: object, work: Work) -> DeviceConnector:
        current = await locked_connector(work, connector.id)
        # A watcher whose secret was refused has stopped trying it.
        if current.working is False and not isinstance(outcome, OutsideFailure):
            current = _watch_afresh(work, current)
        return note_contact(work, current, outcome)

    async def send(_: str) -> DeviceConnector:
        return await work.desk.transact(work.actor, partial(store, await _look(work, connector)))

    return Outside.unforeseen(send)


class DeleteDeviceConnectorInput(Input):
    connector_id: ConnectorId = about("The connector.")
    abandon_codes: bool = about(ABANDON_CODES, False)


@mutation("modify_connectors", locks="connector_id")
async def delete_device_connector(work: Work, input: DeleteDeviceConnectorInput) -> DeviceConnector:
    """Forgets a connector, its secret and its devices, for which it needs `modify_devices`."""
    connector = await work.db.get(DeviceConnector, input.connector_id)
    for device in await devices_of(work, connector):
        work.actor.require("modify_devices")
        locked = await work.db.get(Device, device.id, lock=True)
        await forget_device(work, locked, abandon_codes=input.abandon_codes)
    audit.note(work, "connector.deleted", connector, {"deleted": False}, {"deleted": True})
    return work.db.update(
        connector, deleted_at=work.now, secret="", cursor=None, lease_id=None, lease_expires_at=None
    )


async def _look(work: Work, connector: DeviceConnector) -> list[FoundDevice] | OutsideFailure:
    return await tried((await connector.driver(work.desk)).discover())


async def locked_connector(work: Work, connector_id: str) -> DeviceConnector:
    connector = await work.db.get(DeviceConnector, connector_id, lock=True)
    if connector.is_gone():
        raise NotFound("connectorId: the connector has just been deleted.", "connectorId")
    return connector


async def devices_of(work: Work, connector: DeviceConnector) -> list[Device]:
    assigned = Device.connector_id == connector.id, Device.deleted_at.is_(None)
    return await work.db.all(Device, Device.select().where(*assigned).order_by(Device.id))


def _without_secret(values: Values) -> Values:
    return {name: value for name, value in values.items() if name != "secret"}


def _watch_afresh(work: Work, connector: DeviceConnector) -> DeviceConnector:
    return work.db.update(connector, lease_id=None, lease_expires_at=work.now)
