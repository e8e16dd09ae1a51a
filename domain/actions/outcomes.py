"""Records what came of running a call, in the database or outside it."""

import asyncio
import logging
from collections.abc import Awaitable
from datetime import timedelta
from typing import Any

from domain import feed
from domain.access.actor import Actor
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.db.driver import Contention
from domain.db.transaction import NeedsSavepoints
from domain.desk import Desk, Work
from domain.errors import DomainError, OutcomeUnknown, OutsideFailure, Unavailable
from domain.operations.definition import Outside
from domain.operations.results import plain

logger = logging.getLogger(__name__)

OUTSIDE_CALL_TIME = timedelta(seconds=90)
TIME_TO_RECORD = timedelta(seconds=30)


def announce(work: Work, kind: feed.Kind, action: Action) -> None:
    work.announce(
        kind, subject_id=action.id, agent_id=action.agent_id, session_id=action.session_id
    )


async def attempt(work: Work, step: Awaitable[Any]) -> Any:
    """The step's result, or the error that it raised. If it fails, it leaves no trace."""
    try:
        async with work.db.step():
            return await step
    except (Unavailable, Contention, NeedsSavepoints):
        raise
    except DomainError as error:
        return error
    except Exception as error:
        if not work.db.uses_savepoints:  # The database may have given up on the transaction.
            raise NeedsSavepoints from error
        logger.exception("A tool failed")
        return DomainError(
            "The tool failed for a reason that has been logged. Nothing was changed."
        )


def outcome_columns(work: Work, outcome: Any) -> dict[str, Any]:
    """`outcome` is what an operation returned, or the error that it raised."""
    result = error = expires_at = None
    if isinstance(outcome, Outside):
        status, expires_at = ExecutionStatus.RUNNING, work.now + OUTSIDE_CALL_TIME + TIME_TO_RECORD
    elif isinstance(outcome, DomainError):
        status = (
            ExecutionStatus.UNKNOWN
            if isinstance(outcome, OutcomeUnknown)
            else ExecutionStatus.FAILED
        )
        error = outcome.message
    else:
        status, result = ExecutionStatus.SUCCEEDED, plain(outcome)
    return {
        "execution_status": status,
        "result": result,
        "error": error,
        "executed_at": work.now,
        "expires_at": expires_at,
    }


def record_outcome(work: Work, action: Action, outcome: Any) -> Action:
    action = work.db.update(action, **outcome_columns(work, outcome))
    was_approved = action.approval_status is ApprovalStatus.APPROVED
    announce(work, feed.Kind.ACTION_EXECUTED if was_approved else feed.Kind.SESSION_ACTION, action)
    return action


async def send_outside(desk: Desk, action: Action, call: Outside[Any]) -> Action:
    """Makes the call whose intent has been committed, once, and records how it went."""
    with desk.tracer.outside_call(action) as span:
        action = await _send(desk, action, call)
        span.note(action)
    return action


async def _send(desk: Desk, action: Action, call: Outside[Any]) -> Action:
    outcome: Any
    try:
        # A process that was frozen must not open a door long after the call was given up on.
        if not call.is_owed and action.expires_at and action.expires_at <= desk.clock.now():
            raise OutsideFailure("Too much time had passed, so the call was not sent.")
        async with asyncio.timeout(OUTSIDE_CALL_TIME.total_seconds()):
            outcome = await call.send(action.id)
    except (TimeoutError, Unavailable):
        outcome = OutcomeUnknown("The call was sent, and nothing confirmed it.")
    except DomainError as error:
        outcome = error
    except Exception:
        logger.exception("The outside call of %s failed", action.id)
        outcome = OutcomeUnknown("The call broke off for a reason that has been logged.")

    async def record(work: Work) -> Action:
        return record_outcome(work, await work.db.get(Action, action.id, lock=True), outcome)

    return await desk.persist(Actor.system(action.organization_id), record, TIME_TO_RECORD)
