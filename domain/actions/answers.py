"""What the model is told of each call."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import msgspec

from domain.actions.masking import masked_exactly
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.desk import Work
from domain.rentals.records import Task

_PROPOSED = {
    "status": "PROPOSED",
    "note": "This has not run. It is proposed, and waits for a person to approve it.",
}
_WITHHELD = "(A guest's request. Its wording is for the team alone.)"


def answer(action: Action) -> tuple[str, bool]:
    """The text, and whether it is an error."""
    if action.approval_status in (ApprovalStatus.PENDING, ApprovalStatus.WOULD_ASK):
        return msgspec.json.encode(_PROPOSED).decode(), False
    if action.execution_status in (ExecutionStatus.RUNNING, ExecutionStatus.UNKNOWN):
        warning = "The outcome is unknown. Do not send this call again."
        return f"{warning} {action.error or ''}".strip(), True
    if action.error:
        return action.error, True
    return msgspec.json.encode(action.result).decode(), False


def answer_again(earlier: Action) -> tuple[str, bool]:
    content, is_error = answer(earlier)
    return masked_exactly(content, earlier.secrets or ()), is_error


async def without_guests_words(work: Work, action: Action) -> Action:
    """A task that a guest's session worded could steer a session that reaches beyond their stay.

    Tasks are found in the result by their ids, so that no tool has to remember this.
    """
    tasks = await work.db.get_all(Task, (each["id"] for each in _tasks_in(action.result)))
    if not (closed := {task.id for task in tasks if task.guest not in (None, work.guest)}):
        return action
    result = deepcopy(action.result)
    for shown in _tasks_in(result):
        if shown["id"] in closed:
            shown["name"] = _WITHHELD
            shown.pop("description", None)
    return action.but(result=result)


def _tasks_in(result: Any) -> Iterator[dict[str, Any]]:
    if isinstance(result, dict):
        if str(result.get("id")).startswith(f"{Task.prefix}_"):
            yield result
        result = list(result.values())
    if isinstance(result, list):
        for each in result:
            if isinstance(each, dict | list):
                yield from _tasks_in(each)
