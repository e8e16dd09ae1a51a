"""Applies approval rules to a call as it is made."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from domain.access.records import organization_of
from domain.actions.records import Action, ApprovalStatus
from domain.agents.records import ApprovalRule, PermissionMode
from domain.autonomy import facts
from domain.autonomy.conditions import counts_runs, judge
from domain.db.sql import constant
from domain.desk import Work
from domain.operations.perform import Call
from domain.rentals.records import Property

HOUR = timedelta(hours=1)

_RUNS_SINCE = Action.select(sa.func.count()).where(
    Action.agent_id == sa.bindparam("agent"),
    Action.tool_name == sa.bindparam("tool"),
    Action.created_at > sa.bindparam("since"),
    Action.facts.is_not(None),
    Action.approval_status == constant(ApprovalStatus.AUTO_EXECUTED),
)


class Ruling(NamedTuple):
    asks: bool
    columns: dict[str, Any]
    """What the action records of it."""


async def rule_on(
    work: Work,
    call: Call,
    arguments: dict[str, Any],
    rules: Sequence[ApprovalRule],
    mode: PermissionMode,
    property_id: str | None,
) -> Ruling:
    """Lock the agent first, so that its runs are counted one after another."""
    home = await work.db.find(Property, property_id)
    observed = await facts.observe(work, call, home)
    local = work.now.astimezone(ZoneInfo((home or await organization_of(work)).timezone))
    variables = facts.variables_of(observed) | {name: of(local) for name, of in facts.CLOCK.items()}
    variables["args"] = facts.arguments_of(call.operation, arguments)
    if counts_runs(rules):
        variables["runsInLastHour"] = await work.db.value(
            _RUNS_SINCE, agent=work.actor.agent_id, tool=call.operation.tool, since=work.now - HOUR
        )
    verdict = judge(rules, mode, variables)
    columns: dict[str, Any] = {"facts": observed, "rule": verdict.rule}
    if verdict.asks and verdict.rule:
        why = "could not be worked out for this call" if verdict.erred else "says to ask"
        columns["held_reason"] = f"The rule “{verdict.rule.name}” {why}."
    return Ruling(verdict.asks, columns)
