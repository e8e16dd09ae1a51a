"""Adding and removing approval rules, and trying one on the action log first."""

from collections.abc import Sequence
from typing import Annotated

import msgspec

from domain import audit, limits
from domain.actions.records import Action
from domain.agents.management import AgentId
from domain.agents.records import Agent, ApprovalRule, RuleEffect
from domain.agents.toolbox import input_schema
from domain.agents.versions import Configuration, configuration_of, require_to_steer, revise
from domain.autonomy.conditions import Verdict, arguments_named_in, compiled
from domain.autonomy.past_calls import PastCall, judge_again, needs_observing, past_calls
from domain.db.ids import new_id
from domain.desk import Work
from domain.errors import InvalidInput, LimitExceeded, NotFound
from domain.operations.definition import Operation, mutation, query
from domain.operations.inputs import Count, Id, Input, Name, Output, about, text_of

_EXAMPLES = 10


class _Proposed(Input):
    agent_id: AgentId = about("The agent.")
    tool_name: Name = about("One of its enabled tools that changes something.")
    condition: Annotated[str, text_of(limits.CONDITION_CHARACTERS)] = about(
        "In CEL, over args, target, property, occupied, hour, minute, weekday and runsInLastHour."
    )
    effect: RuleEffect = about("What happens to a call that meets the condition.")

    def as_rule(self, name: str = "") -> ApprovalRule:
        return ApprovalRule(new_id("rule"), self.tool_name, name, self.condition, self.effect)


class AddApprovalRuleInput(_Proposed):
    name: Name = about("The rule in words, for the action log.")


@mutation("modify_agents", locks="agent_id")
async def add_approval_rule(work: Work, input: AddApprovalRuleInput) -> Agent:
    """Adds a rule, from the agent's next call. One that runs calls needs `approve_actions` too."""
    agent, configuration, _ = await _checked(work, input)
    version = configuration.version
    if len(version.rules_for(input.tool_name)) >= limits.RULES_PER_TOOL:
        raise LimitExceeded(f"A tool has {limits.RULES_PER_TOOL} rules at most.", "toolName")
    rule = input.as_rule(input.name)
    require_to_add(work, [rule])
    audit.note(work, "agent.rule_added", agent, {}, {"rule": msgspec.to_builtins(rule)})
    return await revise(work, agent, rules=[*version.rules, rule])


class RemoveApprovalRuleInput(Input):
    agent_id: AgentId = about("The agent.")
    rule_id: Id = about("One of its rules.")


@mutation("modify_agents", locks="agent_id")
async def remove_approval_rule(work: Work, input: RemoveApprovalRuleInput) -> Agent:
    """Removes a rule, from the agent's next call."""
    agent = await work.db.get(Agent, input.agent_id)
    rules = (await configuration_of(work, agent.version_id)).version.rules
    rule = next((each for each in rules if each.id == input.rule_id), None)
    if rule is None:
        raise NotFound("ruleId: the agent has no such rule.", "ruleId")
    if rule.effect is RuleEffect.ASK:
        await require_to_steer(work, agent)
    audit.note(work, "agent.rule_removed", agent, {"rule": msgspec.to_builtins(rule)}, {})
    return await revise(work, agent, rules=[each for each in rules if each is not rule])


def require_to_add(work: Work, rules: Sequence[ApprovalRule]) -> None:
    """A rule that runs calls approves them on its author's behalf."""
    if any(rule.effect is RuleEffect.RUN for rule in rules):
        work.actor.require("approve_actions")


class RuleTrial(Output):
    """What a tool's rules would have done with its past calls."""

    call_count: int = about("The past calls that were tried.")
    would_run: int = about("Those that would have run at once. The rest would have asked.")
    approved: int = about("Of those that would have run, the ones that a person approved unedited.")
    rejected: int = about("Of those that would have run, the ones that a person rejected.")
    edited: int = about("Of those that would have run, the ones that a person edited first.")
    erred: int = about("Calls for which a condition could not be worked out, so that it asked.")
    objections: list[Action] = about(f"The {_EXAMPLES} newest of those rejected or edited.")


class TryApprovalRuleInput(_Proposed):
    last: Count = about(
        f"How many of the newest calls to try. By default {limits.ACTIONS_PER_TRIAL:,}, the most.",
        limits.ACTIONS_PER_TRIAL,
        ge=1,
        le=limits.ACTIONS_PER_TRIAL,
    )


@query("modify_agents")
async def try_approval_rule(work: Work, input: TryApprovalRuleInput) -> RuleTrial:
    """Tries a rule, together with those that the tool has already, on the action log."""
    work.actor.require("view_agents")
    agent, configuration, tool = await _checked(work, input)
    version, name = configuration.version, input.tool_name
    rules = [*version.rules_for(name), input.as_rule()]
    calls = await past_calls(work, agent.id, tool, input.last, observed=needs_observing(rules))
    verdicts = await judge_again(work, tool, version.tools[name].mode, rules, calls)
    return await trial_of(work, calls, verdicts)


async def trial_of(work: Work, calls: Sequence[PastCall], verdicts: Sequence[Verdict]) -> RuleTrial:
    running = [call for call, verdict in zip(calls, verdicts, strict=True) if not verdict.asks]
    objections = [call for call in running if call.was_objected_to]
    edited = sum(call.was_edited for call in objections)
    return RuleTrial(
        call_count=len(calls),
        would_run=len(running),
        approved=sum(call.was_approved_unedited for call in running),
        rejected=len(objections) - edited,
        edited=edited,
        erred=sum(verdict.erred for verdict in verdicts),
        objections=await work.db.get_all(Action, [c.id for c in objections[::-1][:_EXAMPLES]]),
    )


async def _checked(work: Work, input: _Proposed) -> tuple[Agent, Configuration, Operation]:
    agent = await work.db.get(Agent, input.agent_id)
    await require_to_steer(work, agent)
    configuration = await configuration_of(work, agent.version_id)
    tool = configuration.tools.get(input.tool_name)
    if tool is None or not tool.has_effect:
        problem = "only reads" if tool else "is not one of this agent's enabled tools"
        raise InvalidInput(f"toolName: {input.tool_name} {problem}.", "toolName")
    compiled(input.condition)
    fields = input_schema(tool).get("properties", {})
    for name in arguments_named_in([input.as_rule()]) or ():
        if name not in fields:
            raise InvalidInput(
                f"condition: {input.tool_name} has no argument {name}. It has {', '.join(fields)}.",
                "condition",
            )
    return agent, configuration, tool
