"""The fields of stale proposals, agent versions, replays and erasures."""

from collections.abc import Awaitable
from datetime import datetime

from domain.actions.masking import masked
from domain.actions.previews import changes_since
from domain.actions.records import Action
from domain.agents.records import AgentVersion
from domain.autonomy.comparison import ReplayOutcome, outcomes_of
from domain.autonomy.records import Replay
from domain.forgetting.records import Erasure
from domain.rentals.records import Reservation
from resolvers.agents import AgentTool
from resolvers.context import Context


async def stale(action: Action, context: Context) -> bool:
    return bool(await context.load(changes_since, action))


async def stale_reasons(action: Action, context: Context) -> list[str]:
    reasons: list[str] = masked(
        await context.load(changes_since, action), action.secrets, context.actor
    )
    return reasons


def enabled_tools(version: AgentVersion, context: Context) -> list[AgentTool]:
    tools = sorted(version.tools.items())
    return [AgentTool(name, each.mode, each.deadline_minutes) for name, each in tools]


def outcome(replay: Replay, context: Context) -> Awaitable[ReplayOutcome]:
    return context.load(outcomes_of, replay)


async def erasure_completed_at(stay: Reservation, context: Context) -> datetime | None:
    return (await context.get(Erasure, stay.id)).completed_at if stay.forgotten_at else None
