"""Judges a call by its tool's approval rules, whose conditions are written in CEL.

A live call and a trial on the action log both come to `judge`, so they cannot disagree.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cel_expr_python import cel

from domain.agents.records import ApprovalRule, PermissionMode, RuleEffect
from domain.errors import InvalidInput

_OBJECT = cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
VARIABLES = {
    "args": _OBJECT,
    "target": _OBJECT,
    "property": _OBJECT,
    "occupied": cel.Type.BOOL,
    "hour": cel.Type.INT,
    "minute": cel.Type.INT,
    "weekday": cel.Type.INT,
    "runsInLastHour": cel.Type.INT,
}
_ARGUMENT = re.compile(r"\bargs\b(?:\.(\w+)\b(?!\s*\())?")
_ENVIRONMENT = cel.NewEnv(variables=VARIABLES)


class Verdict(NamedTuple):
    asks: bool
    rule: ApprovalRule | None = None
    """None if the tool's mode decided."""
    erred: bool = False


@lru_cache(1000)
def compiled(condition: str) -> cel.Expression:
    try:
        expression = _ENVIRONMENT.compile(condition)
    except RuntimeError as error:
        problem = re.sub(r"^.*?<input>:(\d+):(\d+): ", r"at \1:\2, ", str(error).partition("\n")[0])
        raise InvalidInput(f"condition: {problem}", "condition") from None
    if expression.return_type() not in (cel.Type.BOOL, cel.Type.DYN):
        raise InvalidInput("condition: must come out as true or false.", "condition")
    return expression


def mentioned_in(rules: Iterable[ApprovalRule]) -> set[str]:
    """The variables that these rules may need."""
    return VARIABLES.keys() & {
        word for rule in rules for word in re.findall(r"\w+", rule.condition)
    }


def counts_runs(rules: Iterable[ApprovalRule]) -> bool:
    """Whether a call's verdict may depend on the calls before it."""
    return "runsInLastHour" in mentioned_in(rules)


def arguments_named_in(rules: Iterable[ApprovalRule]) -> set[str] | None:
    """None if a rule uses `args` in another way than `args.name`, and so may need them all."""
    uses = {use for rule in rules for use in _ARGUMENT.findall(rule.condition)}
    return None if "" in uses else uses


def judge(
    rules: Sequence[ApprovalRule], mode: PermissionMode, variables: Mapping[str, Any]
) -> Verdict:
    """Any rule that asks or errs wins over those that run, so their order does not matter."""
    allowing = None
    for rule in rules:
        try:
            holds = compiled(rule.condition).eval(None, variables).value()
        except RuntimeError:
            holds = None
        if not isinstance(holds, bool):  # The library gives most errors as values.
            return Verdict(True, rule, erred=True)
        if holds and rule.effect is RuleEffect.ASK:
            return Verdict(True, rule)
        if holds:
            allowing = allowing or rule
    return Verdict(allowing is None and mode is PermissionMode.ASK, allowing)
