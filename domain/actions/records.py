"""An action is one tool call by an agent, whatever became of it."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec

from domain.access.records import Member
from domain.agents.records import Agent, ApprovalRule, PermissionMode
from domain.db import (
    Col,
    Record,
    column,
    index,
    index_of_rarities,
    reference,
    sealed,
    unscoped_index,
)
from domain.operations.preview import Preview


class ApprovalStatus(StrEnum):
    """REFUSED: the call was invalid or not allowed, so it neither ran nor was proposed.

    WOULD_RUN and WOULD_ASK are a dry run's calls, which take no effect.
    """

    AUTO_EXECUTED = "AUTO_EXECUTED"
    PENDING = "PENDING"
    APPROVED = "APPROVED"
    REJECTED = "REJECTED"
    EXPIRED = "EXPIRED"
    REFUSED = "REFUSED"
    WOULD_RUN = "WOULD_RUN"
    WOULD_ASK = "WOULD_ASK"


class ExecutionStatus(StrEnum):
    """UNKNOWN: an outside call was sent and nothing confirmed it."""

    NOT_RUN = "NOT_RUN"
    RUNNING = "RUNNING"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"
    UNKNOWN = "UNKNOWN"


class Facts(msgspec.Struct, frozen=True, array_like=True):
    """What the approval rules saw, beside the arguments and the time."""

    target: dict[str, Any]
    property: dict[str, Any]
    occupied: bool | None


class Action(Record, table="actions", prefix="act", viewed_with="view_agents"):
    agent_id: Col[str] = reference(Agent)
    session_id: Col[str]
    lane_id: Col[str]
    turn: Col[int]
    sandbox: Col[bool]
    property_id: Col[str | None]
    reservation_id: Col[str | None]
    tool_name: Col[str]
    arguments: Col[Any] = sealed()
    edited_arguments: Col[Any | None] = sealed()
    permission_mode: Col[PermissionMode]
    approval_status: Col[ApprovalStatus]
    held_reason: Col[str | None]
    beyond_confinement: Col[bool] = column(default=False)
    """A guest's session made it, and it could not have run unasked whatever the rules said."""
    rule: Col[ApprovalRule | None]
    facts: Col[Facts | None] = sealed()
    """Set if its tool had rules."""
    preview: Col[Preview | None] = sealed()
    blocks: Col[str | None]
    """Stops an equal proposal: anywhere while this is pending, and in its chain once rejected."""
    execution_status: Col[ExecutionStatus] = column(default=ExecutionStatus.NOT_RUN)
    result: Col[Any | None] = sealed()
    error: Col[str | None] = sealed()
    secrets: Col[dict[str, str] | None] = sealed()
    """Each secret that its texts may hold, with the permission to see it."""
    decided_by_id: Col[str | None] = reference(Member)
    decided_at: Col[datetime | None]
    decision_reason: Col[str | None] = sealed()
    executed_at: Col[datetime | None]
    expires_at: Col[datetime | None]
    """When to stop waiting: for a person while PENDING, and for a device while RUNNING."""
    created_at: Col[datetime]

    previewed = False
    indexes = (
        index("session_id"),
        index("property_id", where="property_id IS NOT NULL"),
        index("organization_id", "created_at", "id"),
        # Its keys repeat, so it is small, and it alone counts any mix of these filters.
        index(
            "organization_id",
            *("agent_id", "sandbox", "tool_name", "approval_status", "execution_status"),
        ),
        index("organization_id", "id", where="approval_status = 'PENDING'"),
        index_of_rarities(
            approval_status=["REJECTED", "EXPIRED", "REFUSED", "WOULD_RUN", "WOULD_ASK"],
            execution_status=["RUNNING", "FAILED", "UNKNOWN"],
        ),
        index("lane_id", "id", where="approval_status = 'PENDING'"),
        index("lane_id", "decided_at", where="decided_at IS NOT NULL"),
        index("blocks", unique=True, where="blocks IS NOT NULL"),
        index("agent_id", "tool_name", "created_at", where="facts IS NOT NULL"),
        unscoped_index("expires_at", where="expires_at IS NOT NULL"),
    )

    @property
    def effective_arguments(self) -> Any:
        return self.arguments if self.edited_arguments is None else self.edited_arguments
