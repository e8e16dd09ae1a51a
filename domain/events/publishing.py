"""Events that people and scripts send."""

import re
from typing import Annotated, Any

import msgspec
from pydantic import AfterValidator

from domain import limits
from domain.agents.records import Agent, Stream
from domain.agents.versions import require_to_steer
from domain.db.sql import among
from domain.desk import Work
from domain.errors import Conflict, InvalidInput, LimitExceeded, NotFound
from domain.events.backlog import require_room
from domain.events.records import EVENT_TYPES, Event, EventStatus
from domain.events.routing import TOO_DEEP, enqueue, open_lane, route
from domain.operations.definition import mutation
from domain.operations.inputs import Id, Ids, Input, JsonValue, Name, Refers, about
from domain.rentals.records import Property, Reservation

_CUSTOM_TYPE = re.compile(r"custom\.[\w.:-]{1,100}", re.ASCII)
_WITH_KEYS = Event.select().where(
    Event.idempotency_key.is_not(None), among(Event.idempotency_key, "keys")
)


def _known_type(name: str) -> str:
    if name not in EVENT_TYPES and not _CUSTOM_TYPE.fullmatch(name):
        raise ValueError(
            "must be a built-in event type, or custom.NAME in letters, digits and _.:-"
        )
    return name


EventType = Annotated[str, AfterValidator(_known_type)]


class EventInput(Input):
    """Something that happened."""

    type: EventType = about("A built-in type such as device.offline, or custom.NAME.")
    property_id: Id | None = about("Taken from the reservation when only that is given.", None)
    reservation_id: Id | None = about("The stay that it concerns.", None)
    entity_type: Name | None = about("The kind of thing that it is about.", None)
    entity_id: Name | None = about("That thing's id, in any system.", None)
    payload: JsonValue = about("Shown to the agent as it is.", None)
    idempotency_key: Name | None = about(
        "A repeat returns the first event. CONFLICT if its content differs.", None
    )


class PublishEventsInput(Input):
    events: list[EventInput] = about("In order.", max_length=limits.EVENTS_PER_PUBLISH)


async def _read_ahead(work: Work, inputs: list[PublishEventsInput]) -> None:
    events = [event for input in inputs for event in input.events]
    await work.db.preload(Stream, (each.type for each in events))
    await work.db.preload(Property, (each.property_id for each in events if each.property_id))
    await work.db.preload(
        Reservation, (each.reservation_id for each in events if each.reservation_id)
    )


@mutation("publish_events", shares_commits=True, prepare=_read_ahead)
async def publish_events(work: Work, input: PublishEventsInput) -> list[Event]:
    """Stores up to 1,000 events, all or none, before it answers."""
    await _read_ahead(work, [input])
    keys = {each.idempotency_key for each in input.events if each.idempotency_key}
    stored = await work.db.all(Event, _WITH_KEYS, keys=keys) if keys else []
    by_key = {event.idempotency_key: event for event in stored}
    if arriving := sum(each.idempotency_key not in by_key for each in input.events):
        await require_room(work, arriving)
    events = []
    for each in input.events:
        values = await _checked(work, each)
        if event := by_key.get(each.idempotency_key):
            _require_same(event, values, each.idempotency_key)
        else:
            event = await route(work, **values)
            if each.idempotency_key:
                by_key[each.idempotency_key] = event
        events.append(event)
    return events


class SandboxEventInput(Input):
    agent_id: Annotated[Id, Refers(Agent)] = about("The agent to try.")
    event: EventInput = about("It need not be of a type that the agent holds.")
    dry_run: bool = about("Nothing that the session does takes effect. Default false.", False)


@mutation("modify_agents")
async def send_sandbox_event(work: Work, input: SandboxEventInput) -> Event:
    """Runs one event now, in a session of its own, even if the agent is paused.

    Auto tools act for real, unless it is a dry run.
    """
    agent = await work.db.get(Agent, input.agent_id)
    await require_to_steer(work, agent)
    values = await _checked(work, input.event) | {"dry_run": input.dry_run}
    if key := input.event.idempotency_key:
        # No published key starts with a space, so a trial never stands in for the live event.
        stored_key = values["idempotency_key"] = f" {agent.id} {key}"
        if event := await work.db.first(Event, _WITH_KEYS, keys=[stored_key]):
            _require_same(event, values, key)
            return event
    return enqueue(work, agent, work.now, sandbox=True, **values)


class RetryEventsInput(Input):
    event_ids: Annotated[Ids, Refers(Event)] = about("Events that are SKIPPED.")


@mutation("modify_agents", locks="event_ids")
async def retry_events(work: Work, input: RetryEventsInput) -> list[Event]:
    """Gives skipped events three more attempts."""
    retried = []
    for event in await work.db.get_all(Event, dict.fromkeys(input.event_ids)):
        if event.status is not EventStatus.SKIPPED or not event.agent_id:
            raise Conflict(f"{event.id} is {event.status}, not SKIPPED.", "eventIds")
        agent = await work.db.get(Agent, event.agent_id)
        if agent.deleted_at or event.skip_reason == TOO_DEEP:
            raise Conflict(f"{event.id} cannot be tried again. {event.skip_reason}", "eventIds")
        await require_to_steer(work, agent)
        retried.append(
            work.db.update(
                event,
                status=EventStatus.PENDING,
                failed_attempts=0,
                skip_reason=None,
                queued_at=work.now,
                due_at=work.now,
                settled_at=None,
            )
        )
        open_lane(work, retried[-1])
    return retried


def _require_same(event: Event, values: dict[str, Any], key: str | None) -> None:
    if any(getattr(event, name) != value for name, value in values.items()):
        raise Conflict(f"The key {key!r} was used for a different event.", "idempotencyKey")


async def _checked(work: Work, event: EventInput) -> dict[str, Any]:
    values = vars(event).copy()
    if event.payload is None:
        values["payload"] = {}
    elif len(msgspec.json.encode(event.payload)) > limits.PAYLOAD_BYTES:
        raise LimitExceeded(f"A payload holds {limits.PAYLOAD_BYTES:,} bytes at most.", "payload")
    if event.property_id is not None and not await work.db.find(Property, event.property_id):
        raise NotFound("propertyId: there is no such property.", "propertyId")
    if event.reservation_id is not None:
        stay = await work.db.find(Reservation, event.reservation_id)
        if stay is None:
            raise NotFound("reservationId: there is no such reservation.", "reservationId")
        if event.property_id not in (None, stay.property_id):
            raise InvalidInput("propertyId is not the reservation's property.", "propertyId")
        values["property_id"] = stay.property_id
    return values
