"""Suggests a rule where people have approved the same kind of call for a long time."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from domain.agents.management import AgentId
from domain.agents.records import Agent, AgentVersion, ApprovalRule, PermissionMode, RuleEffect
from domain.agents.toolbox import input_schema
from domain.agents.versions import configuration_of, require_to_steer
from domain.autonomy.conditions import counts_runs
from domain.autonomy.facts import arguments_of
from domain.autonomy.past_calls import PastCall, judge_again, past_calls
from domain.autonomy.rules import RuleTrial, trial_of
from domain.desk import Work
from domain.operations.definition import Operation, query
from domain.operations.inputs import Input, Output, about

APPROVALS_NEEDED = 20
APPROVALS_PER_OBJECTION = 25

_CALLS_CONSIDERED = 1_000
# However often these were approved, what made each one right is not in its arguments.
_NEVER_FOR_TOOLS = {"unlockDevice", "cancelReservation", "sendGuestMessage"}
_NEVER_WITH_PERMISSIONS = {"modify_codes", "modify_members"}
_DECIMAL = re.compile(r"-?\d+(\.\d+)?(E[+-]\d+)?")


class _Clause(NamedTuple):
    condition: str
    words: str


_NARROWINGS: tuple[list[_Clause], ...] = (
    [],
    [_Clause("occupied", "the home is occupied")],
    [_Clause("!occupied", "the home is empty")],
    [_Clause("hour >= 7 && hour < 22", "it is between 07:00 and 22:00")],
)


class SuggestedRule(Output):
    """A rule that the record supports. It does nothing until someone adds it."""

    tool_name: str = about("The tool.")
    name: str = about("The rule in words.")
    condition: str = about("In CEL.")
    effect: RuleEffect = about("Always RUN.")
    trial: RuleTrial = about(f"The evidence, from the newest {_CALLS_CONSIDERED:,} calls.")


class SuggestedRulesInput(Input):
    agent_id: AgentId = about("The agent.")


@query("modify_agents")
async def suggested_rules(work: Work, input: SuggestedRulesInput) -> list[SuggestedRule]:
    """At most one rule for each Ask tool that has none to run its calls."""
    work.actor.require("view_agents")
    agent = await work.db.get(Agent, input.agent_id)
    await require_to_steer(work, agent)
    configuration = await configuration_of(work, agent.version_id)
    version, suggestions = configuration.version, []
    for name, tool in configuration.tools.items():
        if (
            tool.has_effect
            and version.tools[name].mode is PermissionMode.ASK
            and name not in _NEVER_FOR_TOOLS
            and tool.permission not in _NEVER_WITH_PERMISSIONS
            and all(rule.effect is RuleEffect.ASK for rule in version.rules_for(name))
            and (suggestion := await _suggest(work, version, name, tool))
        ):
            suggestions.append(suggestion)
    return suggestions


async def _suggest(
    work: Work, version: AgentVersion, tool_name: str, tool: Operation
) -> SuggestedRule | None:
    calls = await past_calls(work, version.agent_id, tool, _CALLS_CONSIDERED, observed=True)
    approved = [arguments_of(tool, call.arguments) for call in calls if call.was_approved_unedited]
    if len(approved) < APPROVALS_NEEDED:
        return None
    existing, bounds = version.rules_for(tool_name), list(_bounds(tool, approved))
    decided = [call for call in calls if call.was_approved_unedited or call.was_objected_to]

    async def tried(rule: ApprovalRule, calls: list[PastCall]) -> RuleTrial:
        verdicts = await judge_again(work, tool, PermissionMode.ASK, [*existing, rule], calls)
        return await trial_of(work, calls, verdicts)

    for narrowing in _NARROWINGS:
        rule = _rule_of(tool_name, bounds + narrowing)
        # Calls that nobody decided are no evidence, though they may count as runs.
        trial = await tried(rule, calls if counts_runs(existing) else decided)
        objections = trial.rejected + trial.edited
        if trial.approved >= max(APPROVALS_NEEDED, objections * APPROVALS_PER_OBJECTION):
            return SuggestedRule(
                tool_name=tool_name,
                name=rule.name,
                condition=rule.condition,
                effect=rule.effect,
                trial=await tried(rule, calls),
            )
    return None


def _rule_of(tool_name: str, clauses: list[_Clause]) -> ApprovalRule:
    condition = " && ".join(each.condition for each in clauses) or "true"
    words = " and ".join(each.words for each in clauses)
    name = f"Run at once when {words}"[:200] if words else "Always run at once"
    return ApprovalRule("", tool_name, name, condition, RuleEffect.RUN)


def _bounds(tool: Operation, approved: list[dict[str, Any]]) -> Iterator[_Clause]:
    """Keeps a call to the numbers, choices and arguments that people have approved."""
    fields = input_schema(tool).get("properties", {})
    used = [name for name in fields if any(name in each for each in approved)]
    for name in filter(str.isidentifier, used):
        field, label = f"args.{name}", to_snake(name).replace("_", " ")
        given = [each[name] for each in approved if name in each]
        values = [each for each in given if each is not None]
        bound = _bound(field, fields[name], values) if values else _Clause("false", "cleared")
        if bound:
            tests = [f"!has({field})"] if len(given) < len(approved) else []
            tests += [f"{field} == null"] if len(values) < len(given) else []
            test = f"({' || '.join([*tests, bound.condition])})" if tests else bound.condition
            yield _Clause(test, f"{label} is {bound.words}")
    if len(used) < len(fields):
        yield _Clause(f"args.all(name, name in {json.dumps(used)})", "it sets nothing new")


def _bound(field: str, schema: dict[str, Any], values: list[Any]) -> _Clause | None:
    """None for free text, ids and times."""
    if all(type(each) in (int, float) for each in values):
        return _between(field, f"{min(values):.15g}", f"{max(values):.15g}")
    takes_numbers = any(each.get("type") == "number" for each in schema.get("anyOf", ()))
    if takes_numbers and all(_DECIMAL.fullmatch(str(each)) for each in values):
        amounts = [float(each) for each in values]  # Money is text, which keeps it exact.
        return _between(f"double({field})", str(min(amounts)), str(max(amounts)))
    if "enum" in schema or schema.get("type") == "boolean":
        choices = sorted(set(values), key=str)
        words = " or ".join(str(each).lower().replace("_", " ") for each in choices)
        return _Clause(f"{field} in {json.dumps(choices)}", words)
    return None


def _between(number: str, low: str, high: str) -> _Clause:
    return _Clause(f"{number} >= {low} && {number} <= {high}", f"between {low} and {high}")
