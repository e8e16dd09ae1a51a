"""What an agent has used, and roughly what that cost."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Annotated, NamedTuple

import sqlalchemy as sa

from domain.access.records import organization_of
from domain.agents.budget import DailyUsage, local_day
from domain.agents.records import Agent
from domain.db.sql import among
from domain.desk import Work
from domain.operations.definition import query
from domain.operations.inputs import Count, Id, Input, Long, Output, Refers, about
from domain.sessions.records import Tokens

_PRICED_TOKENS = 1000
_BETWEEN = DailyUsage.select().where(
    among(DailyUsage.agent_id, "agents"),
    DailyUsage.day.between(sa.bindparam("first"), sa.bindparam("last")),
)


class _Totals(Output):
    tokens: Long = about("Uncached input, cache reads, cache writes and output.")
    session_count: int = about("Sessions started, sandbox and failed ones included.")
    event_count: int = about("Events taken up for the first time.")
    action_count: int = about("Tool calls.")
    estimated_cost: Decimal | None = about(
        "In US dollars at list prices. Null if a model's price is unknown."
    )
    cache_hit_rate: float | None = about(
        "The share of input tokens read from the cache. Null with no input."
    )


class Usage(_Totals):
    """An agent's use in the current day or month of the organization's time zone."""

    token_limit: Long = about("The agent stops when `tokens` reaches this.")
    resets_at: datetime = about("When the next period starts.")


class UsageDay(_Totals):
    """An agent's use on one day."""

    day: date = about("In the organization's time zone.")


class CurrentUsage(NamedTuple):
    daily: Usage
    monthly: Usage


async def current_usage(work: Work, agents: list[Agent]) -> list[CurrentUsage]:
    today, zone = await local_day(work), (await organization_of(work)).zone
    month_start = today.replace(day=1)
    rows = await _rows(work, [each.id for each in agents], month_start, today)

    def usage(agent: Agent, first: date, limit: int, resets_on: date) -> Usage:
        used = [row for row in rows if row.agent_id == agent.id and row.day >= first.isoformat()]
        resets_at = datetime.combine(resets_on, time(), zone).astimezone(UTC)
        return Usage(**dict(_totals(used)), token_limit=limit, resets_at=resets_at)

    next_month = (month_start + timedelta(days=31)).replace(day=1)
    return [
        CurrentUsage(
            usage(agent, today, agent.daily_token_limit, today + timedelta(days=1)),
            usage(agent, month_start, agent.monthly_token_limit, next_month),
        )
        for agent in agents
    ]


class UsageByDayInput(Input):
    agent_id: Annotated[Id, Refers(Agent)] = about("The agent.")
    days: Count = about("How many days, ending today. Default 30.", 30, ge=1, le=366)


@query("view_agents")
async def usage_by_day(work: Work, input: UsageByDayInput) -> list[UsageDay]:
    """An agent's use on each recent day, oldest first, with idle days included."""
    today = await local_day(work)
    days = [today - timedelta(days=ago) for ago in reversed(range(input.days))]
    by_day = defaultdict(list)
    for row in await _rows(work, [input.agent_id], days[0], today):
        by_day[row.day].append(row)
    return [UsageDay(day=day, **dict(_totals(by_day[day.isoformat()]))) for day in days]


def estimated_cost(model: str, tokens: Tokens) -> Decimal | None:
    if (rates := _rates(model)) is None:
        return None
    amounts = (tokens.uncached, tokens.cache_read, tokens.cache_write, tokens.output)
    return sum(
        (rate * amount for rate, amount in zip(rates, amounts, strict=True)), Decimal()
    ).quantize(Decimal("1e-6"))


@cache
def _rates(model: str) -> list[Decimal] | None:
    """Dollars for one token of each kind. A day's total would be priced as one very long call."""
    import genai_prices  # Slow to load, and workers never need it.

    size = _PRICED_TOKENS
    samples = [
        genai_prices.Usage(input_tokens=size),
        genai_prices.Usage(input_tokens=size, cache_read_tokens=size),
        genai_prices.Usage(input_tokens=size, cache_write_tokens=size),
        genai_prices.Usage(output_tokens=size),
    ]
    try:
        return [genai_prices.calc_price(each, model).total_price / size for each in samples]
    except LookupError:
        return None


async def _rows(work: Work, agent_ids: list[str], first: date, last: date) -> list[DailyUsage]:
    return await work.db.all(
        DailyUsage, _BETWEEN, agents=agent_ids, first=first.isoformat(), last=last.isoformat()
    )


def _totals(rows: Sequence[DailyUsage]) -> _Totals:
    used = [
        (row.model, Tokens(row.uncached, row.cache_read, row.cache_write, row.output))
        for row in rows
    ]
    tokens = sum((each for _, each in used), Tokens())
    costs = [estimated_cost(model, each) for model, each in used if each.total]
    return _Totals(
        tokens=tokens.total,
        session_count=sum(row.sessions for row in rows),
        event_count=sum(row.events for row in rows),
        action_count=sum(row.actions for row in rows),
        estimated_cost=None if None in costs else sum(filter(None, costs), Decimal()),
        cache_hit_rate=tokens.cache_read / tokens.prompt if tokens.prompt else None,
    )
