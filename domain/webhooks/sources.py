"""The addresses at which other systems post their webhooks."""

from typing import Annotated

from domain import audit
from domain.desk import Work
from domain.operations.definition import mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import (
    Id,
    Input,
    JsonValue,
    Name,
    Output,
    Refers,
    Update,
    about,
    kept,
)
from domain.operations.listing import listing
from domain.webhooks.mapping import Mapping, events_in, require_small
from domain.webhooks.records import WebhookSource
from domain.webhooks.signing import SigningSecret, new_secret

_MAPPING = "A JMESPath expression that gives an event, a list of events, or null."
_SourceId = Annotated[Id, Refers(WebhookSource)]


class CreateWebhookSourceInput(Input):
    name: Name = about("The system that sends.")
    mapping: Mapping = about(_MAPPING)
    secret: SigningSecret | None = about("The sender's own. By default one is made.", None)


class NewWebhookSource(Output):
    """A source with its secret."""

    source: WebhookSource = about("The source.")
    secret: str = about("What the sender signs with. Shown this once.")


@mutation("modify_connectors")
async def create_webhook_source(work: Work, input: CreateWebhookSourceInput) -> NewWebhookSource:
    """Opens an address that turns signed JSON into events. It also needs publish_events."""
    work.actor.require_to_grant(["publish_events"])
    shown = input.given("secret")
    secret = input.secret or new_secret()
    source = work.db.insert(WebhookSource, secret=secret, created_at=work.now, **shown)
    audit.note(work, "webhook_source.created", source, {}, shown)
    return NewWebhookSource(source=source, secret=secret)


class UpdateWebhookSourceInput(Update):
    source_id: _SourceId = about("The source.")
    name: Name = kept("The system that sends.")
    mapping: Mapping = kept(_MAPPING)
    secret: SigningSecret = kept("A new secret. The old one stops working at once.")


@mutation("modify_connectors", locks="source_id")
async def update_webhook_source(work: Work, input: UpdateWebhookSourceInput) -> WebhookSource:
    """Changes a source. It also needs publish_events."""
    work.actor.require_to_grant(["publish_events"])
    source = await work.db.get(WebhookSource, input.source_id)
    audit.note_changes(work, "webhook_source.changed", source, input.given("source_id", "secret"))
    if input.secret:
        audit.note(work, "webhook_source.changed", source, {}, {"secret": "(changed)"})
    return work.db.update(source, **input.given("source_id"))


class DeleteWebhookSourceInput(Input):
    source_id: _SourceId = about("The source.")


@mutation("modify_connectors", locks="source_id")
async def delete_webhook_source(work: Work, input: DeleteWebhookSourceInput) -> WebhookSource:
    """Closes a source's address. The events that came through it stay."""
    source = await work.db.get(WebhookSource, input.source_id)
    work.db.delete(source)
    audit.note(work, "webhook_source.deleted", source, {"name": source.name}, {})
    return source


class TryWebhookMappingInput(Input):
    mapping: Mapping = about(_MAPPING)
    body: str = about("A sample of what the sender posts, as JSON text.")


class MappedEvent(Output):
    """An event that a mapping would make."""

    type: str = about("Its type.")
    property_id: Id | None = about("The property that it names.")
    reservation_id: Id | None = about("The stay that it names.")
    entity_type: str | None = about("The kind of thing that it is about.")
    entity_id: str | None = about("That thing's id.")
    payload: JsonValue | None = about("What the agent would be shown.")
    idempotency_key: str | None = about("What tells a repeat. If null, the `webhook-id` does.")


@query("modify_connectors")
async def try_webhook_mapping(work: Work, input: TryWebhookMappingInput) -> list[MappedEvent]:
    """The events that a mapping makes of a sample. It stores nothing, and needs publish_events."""
    work.actor.require("publish_events")
    body = input.body.encode()
    require_small(body)
    events = await events_in(work, input.mapping, body)
    return [MappedEvent(**dict(event)) for event in events]


class WebhookSourceFilter(Input):
    working: bool | None = about("Only those that last succeeded, or only those that failed.", None)


@listing(WebhookSource)
def webhook_sources(work: Work, filter: WebhookSourceFilter) -> Conditions:
    """The addresses at which other systems post their webhooks."""
    yield from matching((WebhookSource.working, filter.working))
