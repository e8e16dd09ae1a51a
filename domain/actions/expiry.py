"""Stops waiting: for a person who did not decide, and for an outside call that never reported."""

from collections.abc import Iterable

from domain import feed
from domain.actions.listing import IS_PENDING
from domain.actions.outcomes import announce, record_outcome
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.desk import Work
from domain.errors import OutcomeUnknown

_INTERRUPTED = (
    "The server stopped while this call was under way. Check the device before trying again."
)


async def expire_actions_of(work: Work, agent_id: str) -> None:
    ids = await work.db.values(
        Action.select(Action.id).where(IS_PENDING, Action.agent_id == agent_id)
    )
    for action in await work.db.get_all(Action, ids, lock=True):
        if action.approval_status is ApprovalStatus.PENDING:
            expire(work, action, "The agent was deleted.")


async def expire_overdue(work: Work, action_ids: Iterable[str]) -> None:
    for action in await work.db.get_all(Action, action_ids, lock=True):
        if action.expires_at is None or action.expires_at > work.now:
            continue
        if action.execution_status is ExecutionStatus.RUNNING:
            record_outcome(work, action, OutcomeUnknown(_INTERRUPTED))
        else:
            expire(work, action, "Nobody decided in time.")


def expire(work: Work, action: Action, reason: str) -> None:
    work.db.update(
        action,
        approval_status=ApprovalStatus.EXPIRED,
        decided_at=work.now,
        decision_reason=reason,
        blocks=None,
        expires_at=None,
    )
    announce(work, feed.Kind.ACTION_DECIDED, action)
