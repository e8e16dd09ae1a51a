"""The device driver for Home Assistant.

A state is read over REST. Commands go over the WebSocket, because only there does a refusal come
with its reason. A service call succeeds on a jammed lock too, so the state that follows decides.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Literal, TypeVar

import aiohttp
import msgspec

from domain.connectors.driver import CodeSlot, DeviceState, FoundDevice, Mode, Update
from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from workers.connectors.driving import DEFAULT_PACE, Pace, confirm, reconnecting
from workers.connectors.guard import MAX_BYTES, Guard, parse_url
from workers.connectors.home_assistant_entities import Entity, Tracker
from workers.connectors.home_assistant_targets import Target

T = TypeVar("T")

BAD_TOKEN = "Home Assistant did not accept the access token."
BANNED = (
    "Home Assistant, or a proxy before it, forbids this server's address. "
    "Look for it in ip_bans.yaml."
)
NOT_HOME_ASSISTANT = "The answer is not Home Assistant's. Check the address."
LOST = "The connection to Home Assistant was lost."
TOO_BIG = aiohttp.WSCloseCode.MESSAGE_TOO_BIG


class _Units(msgspec.Struct):
    temperature: Literal["°C", "°F"]


class _Config(msgspec.Struct):
    unit_system: _Units


class _Error(msgspec.Struct):
    code: str
    message: str
    translation_domain: str | None = None
    translation_placeholders: dict[str, Any] | None = None

    def is_refusal_of(self, entity: Entity) -> bool:
        """Whether Home Assistant's own checks stopped the call before it reached `entity`.

        A group, a script or an integration raises the same codes after it has moved a device.
        """
        if self.code != "service_validation_error":
            return self.code == "not_found"
        if named := (self.translation_placeholders or {}).get("entity_id"):
            is_core = self.translation_domain in (entity.domain, "homeassistant")
            return is_core and named == entity.entity_id
        return self.translation_domain == entity.domain


class _Change(msgspec.Struct):
    entity_id: str = ""
    new_state: Entity | None = None


class _Event(msgspec.Struct):
    event_type: str
    data: _Change


class _Message(msgspec.Struct):
    type: str
    id: int | None = None
    error: _Error | None = None
    event: _Event | None = None
    result: msgspec.Raw = msgspec.Raw()


class HomeAssistantDriver:
    def __init__(self, guard: Guard, url: str, token: str, pace: Pace = DEFAULT_PACE) -> None:
        self._guard = guard
        self._api = parse_url(url) / "api"
        self._token = token.strip()
        self._pace = pace
        self._is_token_refused = False
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InvalidInput("Give a long-lived access token from Home Assistant.", "secret")

    async def discover(self) -> list[FoundDevice]:
        unit = await self._unit()
        # Over REST, one state that JSON cannot hold fails the whole list.
        async with self._connect() as socket:
            entities = await socket.entities()
        return [device for entity in entities if (device := entity.as_device(unit))]

    async def read_state(self, device_id: str) -> DeviceState:
        return (await self._entity(device_id)).as_state(await self._unit())

    async def lock(self, device_id: str) -> DeviceState:
        lock, unit = await self._ready(device_id, "lock")
        return await self._command(lock, unit, "lock", {}, lambda state: state.locked is True)

    async def unlock(self, device_id: str) -> DeviceState:
        lock, unit = await self._ready(device_id, "lock")
        return await self._command(lock, unit, "unlock", {}, lambda state: state.locked is False)

    async def set_temperature(self, device_id: str, celsius: float) -> DeviceState:
        thermostat, unit = await self._ready(device_id, "climate")
        target = Target(thermostat, unit, celsius)
        data = {"temperature": target.value}
        return await self._command(
            thermostat, unit, "set_temperature", data, target.is_confirmed_by
        )

    async def set_mode(self, device_id: str, mode: Mode) -> DeviceState:
        thermostat, unit = await self._ready(device_id, "climate")
        if mode not in thermostat.attributes.get("hvac_modes", ()):
            raise OutsideFailure(f"{thermostat.name} has no {mode} mode.")
        return await self._command(
            thermostat, unit, "set_hvac_mode", {"hvac_mode": mode}, lambda state: state.mode == mode
        )

    def slot(self, device_id: str, key: str, code_id: str | None = None) -> CodeSlot:
        raise OutsideFailure("Home Assistant has no general way to manage door codes.")

    def watch(self, cursor: str | None = None) -> AsyncGenerator[Update]:
        return reconnecting(self._follow, cursor, self._pace)

    async def _follow(self, cursor: str | None) -> AsyncGenerator[Update]:
        tracker = Tracker(cursor, await self._unit())
        async with self._connect() as socket:
            # Subscribing first leaves no gap, and the snapshot covers the events ahead of it.
            await socket.require("subscribe_events", event_type="core_config_updated")
            await socket.require("subscribe_events", event_type="state_changed")
            yield tracker.resync(await socket.entities())
            while True:
                event = (await socket.receive()).event
                if event is None:
                    continue
                if event.event_type == "core_config_updated":
                    return  # The temperature unit may have changed, so start over.
                if update := tracker.change(event.data.entity_id, event.data.new_state):
                    yield update

    async def _ready(self, device_id: str, domain: str) -> tuple[Entity, str]:
        """The entity and the temperature unit, if the entity can take a command of `domain`."""
        entity = await self._entity(device_id)
        if entity.domain != domain:
            raise OutsideFailure(f"{entity.name} is not a {domain} entity.")
        if entity.state == "unavailable":
            raise OutsideFailure(f"{entity.name} is offline, so nothing was sent.")
        return entity, await self._unit()

    async def _command(
        self,
        before: Entity,
        unit: str,
        service: str,
        data: dict[str, Any],
        is_wanted: Callable[[DeviceState], bool],
    ) -> DeviceState:
        def is_done(entity: Entity) -> bool:
            state = entity.as_state(unit)
            # A jam left from an earlier command says nothing of this one.
            if state.jammed and entity.last_changed != before.last_changed:
                raise OutsideFailure(f"{entity.name} is jammed.")
            return is_wanted(state)

        await self._call_service(before, service, data)
        if before.attributes.get("assumed_state"):
            raise OutcomeUnknown(f"The command was sent, but {before.name} never reports back.")
        after = await confirm(
            lambda: self._entity(before.entity_id), is_done, before.name, self._pace
        )
        return after.as_state(unit)

    async def _call_service(self, entity: Entity, service: str, data: dict[str, Any]) -> None:
        async with self._connect() as socket:
            try:
                answer = await socket.ask(
                    "call_service",
                    domain=entity.domain,
                    service=service,
                    service_data=data,
                    target={"entity_id": entity.entity_id},
                )
            except OutsideFailure as failure:
                raise OutcomeUnknown(f"The command was sent. {failure.message}") from None
        if answer.error:
            kind = OutsideFailure if answer.error.is_refusal_of(entity) else OutcomeUnknown
            raise kind(f"Home Assistant answered: {answer.error.message}")

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator["_Socket"]:
        patience = self._pace.patience
        async with self._guard.websocket(str(self._api / "websocket"), timeout=patience) as opened:
            socket = _Socket(opened, patience)
            if not await socket.sign_in(self._token):
                self._is_token_refused = True
                raise OutsideFailure(BAD_TOKEN)
            yield socket

    async def _unit(self) -> str:
        return (await self._get("config", _Config)).unit_system.temperature

    async def _entity(self, device_id: str) -> Entity:
        missing = f"Home Assistant has no entity {device_id}."
        if not re.fullmatch(r"[a-z0-9_]+\.[a-z0-9_]+", device_id):
            raise OutsideFailure(missing)
        return await self._get(f"states/{device_id}", Entity, missing)

    async def _get(self, path: str, shape: type[T], missing: str = NOT_HOME_ASSISTANT) -> T:
        # Each try counts towards a ban of this server's address, and time takes none back.
        if self._is_token_refused:
            raise OutsideFailure(BAD_TOKEN)
        reply = await self._guard.fetch(
            str(self._api / path),
            headers={"Authorization": f"Bearer {self._token}"},
            timeout=self._pace.patience,
        )
        if reply.status == 401:
            self._is_token_refused = True
        if reply.status != 200:
            other = f"Home Assistant answered with status {reply.status}."
            raise OutsideFailure(
                {401: BAD_TOKEN, 403: BANNED, 404: missing}.get(reply.status, other)
            )
        return _decode(reply.body, shape)


class _Socket:
    """Home Assistant's WebSocket protocol. Whatever goes wrong is an `OutsideFailure`."""

    def __init__(self, connection: aiohttp.ClientWebSocketResponse, patience: float) -> None:
        self._connection = connection
        self._patience = patience
        self._last_id = 0

    async def sign_in(self, token: str) -> bool:
        answer = await self._exchange(
            {"type": "auth", "access_token": token}, lambda it: it.type != "auth_required"
        )
        return answer.type == "auth_ok"

    async def ask(self, command: str, **fields: object) -> _Message:
        self._last_id += 1
        return await self._exchange(
            {"id": self._last_id, "type": command, **fields},
            lambda it: it.type == "result" and it.id == self._last_id,
        )

    async def require(self, command: str, **fields: object) -> msgspec.Raw:
        answer = await self.ask(command, **fields)
        if answer.error:
            raise OutsideFailure(f"Home Assistant refused {command}: {answer.error.message}")
        return answer.result

    async def entities(self) -> list[Entity]:
        return _decode(await self.require("get_states"), list[Entity])

    async def receive(self) -> _Message:
        frame = await self._connection.receive()
        error = frame.data
        if isinstance(error, aiohttp.WebSocketError) and error.code == TOO_BIG:
            raise OutsideFailure(f"Home Assistant sent more than {MAX_BYTES:,} bytes at once.")
        if frame.type is not aiohttp.WSMsgType.TEXT:
            raise OutsideFailure(LOST)
        return _decode(frame.data, _Message)

    async def _exchange(
        self, message: dict[str, object], is_answer: Callable[[_Message], bool]
    ) -> _Message:
        try:
            async with asyncio.timeout(self._patience):
                await self._connection.send_json(message)
                while not is_answer(answer := await self.receive()):
                    pass
                return answer
        except TimeoutError:
            raise OutsideFailure("Home Assistant did not answer in time.") from None
        except (aiohttp.ClientError, OSError):
            raise OutsideFailure(LOST) from None


def _decode(content: bytes | str | msgspec.Raw, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeError):
        raise OutsideFailure(NOT_HOME_ASSISTANT) from None
