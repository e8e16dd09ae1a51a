"""Finds what a lost message or a dead worker left behind, and keeps a live worker's leases."""

from collections.abc import Collection
from functools import partial

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.actions.expiry import expire_overdue
from domain.actions.records import Action
from domain.agents.records import Agent
from domain.db.grouping import by_organization
from domain.db.sql import constant
from domain.desk import Desk, Wake, Work
from domain.events.records import Lane
from domain.sessions.records import Session, SessionStatus

_AT_A_TIME = 500
_IS_RUNNING = Session.status == constant(SessionStatus.RUNNING)

_first_due = sa.select(sa.func.min(Lane.due_at)).where(
    Lane.agent_id == Agent.id, Lane.due_at.is_not(None), Lane.session_id.is_(None)
)
_WAITING_AGENTS = sa.select(
    Agent.organization_id,
    Agent.id,
    sa.case(
        (
            Agent.paused & Agent.deleted_at.is_(None),
            _first_due.where(Lane.sandbox).scalar_subquery(),
        ),
        else_=_first_due.scalar_subquery(),
    ),
)
_ABANDONED = (
    sa.select(Session.organization_id, Session.agent_id, Session.id)
    .where(_IS_RUNNING, Session.lease_expires_at <= sa.bindparam("now"))
    .limit(_AT_A_TIME)
)
_OVERDUE_ACTIONS = (
    sa.select(Action.organization_id, Action.id)
    .where(Action.expires_at <= sa.bindparam("now"))
    .order_by(Action.expires_at)
    .limit(_AT_A_TIME)
)
_RENEW = Session.update_where(Session.id == sa.bindparam("key"), Session.ended_at.is_(None)).values(
    lease_expires_at=sa.bindparam("until")
)


async def waiting_agents(desk: Desk) -> list[Wake]:
    """Longest waiting first."""
    wakes = [Wake(*row) for row in await desk.database.unscoped().rows(_WAITING_AGENTS) if row[2]]
    return sorted(wakes, key=lambda wake: wake.due_at)


async def abandoned_sessions(desk: Desk) -> list[tuple[str, str, str]]:
    """The organization, agent and id of each running session whose lease has run out."""
    rows = await desk.database.unscoped().rows(_ABANDONED, now=desk.clock.now())
    return [(row[0], row[1], row[2]) for row in rows]


async def expire_actions(desk: Desk) -> None:
    rows = await desk.database.unscoped().rows(_OVERDUE_ACTIONS, now=desk.clock.now())
    for organization_id, ids in by_organization(rows).items():
        await desk.transact(Actor.system(organization_id), partial(expire_overdue, action_ids=ids))


async def renew_leases(desk: Desk, sessions: Collection[Session]) -> None:
    async def renew(work: Work, ids: list[str]) -> None:
        for session_id in ids:
            work.db.queue(_RENEW, key=session_id, until=work.now + desk.policy.lease)

    for organization_id, ids in by_organization(
        (each.organization_id, each.id) for each in sessions
    ).items():
        await desk.transact(Actor.system(organization_id), partial(renew, ids=ids))
