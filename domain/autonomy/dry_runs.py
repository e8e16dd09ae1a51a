"""Handles a call in a dry run, where nothing takes effect."""

from contextlib import suppress
from typing import Any

from domain.actions.outcomes import outcome_columns
from domain.actions.previews import is_beyond_confinement, preview_of
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.desk import Work
from domain.errors import Conflict, InvalidInput, NotFound, OutsideFailure
from domain.operations.perform import HELD_FOR_GUEST, Call
from domain.operations.preview import rehearse
from domain.operations.results import plain

Pretended = tuple[ApprovalStatus, dict[str, Any]]

_DONE = {"status": "DONE"}


async def pretend(work: Work, call: Call, asks: bool, recorded: Action | None) -> Pretended:
    """The action's status and columns. `recorded` is the same call in the session being replayed.

    Reads are rehearsed too, because some of them go out to a device or a server.
    """
    if recorded and recorded.execution_status is not ExecutionStatus.FAILED:
        return await _as_recorded(work, call, asks, recorded)
    if await is_beyond_confinement(work, call) and not asks:
        held = {"preview": await preview_of(work, call), "held_reason": HELD_FOR_GUEST}
        return ApprovalStatus.WOULD_ASK, held
    if asks:
        return ApprovalStatus.WOULD_ASK, {"preview": await preview_of(work, call)}
    preview, result = await rehearse(work, call)
    if not call.operation.has_effect:
        return ApprovalStatus.AUTO_EXECUTED, outcome_columns(work, result)
    return ApprovalStatus.WOULD_RUN, {"preview": preview, "result": plain(result)}


async def _as_recorded(work: Work, call: Call, asks: bool, recorded: Action) -> Pretended:
    """The world has moved on, so what the call found then is truer than what it would find now."""
    work.secrets |= recorded.secrets or {}
    if not (asks or call.operation.has_effect):
        return ApprovalStatus.AUTO_EXECUTED, outcome_columns(work, recorded.result)
    preview = recorded.preview
    if preview is None:
        with suppress(NotFound, Conflict, InvalidInput, OutsideFailure):
            preview = await preview_of(work, call)
    if asks or recorded.beyond_confinement:
        return ApprovalStatus.WOULD_ASK, {"preview": preview}
    return ApprovalStatus.WOULD_RUN, {"preview": preview, "result": recorded.result or _DONE}
