"""Why is nothing happening? Everything that can keep an agent from its events."""

from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa

from domain.agents.budget import statuses
from domain.agents.records import Agent, AgentStatus, AgentVersion, Stream
from domain.db.sql import constant
from domain.desk import Work
from domain.events.records import Event, EventStatus
from domain.operations.inputs import Output, about
from domain.sessions.heartbeats import live_workers
from domain.sessions.records import Outage


class HealthProblemKind(StrEnum):
    """What keeps an agent from working."""

    PAUSED = "PAUSED"
    OVER_BUDGET = "OVER_BUDGET"
    NO_STREAMS = "NO_STREAMS"
    NO_API_KEY = "NO_API_KEY"
    PROVIDER_BACKING_OFF = "PROVIDER_BACKING_OFF"
    NO_WORKER = "NO_WORKER"


class HealthProblem(Output):
    """One thing that keeps an agent from working."""

    kind: HealthProblemKind = about("Which.")
    message: str = about("What is wrong, and what to do about it.")


class AgentHealth(Output):
    """Whether an agent can work, and how much waits for it."""

    ok: bool = about("True if there is no problem.")
    problems: list[HealthProblem] = about("Every problem, not only the first.")
    waiting_events: int = about("Its pending events that are due.")
    oldest_waiting_seconds: float | None = about("How long the first of them has been due.")


_ADVICE = {
    HealthProblemKind.PAUSED: "The agent is paused. Set it to active, and its events will flow.",
    HealthProblemKind.OVER_BUDGET: (
        "The agent has used its daily or monthly tokens. Raise the limit, or wait for it to reset."
    ),
    HealthProblemKind.NO_STREAMS: "No events are routed to the agent. Assign it an event type.",
    HealthProblemKind.NO_API_KEY: (
        "No worker has a key for the model. Set ANTHROPIC_API_KEY and restart the workers."
    ),
    HealthProblemKind.PROVIDER_BACKING_OFF: (
        "The model is not answering ({reason}). Nightdesk keeps trying and loses no event. If this "
        "lasts, check the API key, the account's spend limit and the provider's status."
    ),
    HealthProblemKind.NO_WORKER: "No worker is running. Start one with `nightdesk worker`.",
}

_WAITING = (
    Event.select(Event.agent_id, sa.func.count(), sa.func.min(Event.queued_at))
    .where(
        Event.status == constant(EventStatus.PENDING),
        Event.queued_at <= sa.bindparam("now"),
    )
    .group_by(Event.agent_id)
)
_HOLDERS = Stream.select(Stream.agent_id)


async def health_of(work: Work, agents: list[Agent]) -> list[AgentHealth]:
    db = work.db
    workers = await live_workers(work.desk)
    holders = set(await db.values(_HOLDERS))
    outages = {each.id: each for each in await db.all(Outage, Outage.select())}
    waiting: dict[str, tuple[int, datetime | None]] = {
        agent_id: (count, since) for agent_id, count, since in await db.rows(_WAITING, now=work.now)
    }
    versions = await db.get_all(AgentVersion, [each.version_id for each in agents])
    # A pause hides the budget in an agent's status, and both are worth knowing.
    if_unpaused = await statuses(work, [each.but(paused=False) for each in agents])
    reports = []
    for agent, version, status in zip(agents, versions, if_unpaused, strict=True):
        outage = outages.get(version.model or work.desk.policy.default_model)
        found = {
            HealthProblemKind.PAUSED: agent.paused,
            HealthProblemKind.OVER_BUDGET: status is AgentStatus.BUDGET_EXCEEDED,
            HealthProblemKind.NO_STREAMS: agent.id not in holders,
            HealthProblemKind.NO_API_KEY: workers and not any(each.has_model for each in workers),
            HealthProblemKind.PROVIDER_BACKING_OFF: outage,
            HealthProblemKind.NO_WORKER: not workers,
        }
        reason = outage and outage.reason.rstrip(".")
        problems = [
            HealthProblem(kind=kind, message=_ADVICE[kind].format(reason=reason))
            for kind, applies in found.items()
            if applies
        ]
        count, since = waiting.get(agent.id, (0, None))
        reports.append(
            AgentHealth(
                ok=not problems,
                problems=problems,
                waiting_events=count,
                oldest_waiting_seconds=(work.now - since).total_seconds() if since else None,
            )
        )
    return reports
