"""Turns feed entries into deliveries, and sends them: one at a time for each endpoint.

While a receiver is down, its whole endpoint backs off, so the order is kept. A delivery that a
receiver rejects backs off alone, so it holds up no other.
"""

from datetime import timedelta
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from domain import feed
from domain.access.actor import Actor
from domain.connectors.contact import note_contact
from domain.db.types import Instant
from domain.desk import Desk, Work
from domain.errors import CursorExpired, OutcomeUnknown, OutsideFailure
from domain.side_by_side import run_side_by_side
from domain.web import Web
from domain.webhooks.formats import body_of
from domain.webhooks.owners import stop_or_resume
from domain.webhooks.payloads import TOPICS, Payload, payloads_of
from domain.webhooks.records import DeliveryStatus, WebhookDelivery, WebhookEndpoint
from domain.webhooks.signing import signed_headers

_GIVE_UP_AFTER = timedelta(days=3)
_TIMEOUT = timedelta(seconds=15)
_LEASE = _TIMEOUT * 2
_FIRST_WAIT = timedelta(seconds=5)
_LONGEST_WAIT_IF_DOWN = timedelta(minutes=5)
_LONGEST_WAIT_IF_REJECTED = timedelta(hours=1)
_MEANS_DOWN = (None, 408, 429, 502, 503, 504)
_ENDPOINTS_AT_ONCE = 500

_NOW = sa.bindparam("now", type_=Instant())
_WITH_WORK = (
    sa.select(WebhookEndpoint.organization_id, WebhookEndpoint.id)
    .join(feed.FeedHead.table, feed.FeedHead.organization_id == WebhookEndpoint.organization_id)
    .where(
        WebhookEndpoint.leased_until.is_(None) | (WebhookEndpoint.leased_until <= _NOW),
        sa.or_(
            feed.FeedHead.position >= WebhookEndpoint.cursor_position,
            ~WebhookEndpoint.stopped
            & (WebhookEndpoint.resumes_at.is_(None) | (WebhookEndpoint.resumes_at <= _NOW))
            & sa.exists().where(
                WebhookDelivery.endpoint_id == WebhookEndpoint.id,
                WebhookDelivery.organization_id == WebhookEndpoint.organization_id,
                WebhookDelivery.due_at <= _NOW,
            ),
        ),
    )
)
_NEXT = (
    WebhookDelivery.select()
    .where(WebhookDelivery.endpoint_id == sa.bindparam("endpoint"), WebhookDelivery.due_at <= _NOW)
    .order_by(WebhookDelivery.id)
    .limit(1)
)


class _Attempt(NamedTuple):
    delivery_id: str
    status: int | None
    error: str | None


class _Turn(NamedTuple):
    endpoint: WebhookEndpoint
    delivery: WebhookDelivery | None


async def deliver_webhooks(desk: Desk) -> None:
    await run_side_by_side(desk, _WITH_WORK, _serve, _ENDPOINTS_AT_ONCE)


def queue(work: Work, endpoint: WebhookEndpoint, payload: Payload) -> WebhookDelivery:
    return work.db.insert(
        WebhookDelivery,
        endpoint_id=endpoint.id,
        kind=payload.type,
        body=body_of(payload, endpoint.format),
        reservation_id=payload.data.get("reservationId"),
        **dict.fromkeys(("due_at", "queued_at", "created_at"), work.now),
    )


async def _serve(desk: Desk, actor: Actor, endpoint_id: str) -> None:
    attempt = None
    while turn := await desk.transact(actor, partial(_take_turn, endpoint_id, attempt)):
        attempt = await _send(desk, turn.endpoint, turn.delivery) if turn.delivery else None


