"""Where webhooks come from, where they go, and each one that is sent."""

from datetime import datetime
from enum import auto

from domain import feed
from domain.access.actor import Actor
from domain.access.records import Member
from domain.db import Col, Record, column, index, reference, sealed, unscoped_index
from domain.rentals.records import Word


class WebhookSource(
    Record, table="webhook_sources", prefix="source", viewed_with="view_connectors"
):
    name: Col[str]
    secret: Col[str] = sealed()
    mapping: Col[str]
    working: Col[bool | None]
    last_success_at: Col[datetime | None]
    last_error: Col[str | None] = sealed()
    last_error_at: Col[datetime | None]
    created_at: Col[datetime]

    indexes = (unscoped_index("id"),)


class WebhookFormat(Word):
    """STANDARD is JSON for a program. SLACK is a chat message for an incoming webhook."""

    STANDARD = auto()
    SLACK = auto()


class WebhookEndpoint(
    Record, table="webhook_endpoints", prefix="hook", viewed_with="view_connectors"
):
    name: Col[str]
    url: Col[str] = sealed()
    host: Col[str]
    secret: Col[str] = sealed()
    format: Col[WebhookFormat]
    subscribed: Col[list[feed.Kind] | None]
    """None is every kind."""
    permissions: Col[list[str]]
    """What it takes to see everything that it has ever subscribed to."""
    owner_id: Col[str] = reference(Member)
    stopped: Col[bool] = column(default=False)
    """Its owner could not add it now, so its deliveries wait."""
    cursor_position: Col[int]
    cursor_entry: Col[int]
    leased_until: Col[datetime | None]
    outages: Col[int] = column(default=0)
    """Attempts in a row that found the receiver down."""
    resumes_at: Col[datetime | None]
    working: Col[bool | None]
    last_success_at: Col[datetime | None]
    last_error: Col[str | None]
    last_error_at: Col[datetime | None]
    created_at: Col[datetime]

    @property
    def carries_guest_messages(self) -> bool:
        is_named = feed.Kind.GUEST_MESSAGE_SENT in (self.subscribed or ())
        return is_named and self.format is WebhookFormat.STANDARD

    def bodies_open_to(self, reader: Actor) -> bool:
        return reader.permissions.issuperset(self.permissions)

    def sends_at(self, now: datetime) -> bool:
        return not self.stopped and (self.resumes_at is None or self.resumes_at <= now)


class DeliveryStatus(Word):
    """A FAILED delivery has been given up. It can still be sent again by hand."""

    PENDING = auto()
    DELIVERED = auto()
    FAILED = auto()


class WebhookDelivery(
    Record, table="webhook_deliveries", prefix="delivery", viewed_with="view_connectors"
):
    endpoint_id: Col[str] = reference(WebhookEndpoint)
    kind: Col[str]
    body: Col[str] = sealed()
    reservation_id: Col[str | None]
    """The stay that the body tells of, so that its guest can be forgotten."""
    status: Col[DeliveryStatus] = column(default=DeliveryStatus.PENDING)
    attempts: Col[int] = column(default=0)
    response_status: Col[int | None]
    error: Col[str | None]
    last_attempt_at: Col[datetime | None]
    due_at: Col[datetime | None]
    """Set while it is PENDING."""
    queued_at: Col[datetime]
    """When it was made, or last sent again by hand."""
    created_at: Col[datetime]

    indexes = (
        index("endpoint_id", "id"),
        index("endpoint_id", "id", "due_at", where="due_at IS NOT NULL"),
        index("reservation_id", where="reservation_id IS NOT NULL"),
    )
