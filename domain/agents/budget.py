"""Token limits. A call starts only if use, plus a hold for each call in flight, is below both."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa

from domain.access.records import organization_of
from domain.agents.records import Agent, AgentStatus
from domain.db import ORG, Col, Record, index, reference
from domain.db.sql import among, constant, total, upsert
from domain.desk import Work
from domain.sessions.records import Session, SessionStatus, Tokens


class DailyUsage(Record, table="usage", prefix="usage", viewed_with="view_agents"):
    """What one agent did with one model on one day of the organization's calendar."""

    agent_id: Col[str] = reference(Agent)
    day: Col[str]
    model: Col[str]
    uncached: Col[int]
    cache_read: Col[int]
    cache_write: Col[int]
    output: Col[int]
    sessions: Col[int]
    events: Col[int]
    actions: Col[int]

    indexes = (index("agent_id", "day"),)


_COUNTERS = ("uncached", "cache_read", "cache_write", "output", "sessions", "events", "actions")
_first_use = upsert(DailyUsage.table).values(
    {"organization_id": ORG}
    | {name: sa.bindparam(name) for name in ("id", "agent_id", "day", "model", *_COUNTERS)}
)
_ADD_USAGE = _first_use.on_conflict_do_update(
    index_elements=["organization_id", "id"],
    set_={name: DailyUsage.table.c[name] + _first_use.excluded[name] for name in _COUNTERS},
)

_TOKENS = DailyUsage.uncached + DailyUsage.cache_read + DailyUsage.cache_write + DailyUsage.output
_THIS_MONTH = DailyUsage.day.between(sa.bindparam("month_start"), sa.bindparam("today"))
_SPENT = (
    total(sa.case((DailyUsage.day == sa.bindparam("today"), _TOKENS))),
    total(_TOKENS),
)
_SPENT_BY_AGENT = (
    DailyUsage.select(DailyUsage.agent_id, *_SPENT)
    .where(among(DailyUsage.agent_id, "agents"), _THIS_MONTH)
    .group_by(DailyUsage.agent_id)
)
_spent = (
    DailyUsage.select(*_SPENT)
    .where(DailyUsage.agent_id == sa.bindparam("agent"), _THIS_MONTH)
    .subquery()
)
# Naming the agent alone keeps the planner to the index of running sessions.
_running = (
    sa.select(
        sa.func.count(),
        total(sa.case((Session.lease_expires_at > sa.bindparam("now"), Session.hold))),
    )
    .where(
        Session.agent_id == sa.bindparam("agent"), Session.status == constant(SessionStatus.RUNNING)
    )
    .subquery()
)
_STANDING = sa.select(_spent, _running).select_from(_spent.join(_running, sa.true()))


async def local_day(work: Work) -> date:
    return work.now.astimezone((await organization_of(work)).zone).date()


def _period(today: date) -> dict[str, Any]:
    return {"today": today.isoformat(), "month_start": today.replace(day=1).isoformat()}


async def statuses(work: Work, agents: list[Agent]) -> list[AgentStatus]:
    """A status is worked out, never stored, so midnight or a higher limit needs no reset."""
    period = _period(await local_day(work))
    rows = await work.db.rows(_SPENT_BY_AGENT, agents=[each.id for each in agents], **period)
    spent = {agent_id: (today, month) for agent_id, today, month in rows}
    return [_status(agent, *spent.get(agent.id, (0, 0))) for agent in agents]


def _status(agent: Agent, today: int, this_month: int) -> AgentStatus:
    if agent.paused:
        return AgentStatus.PAUSED
    has_tokens = _tokens_left(agent, today, this_month) > 0
    return AgentStatus.ACTIVE if has_tokens else AgentStatus.BUDGET_EXCEEDED


def _tokens_left(agent: Agent, today: int, this_month: int) -> int:
    return min(agent.daily_token_limit - today, agent.monthly_token_limit - this_month)


@dataclass
class Budget:
    """An agent's standing inside one transaction. Lock the agent first, and close this last."""

    agent: Agent
    today: date
    now: datetime
    left: int
    held: int
    running: int
    _added: dict[str, dict[str, int]] = field(
        default_factory=lambda: defaultdict(lambda: dict.fromkeys(_COUNTERS, 0))
    )

    @staticmethod
    async def open(work: Work, agent: Agent) -> "Budget":
        today = await local_day(work)
        [(day, month, running, held)] = await work.db.rows(
            _STANDING, agent=agent.id, now=work.now, **_period(today)
        )
        return Budget(agent, today, work.now, _tokens_left(agent, day, month), held, running)

    @property
    def is_spent(self) -> bool:
        return self.left <= 0

    @property
    def has_room(self) -> bool:
        return self.held < self.left

    def hold(self, tokens: int) -> int:
        self.held += tokens
        return tokens

    def release(self, session: Session) -> None:
        if session.status is SessionStatus.RUNNING and session.lease_expires_at > self.now:
            self.held -= session.hold

    def charge(self, model: str, tokens: Tokens) -> None:
        self.left -= tokens.total
        self.count(model, **{name: getattr(tokens, name) for name in tokens.__struct_fields__})

    def count(self, model: str, **amounts: int) -> None:
        added = self._added[model]
        for name, amount in amounts.items():
            added[name] += amount

    def close(self, work: Work) -> None:
        agent_id, day = self.agent.id, self.today.isoformat()
        for model, added in self._added.items():
            work.db.queue(
                _ADD_USAGE,
                id=f"{agent_id}/{day}/{model}",
                agent_id=agent_id,
                day=day,
                model=model,
                **added,
            )
