"""The action log."""

import sqlalchemy as sa

from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.db.sql import constant
from domain.desk import Work
from domain.operations.filters import Condition, ids_around, matching
from domain.operations.inputs import Ids, Input, Names, TimeRange, about
from domain.operations.listing import listing

IS_PENDING: sa.ColumnElement[bool] = Action.approval_status == constant(ApprovalStatus.PENDING)


class ActionFilter(Input):
    agent_ids: Ids | None = about("Called by these agents.", None)
    session_ids: Ids | None = about("In these sessions.", None)
    tool_names: Names | None = about("Of these tools.", None)
    approval_statuses: list[ApprovalStatus] | None = about("With these decisions.", None)
    execution_statuses: list[ExecutionStatus] | None = about("With these outcomes.", None)
    property_ids: Ids | None = about(
        "The property that the call touches or, if it touches none, its session's.", None
    )
    sandbox: bool | None = about("Only sandbox calls, or only live ones.", None)
    created_at: TimeRange | None = about("When the model made the call.", None)


@listing(Action)
async def actions(work: Work, filter: ActionFilter) -> list[Condition]:
    """Every tool call by every agent."""
    conditions = matching(
        (Action.agent_id, filter.agent_ids),
        (Action.session_id, filter.session_ids),
        (Action.tool_name, filter.tool_names),
        (Action.approval_status, filter.approval_statuses),
        (Action.execution_status, filter.execution_statuses),
        (Action.property_id, filter.property_ids),
        (Action.sandbox, filter.sandbox),
        (Action.created_at, filter.created_at),
    )
    return [*conditions, *await ids_around(work, Action, filter.created_at)]