async def _take_turn(endpoint_id: str, attempt: _Attempt | None, work: Work) -> _Turn | None:
    """Records the last attempt, reads the feed on, and leases the endpoint for the next one."""
    endpoint = await work.db.find(WebhookEndpoint, endpoint_id, lock=True)
    if endpoint is None:
        return None
    if attempt:
        endpoint = await _record(work, endpoint, attempt)
    elif endpoint.leased_until and endpoint.leased_until > work.now:
        return None
    # A change to a member or a role is on the feed, so it gives every endpoint a turn.
    collected = await _collect(work, endpoint)
    endpoint = await stop_or_resume(work, endpoint)
    delivery = None
    if endpoint.sends_at(work.now):
        delivery = await work.db.first(WebhookDelivery, _NEXT, endpoint=endpoint.id, now=work.now)
    endpoint = work.db.update(endpoint, leased_until=work.now + _LEASE if delivery else None)
    return _Turn(endpoint, delivery) if delivery or collected else None


async def _collect(work: Work, endpoint: WebhookEndpoint) -> bool:
    """Queues the next page of the feed, and says whether the cursor moved."""
    try:
        page = await feed.read(
            work.db, feed.Cursor(endpoint.cursor_position, endpoint.cursor_entry)
        )
    except CursorExpired:
        head = await work.db.get(feed.FeedHead, endpoint.organization_id)
        lost = "No worker ran for longer than the feed is kept, so some entries were never sent."
        note_contact(work, endpoint, OutsideFailure(lost))
        cursor = feed.Cursor.after_commit(head.removed_through)
    else:
        if not page:
            return False
        wanted = [entry for _, entry in page if entry.kind in (endpoint.subscribed or TOPICS)]
        for payload in await payloads_of(work, wanted, endpoint.carries_guest_messages):
            queue(work, endpoint, payload)
        cursor = page[-1][0]
    work.db.update(endpoint, cursor_position=cursor.position, cursor_entry=cursor.entry)
    return True


async def _send(desk: Desk, endpoint: WebhookEndpoint, delivery: WebhookDelivery) -> _Attempt:
    try:
        reply = await desk.service(Web).fetch(
            endpoint.url,
            method="POST",
            headers=signed_headers(endpoint.secret, delivery.id, delivery.body),
            body=delivery.body.encode(),
            timeout=_TIMEOUT.total_seconds(),
            max_bytes=1_000_000,
        )
    except (OutsideFailure, OutcomeUnknown) as failure:
        return _Attempt(delivery.id, None, failure.message)
    error = None if 200 <= reply.status < 300 else f"{endpoint.host} answered {reply.status}."
    return _Attempt(delivery.id, reply.status, error)


async def _record(work: Work, endpoint: WebhookEndpoint, attempt: _Attempt) -> WebhookEndpoint:
    is_down = attempt.status in _MEANS_DOWN
    if delivery := await work.db.find(WebhookDelivery, attempt.delivery_id):
        status, due_at = DeliveryStatus.DELIVERED, None
        if attempt.error and work.now - delivery.queued_at >= _GIVE_UP_AFTER:
            status = DeliveryStatus.FAILED
        elif attempt.error:
            wait = timedelta() if is_down else _wait(delivery.attempts, _LONGEST_WAIT_IF_REJECTED)
            status, due_at = DeliveryStatus.PENDING, work.now + wait
        work.db.update(
            delivery,
            status=status,
            due_at=due_at,
            attempts=delivery.attempts + 1,
            response_status=attempt.status,
            error=attempt.error,
            last_attempt_at=work.now,
        )
    note_contact(work, endpoint, attempt.error and OutsideFailure(attempt.error))
    if not is_down:
        return work.db.update(endpoint, outages=0, resumes_at=None)
    resumes_at = work.now + _wait(endpoint.outages, _LONGEST_WAIT_IF_DOWN)
    return work.db.update(endpoint, outages=endpoint.outages + 1, resumes_at=resumes_at)


def _wait(earlier_failures: int, longest: timedelta) -> timedelta:
    return min(_FIRST_WAIT * (1 << min(earlier_failures, 20)), longest)
