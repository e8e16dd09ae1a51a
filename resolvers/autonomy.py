"""The fields of agent versions and replays."""

from collections.abc import Awaitable

from domain.agents.records import AgentVersion
from domain.autonomy.comparison import ReplayOutcome, outcomes_of
from domain.autonomy.records import Replay
from resolvers.agents import AgentTool
from resolvers.context import Context


def enabled_tools(version: AgentVersion, context: Context) -> list[AgentTool]:
    tools = sorted(version.tools.items())
    return [AgentTool(name, each.mode, each.deadline_minutes) for name, each in tools]


def outcome(replay: Replay, context: Context) -> Awaitable[ReplayOutcome]:
    return context.load(outcomes_of, replay)
