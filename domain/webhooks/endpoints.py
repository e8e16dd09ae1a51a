"""The addresses that webhooks are sent to, and their delivery logs."""

from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import AfterValidator, Field

from domain import audit, feed, limits
from domain.access.records import lock_organization
from domain.desk import Work
from domain.errors import Conflict, LimitExceeded
from domain.operations.definition import Outside, mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import (
    Id,
    Ids,
    Input,
    Name,
    NoInput,
    Output,
    Refers,
    Update,
    about,
    kept,
)
from domain.operations.listing import listing
from domain.web import Address, after_checking, host_of
from domain.webhooks.delivering import queue
from domain.webhooks.owners import objection_to, stop_or_resume
from domain.webhooks.payloads import TOPICS, Payload, permissions_for
from domain.webhooks.records import DeliveryStatus, WebhookDelivery, WebhookEndpoint, WebhookFormat
from domain.webhooks.signing import new_secret

_FOR_CHAT = [feed.Kind.ACTION_PROPOSED, feed.Kind.TEAM_NOTIFIED]
_AUDITED = ("name", "host", "format", "subscribed", "owner_id")
_COUNT = WebhookEndpoint.select(sa.func.count())
_EMPTY_LOG = WebhookDelivery.delete_where(WebhookDelivery.endpoint_id == sa.bindparam("endpoint"))


def _known_kinds(names: list[str]) -> list[feed.Kind]:
    if not TOPICS.keys() >= set(names):
        raise ValueError(f"must be among {', '.join(TOPICS)}")
    return [kind for kind in TOPICS if kind in names]


_Kinds = Annotated[
    list[str], Field(min_length=1, max_length=limits.LIST_ITEMS), AfterValidator(_known_kinds)
]
_EndpointId = Annotated[Id, Refers(WebhookEndpoint)]


class WebhookKind(Output):
    """Something that an endpoint can subscribe to."""

    name: str = about("As in `kinds`, and as the `type` of a payload.")
    description: str = about("What it tells of.")


@query("view_connectors")
async def webhook_kinds(work: Work, input: NoInput) -> list[WebhookKind]:
    """Every kind of webhook."""
    return [WebhookKind(name=kind, description=topic.headline) for kind, topic in TOPICS.items()]


class CreateWebhookEndpointInput(Input):
    name: Name = about("What it is for.")
    url: Address = about("Where to post. It is stored encrypted, and only its host is shown.")
    format: WebhookFormat = about("STANDARD by default.", WebhookFormat.STANDARD)
    kinds: _Kinds | None = about(
        "By default every kind or, for SLACK, action.proposed and team.notified. The text of a "
        "guest message is sent only if guest_message.sent is named here, which needs view_codes.",
        None,
    )


class NewWebhookEndpoint(Output):
    """An endpoint with its secret."""

    endpoint: WebhookEndpoint = about("The endpoint.")
    secret: str = about("Verifies its signatures. Shown this once.")


@mutation("modify_connectors")
async def create_webhook_endpoint(
    work: Work, input: CreateWebhookEndpointInput
) -> NewWebhookEndpoint | Outside[NewWebhookEndpoint]:
    """Sends an address what happens from now on, while the caller is allowed to read all of it."""

    async def create(work: Work) -> NewWebhookEndpoint:
        await lock_organization(work)
        if await work.db.value(_COUNT) >= limits.WEBHOOK_ENDPOINTS:
            raise LimitExceeded(f"There may be {limits.WEBHOOK_ENDPOINTS} endpoints at most.")
        cursor = await feed.head(work.db)
        draft = WebhookEndpoint.new(
            organization_id=work.actor.organization_id,
            name=input.name,
            url=input.url,
            host=host_of(input.url),
            secret=new_secret(),
            format=input.format,
            subscribed=input.kinds or (_FOR_CHAT if input.format is WebhookFormat.SLACK else None),
            permissions=[],
            owner_id=work.actor.member_id,
            cursor_position=cursor.position,
            cursor_entry=cursor.entry,
            created_at=work.now,
        )
        endpoint = work.db.add(draft.but(permissions=_granted(work, draft)))
        audit.note(work, "webhook_endpoint.created", endpoint, {}, _audited(endpoint))
        return NewWebhookEndpoint(endpoint=endpoint, secret=endpoint.secret)

    return after_checking(work, input.url, create)


class UpdateWebhookEndpointInput(Update):
    endpoint_id: _EndpointId = about("The endpoint.")
    name: Name = kept("What it is for.")
    url: Address = kept("Where to post, from the next attempt on. The caller becomes its owner.")
    kinds: _Kinds | None = kept("What to send. Null is every kind.")


