"""A signed request comes in, and becomes events."""

import hashlib
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from domain.access.actor import Actor
from domain.connectors.contact import note_contact
from domain.db.ids import prefix_of
from domain.db.sql import among
from domain.desk import Desk, Work
from domain.errors import DomainError, NotFound, OutsideFailure, Unavailable
from domain.events.publishing import EventInput, PublishEventsInput, publish_events
from domain.events.records import Event
from domain.webhooks.mapping import events_in, require_small
from domain.webhooks.records import WebhookSource
from domain.webhooks.signing import verify

_SOURCE: sa.Select[Any] = sa.select(WebhookSource.table).where(
    WebhookSource.id == sa.bindparam("id")
)
_SEEN = Event.select(Event.idempotency_key).where(
    Event.idempotency_key.is_not(None), among(Event.idempotency_key, "keys")
)


class Receipt(NamedTuple):
    accepted: int
    repeats: int


async def find_source(desk: Desk, source_id: str) -> WebhookSource:
    source = None
    if prefix_of(source_id) == WebhookSource.prefix:
        source = await desk.database.unscoped().first(WebhookSource, _SOURCE, id=source_id)
    if source is None:
        raise NotFound("There is no such webhook source.")
    return source


async def receive(
    desk: Desk, source: WebhookSource, headers: Mapping[str, str], body: bytes
) -> Receipt:
    """Stores all of the request's events, or none."""
    actor = Actor.system(source.organization_id)
    try:
        require_small(body)
        verify(source.secret, headers, body)
        events = await events_in(desk.read(actor), source.mapping, body)
        keyed = {
            _key(source, each.idempotency_key or [headers["webhook-id"], number]): each
            for number, each in enumerate(events)
        }
        accepted = await desk.transact(actor, partial(_publish, source.id, keyed))
    except Unavailable:
        raise
    except DomainError as error:
        await _note_refusal(desk, source, error)
        raise
    return Receipt(accepted, len(events) - accepted)


async def _note_refusal(desk: Desk, source: WebhookSource, error: DomainError) -> None:
    """Anyone can send a bad request, so the same refusal is recorded once in ten seconds."""

    async def note(work: Work) -> None:
        note_contact(work, source, OutsideFailure(error.message))

    noted_at = source.last_error_at if source.last_error == error.message else None
    if not noted_at or (desk.clock.now() - noted_at).total_seconds() >= 10:
        await desk.transact(Actor.system(source.organization_id), note)


def _key(source: WebhookSource, identity: object) -> str:
    return f"{source.id}/{hashlib.sha256(msgspec.json.encode(identity)).hexdigest()[:32]}"


async def _publish(source_id: str, keyed: dict[str, EventInput], work: Work) -> int:
    source = await work.db.get(WebhookSource, source_id, lock=True)
    seen = set(await work.db.values(_SEEN, keys=keyed))
    fresh = [
        event.model_copy(update={"idempotency_key": key})
        for key, event in keyed.items()
        if key not in seen
    ]
    await publish_events(work, PublishEventsInput(events=fresh))
    note_contact(work, source)
    return len(fresh)
