"""Removes old sessions, events, deliveries and bookkeeping, a small batch to a transaction."""

from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.access.records import ApiKey, Organization
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.db import Record
from domain.db.sql import among
from domain.desk import Desk, Work
from domain.events.records import Event, EventStatus, Lane
from domain.feed import CURSOR_LIFETIME, Commit, FeedHead
from domain.operations.receipts import KeyedRequest, Receipt
from domain.sessions.records import Briefing, Session, SessionStatus, Turn, turn_ids
from domain.webhooks.records import WebhookDelivery

BATCH = 500

_DELIVERIES_KEPT_FOR = timedelta(days=14)
_IS_WAITING = among(Event.status, [EventStatus.PENDING, EventStatus.PROCESSING])

_ORGANIZATIONS = sa.select(Organization.id)
_WITH_OPEN_ACTIONS = Action.select(Action.session_id).where(
    among(Action.session_id, "ids"),
    (Action.approval_status == ApprovalStatus.PENDING)
    | (Action.execution_status == ExecutionStatus.RUNNING),
)
_BATCHES = Briefing.select(Briefing.id, Briefing.event_ids).where(among(Briefing.id, "ids"))
_WAITING = Event.select(Event.id).where(among(Event.id, "ids"), _IS_WAITING)
_OLDEST_COMMITS = (
    Commit.select(Commit.position, Commit.created_at).order_by(Commit.position).limit(BATCH)
)


async def remove_expired(desk: Desk) -> None:
    """Safe to interrupt, and to run in several processes at once."""
    for organization_id in await desk.database.unscoped().values(_ORGANIZATIONS):
        actor, now = Actor.system(organization_id), desk.clock.now()
        await _remove_sessions(desk, actor, now - desk.policy.session_retention)
        settled_before = now - desk.policy.event_retention
        await _remove(
            desk, actor, Event, (Event.settled_at < settled_before) & ~_IS_WAITING, settled_before
        )
        queued_before = now - _DELIVERIES_KEPT_FOR
        await _remove(
            desk, actor, WebhookDelivery, WebhookDelivery.queued_at < queued_before, queued_before
        )
        await _remove(desk, actor, Lane, Lane.due_at.is_(None) & Lane.session_id.is_(None))
        await _remove(desk, actor, ApiKey, ApiKey.is_sign_in & (ApiKey.expires_at <= now))
        await _remove(desk, actor, KeyedRequest, KeyedRequest.expires_at <= now)
        await _remove(desk, actor, Receipt, Receipt.expires_at <= now)
        while await desk.transact(actor, _trim_feed):
            pass


async def _batches(
    desk: Desk,
    actor: Actor,
    kind: type[Record],
    expired: sa.ColumnElement[bool],
    created_before: datetime | None,
) -> AsyncIterator[list[str]]:
    """The ids of expired rows.

    Ids sort by age, so the walk stops at the first page of young rows. That needs no index on
    the time, which every session and event would pay for.
    """
    is_old = kind.table.c.created_at < created_before if created_before else sa.true()
    page = (
        kind.select(kind.id, expired.label("expired"), is_old.label("is_old"))
        .where(kind.id > sa.bindparam("after"))
        .order_by(kind.id)
        .limit(BATCH)
    )
    after = ""
    while rows := await desk.read(actor).db.rows(page, after=after):
        if ids := [row[0] for row in rows if row[1]]:
            yield ids
        if len(rows) < BATCH or not any(row[2] for row in rows):
            return
        after = rows[-1][0]


async def _remove(
    desk: Desk,
    actor: Actor,
    kind: type[Record],
    expired: sa.ColumnElement[bool],
    created_before: datetime | None = None,
) -> None:
    # The condition is checked again, since a row may have come back into use.
    delete = kind.delete_where(among(kind.id, "ids"), expired)

    async def remove(ids: list[str], work: Work) -> None:
        work.db.queue(delete, ids=ids)

    async for ids in _batches(desk, actor, kind, expired, created_before):
        await desk.transact(actor, partial(remove, ids))


async def _remove_sessions(desk: Desk, actor: Actor, before: datetime) -> None:
    async for ids in _batches(desk, actor, Session, Session.ended_at < before, before):
        await desk.transact(actor, partial(_remove_finished, ids))


async def _remove_finished(ids: list[str], work: Work) -> None:
    sessions = await work.db.get_all(Session, ids)
    needed = {*await work.db.values(_WITH_OPEN_ACTIONS, ids=ids), *await _to_retry(work, sessions)}
    finished = {each.id: each for each in sessions if each.id not in needed}
    turns = [each for session in finished.values() for each in turn_ids(session)]
    for kind, doomed in ((Turn, turns), (Briefing, list(finished)), (Session, list(finished))):
        work.db.queue(kind.delete_where(among(kind.id, "ids")), ids=doomed)


async def _to_retry(work: Work, sessions: list[Session]) -> list[str]:
    """The failed ones whose events still wait."""
    failed = [each.id for each in sessions if each.status is SessionStatus.FAILED]
    batches = await work.db.rows(_BATCHES, ids=failed)
    events = {each for _, batch in batches for each in batch}
    waiting = set(await work.db.values(_WAITING, ids=events))
    return [session_id for session_id, batch in batches if not waiting.isdisjoint(batch)]


async def _trim_feed(work: Work) -> bool:
    """Removes an unbroken run from the start, and says whether there may be more."""
    commits = await work.db.rows(_OLDEST_COMMITS)
    old = list(takewhile(lambda commit: commit[1] < work.now - CURSOR_LIFETIME, commits))
    if old:
        first, last = old[0][0], old[-1][0]
        work.db.queue(Commit.delete_where(Commit.position.between(first, last)))
        work.db.queue(
            FeedHead.update_where(FeedHead.removed_through < last).values(removed_through=last)
        )
    return len(old) == BATCH
