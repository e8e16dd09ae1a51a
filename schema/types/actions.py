from datetime import datetime
from typing import Any

from domain.access.records import Member
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.agents.records import Agent, ApprovalRule, PermissionMode
from domain.events.records import Event
from domain.operations.inputs import Id
from domain.operations.preview import FieldChange, Preview, RecordChange
from domain.rentals.records import Property, Reservation
from domain.sessions.records import Session
from resolvers import proposals
from resolvers.sessions import guarding_secrets
from schema.declare import field, reference, shows


@shows(FieldChange)
class FieldChangeType:
    """One value before and after. A secret shows only that it changes."""

    before: Any | None = field("The value when the call was proposed.")
    after: Any | None = field("The value that it would get.")
    field: str = field("Its name, such as targetTemperature.")


@shows(RecordChange)
class RecordChangeType:
    """What a call would do to one record."""

    verb: str = field("create, update or delete.")
    noun: str = field("The kind of record, such as task.")
    label: str = field("The record's name.")
    record_id: Id | None = field("Null for a record that does not exist yet.")
    fields: list[FieldChange] = field("The values that change.")


@shows(Preview)
class PreviewType:
    """What a call would do, worked out by the operation's own code."""

    summary: str = field("One sentence for the approver.")
    changes: list[RecordChange] = field("Each record that would change.")


@shows(Action)
class ActionType:
    """One tool call. Secrets in it are masked for a reader who may not see them at their source."""

    agent: Agent = reference("Who made the call.")
    session: Session | None = reference("Null once retention has removed the session.")
    turn: int = field("The number of the model call that made it.")
    sandbox: bool = field("Whether its session was a sandbox one.")
    property: Property | None = reference("The property that it touches, or its session's.")
    reservation: Reservation | None = reference("The stay that it touches, or its session's.")
    tool_name: str = field("The tool.")
    arguments: Any = field(
        "As the model sent them.", guarding_secrets("arguments"), permission="view_agents"
    )
    edited_arguments: Any | None = field(
        "What ran in their place, if the approver edited them.",
        guarding_secrets("edited_arguments"),
        permission="view_agents",
    )
    rationale: str | None = field(
        "What the model wrote beside the call or, if nothing, last wrote in its session.",
        proposals.rationale,
        permission="view_agents",
    )
    causes: list[Event] = field(
        f"Up to {proposals.CAUSES} of its session's events: those at its own property first, "
        "then the newest.",
        proposals.causes,
        permission="view_agents",
    )
    preview: Preview | None = field(
        "What a proposal would do.", guarding_secrets("preview"), permission="view_agents"
    )
    stale: bool = field(
        "Whether it is pending, and what it depends on has changed.", proposals.stale
    )
    stale_reasons: list[str] = field("What has changed, in words.", proposals.stale_reasons)
    stale_key: str | None = field(
        "Stands for exactly these changes, in `approveAction`. Null if it is not stale.",
        proposals.stale_key,
    )
    permission_mode: PermissionMode = field("The tool's mode at the time of the call.")
    rule: ApprovalRule | None = field(
        "The rule that decided. Null if the tool's mode did.", permission="view_agents"
    )
    approval_status: ApprovalStatus = field("Whether it was allowed to run.")
    held_reason: str | None = field(
        "Why an Auto call waits for a person after all.", permission="view_agents"
    )
    execution_status: ExecutionStatus = field("What came of running it.")
    result: Any | None = field(
        "What the tool returned.", guarding_secrets("result"), permission="view_agents"
    )
    error: str | None = field("Why it failed or was refused.", guarding_secrets("error"))
    decided_by: Member | None = reference("Who approved or rejected it.", public=True)
    decided_at: datetime | None = field("When it was approved, rejected or expired.")
    decision_reason: str | None = field("What they said.", guarding_secrets("decision_reason"))
    executed_at: datetime | None = field("When it ran.")
    expires_at: datetime | None = field("When a pending action expires, if it has a deadline.")
    created_at: datetime = field("When the model made the call.")
