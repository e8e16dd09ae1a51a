"""Counts across all organizations, for whoever operates the installation."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from domain.access.records import Organization
from domain.actions.records import Action, ApprovalStatus
from domain.agents.budget import DailyUsage
from domain.db import Record
from domain.db.sql import constant, total
from domain.desk import Desk
from domain.events.records import Event, EventStatus
from domain.sessions.records import Outage, Session, SessionStatus
from domain.webhooks.records import WebhookDelivery

Rows = Sequence[Sequence[Any]]

TOKEN_KINDS = ("uncached", "cache_read", "cache_write", "output")
_LATELY = timedelta(hours=1)
_COUNT = sa.func.count()


def _by_organization(kind: type[Record], *totals: Any, by: Sequence[Any] = ()) -> sa.Select[Any]:
    groups = (kind.table.c.organization_id, *by)
    return sa.select(*groups, *totals).group_by(*groups)


_ORGANIZATIONS = sa.select(Organization.id)
_WAITING = _by_organization(Event, _COUNT, sa.func.min(Event.queued_at)).where(
    Event.status == constant(EventStatus.PENDING), Event.queued_at <= sa.bindparam("now")
)
_PENDING = _by_organization(Action, _COUNT, sa.func.min(Action.created_at)).where(
    Action.approval_status == constant(ApprovalStatus.PENDING)
)
_RUNNING = _by_organization(Session, _COUNT).where(
    Session.status == constant(SessionStatus.RUNNING)
)
_FAILED = _by_organization(Session, _COUNT, by=[Session.failure]).where(
    Session.failure.is_not(None), Session.ended_at > sa.bindparam("since")
)
_USAGE = _by_organization(
    DailyUsage,
    *(total(DailyUsage.table.c[name]) for name in ("sessions", "actions", *TOKEN_KINDS)),
    by=[DailyUsage.model],
)
_DELIVERIES = _by_organization(WebhookDelivery, _COUNT, by=[WebhookDelivery.status])
_OUTAGES = _by_organization(Outage, _COUNT, by=[Outage.id])


class Census(NamedTuple):
    """Each row starts with an organization's id. Where there is nothing, there is no row."""

    organization_ids: list[str]
    waiting_events: Rows
    """How many are due, and since when the first has been."""
    pending_actions: Rows
    """How many, and when the first was proposed."""
    running_sessions: Rows
    failed_sessions: Rows
    """A kind of failure, and how many ended with it in the last hour."""
    usage: Rows
    """A model, its sessions, its tool calls, and its tokens of each kind."""
    deliveries: Rows
    outages: Rows


async def take_census(desk: Desk) -> Census:
    db, now = desk.database.unscoped(), desk.clock.now()
    return Census(
        await db.values(_ORGANIZATIONS),
        await db.rows(_WAITING, now=now),
        await db.rows(_PENDING),
        await db.rows(_RUNNING),
        await db.rows(_FAILED, since=now - _LATELY),
        await db.rows(_USAGE),
        await db.rows(_DELIVERIES),
        await db.rows(_OUTAGES),
    )
