"""The computed fields of webhook sources, endpoints and deliveries."""

from domain.feed import Kind
from domain.webhooks.records import WebhookDelivery, WebhookEndpoint, WebhookSource
from resolvers.context import Context


def source_url(source: WebhookSource, context: Context) -> str:
    return f"{context.work.desk.policy.public_url}/webhooks/{source.id}"


def endpoint_kinds(endpoint: WebhookEndpoint, context: Context) -> list[Kind] | None:
    return endpoint.subscribed


async def delivery_body(delivery: WebhookDelivery, context: Context) -> str | None:
    endpoint = await context.get(WebhookEndpoint, delivery.endpoint_id)
    return delivery.body if endpoint.bodies_open_to(context.actor) else None
