"""Tells when a call is one that has been proposed, rejected or run before."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import msgspec

from domain.actions.records import Action, ExecutionStatus
from domain.agents.toolbox import has_effect
from domain.agents.versions import Configuration
from domain.db.sql import among
from domain.desk import Work
from domain.errors import DomainError
from domain.operations.definition import Operation
from domain.operations.inputs import Shape, Update
from domain.operations.perform import Call

_BLOCKING = Action.select(Action.blocks).where(
    Action.blocks.is_not(None), among(Action.blocks, "keys")
)
_MAY_HAVE_RUN = Action.select().where(
    among(Action.session_id, "sessions"),
    among(
        Action.execution_status,
        [ExecutionStatus.SUCCEEDED, ExecutionStatus.RUNNING, ExecutionStatus.UNKNOWN],
    ),
)


def fingerprint(work: Work, agent_id: str, call: Call) -> str:
    """Equal for an agent's calls that mean the same, however their arguments were spelt."""
    meaning = [agent_id, call.operation.tool, _canonical(call.input)]
    return work.desk.database.cipher.digest(msgspec.json.encode(meaning, order="sorted"))


def _canonical(value: Any) -> Any:
    match value:
        case Update():
            return _canonical(value.given())
        case Shape():
            return _canonical(vars(value))
        case dict():
            return {name: _canonical(each) for name, each in value.items()}
        case list():
            return [_canonical(each) for each in value]
        case Decimal():
            return value.normalize()
        case float() if value.is_integer():
            return int(value)
        case str() if value[:4].isdigit():  # Another system's tool leaves its times as text.
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(value)
                return moment.astimezone(UTC) if moment.tzinfo else value
    return value


def by_fingerprint(
    work: Work, configuration: Configuration, actions: Iterable[Action]
) -> dict[str, Action]:
    """The first of each call that the agent could make again, as made and as edited."""
    found: dict[str, Action] = {}
    for action in actions:
        for arguments in (action.arguments, action.effective_arguments):
            if meaning := logged_fingerprint(work, configuration.tools, action, arguments):
                found.setdefault(meaning, action)
    return found


def logged_fingerprint(
    work: Work, tools: Mapping[str, Operation], action: Action, arguments: Any
) -> str | None:
    """None if the call would not be valid today."""
    if tool := tools.get(action.tool_name):
        with suppress(DomainError):
            return fingerprint(work, action.agent_id, Call(tool, tool.input.parse(arguments)))
    return None


def rejected_in(chain_id: str, fingerprint: str) -> str:
    return f"{fingerprint}/{chain_id}"


async def blocked_among(work: Work, calls: Iterable[tuple[str, str]]) -> set[str]:
    """Each call is its session's chain and its fingerprint. Gives what `Action.blocks` holds."""
    keys = {key for chain_id, each in calls for key in (each, rejected_in(chain_id, each))}
    return set(await work.db.values(_BLOCKING, keys=keys)) if keys else set()


async def finished_changes(work: Work, session_ids: Sequence[str]) -> list[Action]:
    """What these sessions changed, or may have."""
    actions = await work.db.all(Action, _MAY_HAVE_RUN, sessions=session_ids) if session_ids else []
    changes = (each for each in actions if has_effect(each.tool_name))
    return sorted(changes, key=lambda each: each.id)
