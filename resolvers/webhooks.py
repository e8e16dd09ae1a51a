"""The computed fields of webhook sources and deliveries."""

from domain.webhooks.records import WebhookDelivery, WebhookEndpoint, WebhookSource
from resolvers.context import Context


def source_url(source: WebhookSource, context: Context) -> str:
    return f"{context.work.desk.policy.public_url}/webhooks/{source.id}"


async def delivery_body(delivery: WebhookDelivery, context: Context) -> str | None:
    endpoint = await context.get(WebhookEndpoint, delivery.endpoint_id)
    return delivery.body if context.actor.permissions.issuperset(endpoint.permissions) else None
