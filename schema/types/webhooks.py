from datetime import datetime

from domain.access.records import Member
from domain.webhooks.endpoints import webhook_deliveries
from domain.webhooks.records import (
    DeliveryStatus,
    WebhookDelivery,
    WebhookEndpoint,
    WebhookFormat,
    WebhookSource,
)
from resolvers import webhooks
from schema.declare import connection, field, reference, shows


@shows(WebhookSource)
class WebhookSourceType:
    """An address at which another system posts its webhooks."""

    name: str = field("The system that sends.")
    url: str = field("Where it posts.", webhooks.source_url)
    mapping: str = field("The JMESPath expression that turns its JSON into events.")
    working: bool | None = field("Whether the last request was accepted. Null before the first.")
    last_success_at: datetime | None = field("When a request was last accepted.")
    last_error: str | None = field("Why a request was last refused.")
    last_error_at: datetime | None = field("When that was.")
    created_at: datetime = field("When it was created.")


@shows(WebhookEndpoint)
class WebhookEndpointType:
    """An address that webhooks are sent to."""

    name: str = field("What it is for.")
    host: str = field("The host of its address. The rest may be a secret, and is never shown.")
    format: WebhookFormat = field("How its bodies are written.")
    kinds: list[str] | None = field("What it is sent. Null is every kind.", webhooks.endpoint_kinds)
    owner: Member = reference("Who last gave its address.")
    stopped: bool = field("Whether it sends nothing, because its owner could not add it now.")
    resumes_at: datetime | None = field("While its receiver is down, when it is tried next.")
    working: bool | None = field(
        "Whether the last attempt succeeded. Null if it is new or just resumed."
    )
    last_success_at: datetime | None = field("When a delivery was last accepted.")
    last_error: str | None = field("Why an attempt last failed.")
    last_error_at: datetime | None = field("When that was.")
    deliveries: object = connection(
        "Its log.", webhook_deliveries, lambda endpoint: WebhookDelivery.endpoint_id == endpoint.id
    )
    created_at: datetime = field("When it was created.")


@shows(WebhookDelivery)
class WebhookDeliveryType:
    """One webhook to one endpoint. Its id is the `webhook-id` header."""

    endpoint: WebhookEndpoint = reference("Where it goes.")
    kind: str = field("What it tells of, such as action.proposed.")
    body: str | None = field(
        "As it is sent. Null for a reader who could not have made this endpoint's subscriptions.",
        webhooks.delivery_body,
    )
    status: DeliveryStatus = field("Whether the receiver has accepted it.")
    attempts: int = field("How often it has been sent.")
    response_status: int | None = field("The HTTP status of the last attempt, if one came.")
    error: str | None = field("Why the last attempt failed.")
    last_attempt_at: datetime | None = field("When it was last sent.")
    due_at: datetime | None = field("It is not sent again before this.")
    created_at: datetime = field("When it was queued.")
