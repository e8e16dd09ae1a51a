"""Suggests a rule where people have approved the same kind of call for a long time."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from domain.actions.records import ApprovalStatus
from domain.agents.management import AgentId
from domain.agents.records import Agent, AgentVersion, ApprovalRule, PermissionMode, RuleEffect
from domain.agents.toolbox import input_schema
from domain.agents.versions import configuration_of, require_to_steer
from domain.autonomy.facts import arguments_of
from domain.autonomy.past_calls import judge_again, past_calls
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
    approved = [
        arguments_of(tool, call.arguments)
        for call in calls
        if call.status is ApprovalStatus.APPROVED and not call.was_edited
    ]
    if len(approved) < APPROVALS_NEEDED:
        return None
    bounds = list(_bounds(tool, approved))
    for narrowing in _NARROWINGS:
        clauses = bounds + narrowing
        condition = " && ".join(each.condition for each in clauses) or "true"
        words = " and ".join(each.words for each in clauses)
        name = f"Run at once when {words}"[:200] if words else "Always run at once"
        rule = ApprovalRule("", tool_name, name, condition, RuleEffect.RUN)
        rules = [*version.rules_for(tool_name), rule]
        trial = await trial_of(
            work, calls, await judge_again(work, tool, PermissionMode.ASK, rules, calls)
        )
        objections = trial.rejected + trial.edited
        if trial.approved >= max(APPROVALS_NEEDED, objections * APPROVALS_PER_OBJECTION):
            return SuggestedRule(
                tool_name=tool_name, name=name, condition=condition, effect=rule.effect, trial=trial
            )
    return None


def _bounds(tool: Operation, approved: list[dict[str, Any]]) -> Iterator[_Clause]:
    """Keeps a call to the numbers, choices and arguments that people have approved."""
    fields = input_schema(tool).get("properties", {})
    used = [name for name in fields if any(name in each for each in approved)]
    for name in filter(str.isidentifier, used):
        values = [each[name] for each in approved if name in each]
        field, label = f"args.{name}", to_snake(name).replace("_", " ")
        if all(type(each) in (int, float) for each in values):
            low, high = (f"{each:.15g}" for each in (min(values), max(values)))
            test, words = f"{field} >= {low} && {field} <= {high}", f"between {low} and {high}"
        elif "enum" in fields[name] or fields[name].get("type") == "boolean":
            choices = sorted(set(values), key=str)
            test = f"{field} in {json.dumps(choices)}"
            words = " or ".join(str(each).lower().replace("_", " ") for each in choices)
        else:
            continue
        is_optional = len(values) < len(approved)
        yield _Clause(f"(!has({field}) || {test})" if is_optional else test, f"{label} is {words}")
    if len(used) < len(fields):
        yield _Clause(f"args.all(name, name in {json.dumps(used)})", "it sets nothing new")