@mutation("modify_connectors")
async def update_webhook_endpoint(
    work: Work, input: UpdateWebhookEndpointInput
) -> WebhookEndpoint | Outside[WebhookEndpoint]:
    """Changes an endpoint. Deliveries that are waiting go to its new address."""

    async def update(work: Work) -> WebhookEndpoint:
        before = await work.db.get(WebhookEndpoint, input.endpoint_id, lock=True)
        changes = input.given("endpoint_id")
        if "kinds" in changes:
            changes["subscribed"] = changes.pop("kinds")
        if input.url:
            owner_id = work.actor.member_id
            changes |= {"host": host_of(input.url), "owner_id": owner_id, "resumes_at": None}
        changes["permissions"] = _granted(work, before.but(**changes))
        after = work.db.update(before, **changes)
        if after.permissions != before.permissions and (why := await objection_to(work, after)):
            raise Conflict(f"kinds: {why}. Give its address too, to take it over.", "kinds")
        new = _audited(after) | ({"url": "(changed)"} if after.url != before.url else {})
        audit.note(work, "webhook_endpoint.changed", after, _audited(before), new)
        return await stop_or_resume(work, after)

    return after_checking(work, input.url, update) if input.url else await update(work)


class WebhookEndpointInput(Input):
    """Names an endpoint."""

    endpoint_id: _EndpointId = about("The endpoint.")


@mutation("modify_connectors", locks="endpoint_id")
async def delete_webhook_endpoint(work: Work, input: WebhookEndpointInput) -> WebhookEndpoint:
    """Removes an endpoint and its log. Deliveries that are waiting are never sent."""
    endpoint = await work.db.get(WebhookEndpoint, input.endpoint_id)
    work.db.queue(_EMPTY_LOG, endpoint=endpoint.id)
    work.db.delete(endpoint)
    audit.note(work, "webhook_endpoint.deleted", endpoint, _audited(endpoint), {})
    return endpoint


@mutation("modify_connectors", locks="endpoint_id")
async def test_webhook_endpoint(work: Work, input: WebhookEndpointInput) -> WebhookDelivery:
    """Queues a `webhook.test` delivery, and ends the endpoint's back-off."""
    endpoint = await work.db.get(WebhookEndpoint, input.endpoint_id)
    work.db.update(endpoint, resumes_at=None)
    return queue(work, endpoint, Payload("webhook.test", "A test from Nightdesk", work.now, {}))


class RedeliverWebhookInput(Input):
    delivery_id: Annotated[Id, Refers(WebhookDelivery)] = about("A delivery in any state.")


@mutation("modify_connectors")
async def redeliver_webhook(work: Work, input: RedeliverWebhookInput) -> WebhookDelivery:
    """Sends a delivery again now, with the same body and `webhook-id`."""
    delivery = await work.db.get(WebhookDelivery, input.delivery_id)
    endpoint = await work.db.get(WebhookEndpoint, delivery.endpoint_id, lock=True)
    work.actor.require_to_grant(endpoint.permissions)
    work.db.update(endpoint, resumes_at=None)
    return work.db.update(
        delivery, status=DeliveryStatus.PENDING, due_at=work.now, queued_at=work.now
    )


class WebhookEndpointFilter(Input):
    working: bool | None = about("Only those that last succeeded, or only those that failed.", None)


@listing(WebhookEndpoint)
def webhook_endpoints(work: Work, filter: WebhookEndpointFilter) -> Conditions:
    """The addresses that webhooks are sent to."""
    yield from matching((WebhookEndpoint.working, filter.working))


class WebhookDeliveryFilter(Input):
    endpoint_ids: Ids | None = about("To these endpoints.", None)
    statuses: list[DeliveryStatus] | None = about("In these states.", None)
    kinds: list[Name] | None = about("Of these kinds.", None)


@listing(WebhookDelivery)
def webhook_deliveries(work: Work, filter: WebhookDeliveryFilter) -> Conditions:
    """The webhooks of the last 14 days, sent or waiting."""
    yield from matching(
        (WebhookDelivery.endpoint_id, filter.endpoint_ids),
        (WebhookDelivery.status, filter.statuses),
        (WebhookDelivery.kind, filter.kinds),
    )


def _granted(work: Work, endpoint: WebhookEndpoint) -> list[str]:
    needed = permissions_for(endpoint.subscribed, endpoint.carries_guest_messages)
    needed.update(endpoint.permissions)
    work.actor.require_to_grant(needed)
    return sorted(needed)


def _audited(endpoint: WebhookEndpoint) -> dict[str, Any]:
    return {name: getattr(endpoint, name) for name in _AUDITED}
