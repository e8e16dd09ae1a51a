"""A person approves or rejects a proposal. One decision wins."""

from dataclasses import replace
from typing import Annotated, Any

from domain import feed
from domain.access.records import Member
from domain.actions.outcomes import announce, attempt, outcome_columns, send_outside
from domain.actions.previews import changes_since
from domain.actions.records import Action, ApprovalStatus
from domain.actions.repeats import rejected_in
from domain.actions.secrets import secrets_in
from domain.agents.records import Agent
from domain.agents.toolbox import permission_of
from domain.agents.versions import configuration_of
from domain.autonomy.lessons import LessonInput, keep_lesson
from domain.desk import Work
from domain.errors import Conflict, DomainError, Forbidden, InvalidInput, LimitExceeded, NotFound
from domain.operations.definition import ANY_MEMBER, TOOLS, Operation, Outside, mutation
from domain.operations.inputs import Id, Input, JsonValue, Name, Refers, Text, about
from domain.operations.perform import Call, lock, perform, preload, resolve
from domain.operations.preview import rehearse
from domain.sessions.records import Session


class _Decision(Input):
    action_id: Annotated[Id, Refers(Action)] = about("A pending action.")
    reason: Text | None = about("Why. The agent sees it in its next sessions.", None)
    remember: LessonInput | None = about("Keeps the reason as a memory too.", None)


class RejectActionInput(_Decision):
    pass


class ApproveActionInput(_Decision):
    edited_arguments: JsonValue = about(
        "An object that is merged over the model's arguments.", None
    )
    confirm_stale: bool = about("Says that you saw what has changed since it was proposed.", False)
    stale_key: Name | None = about(
        "The `staleKey` that came with what you saw. A later change is then CONFLICT.", None
    )


async def _read_ahead(work: Work, inputs: list[ApproveActionInput]) -> None:
    actions = await work.db.get_all(Action, [each.action_id for each in inputs])
    await work.db.preload(Session, (action.session_id for action in actions))
    calls = []
    for action in actions:
        if action.approval_status is ApprovalStatus.PENDING and (
            tool := TOOLS.get(action.tool_name)  # Only our own tools name records.
        ):
            calls.append(Call(tool, tool.input.parse(action.arguments)))
    await lock(work, calls)
    await preload(work, calls)
    await changes_since(work, actions)


@mutation("approve_actions", locks="action_id", shares_commits=True, prepare=_read_ahead)
async def approve_action(work: Work, input: ApproveActionInput) -> Action | Outside[Action]:
    """Runs a pending call, as the agent. A call that fails stays APPROVED, with `error` set.

    CONFLICT if the action is no longer pending, its tool has been disabled, or it is stale and
    `confirmStale` is not set.
    """
    action = await _undecided(work, input.action_id)
    agent = await work.db.get(Agent, action.agent_id)
    configuration = await configuration_of(work, agent.version_id)
    tool = configuration.tools.get(action.tool_name)
    if tool is None or agent.deleted_at:
        raise Conflict(f"{action.tool_name} has been disabled for {agent.name}.", "actionId")
    session = await work.db.get(Session, action.session_id)
    as_agent = work.acting_as(configuration.actor(agent), session.origin)
    as_agent.secrets |= action.secrets or {}
    edits: dict[str, Any] = {}
    if input.edited_arguments in (None, {}):
        call = Call(tool, tool.input.parse(action.arguments))
    else:
        # The approver now chooses the arguments, so must not gain the agent's other permissions.
        as_agent.actor = replace(
            as_agent.actor, permissions=as_agent.actor.permissions & work.actor.permissions
        )
        call, edits = await _edited(as_agent, tool, action, input.edited_arguments)
    if not input.confirm_stale:
        await _require_fresh(as_agent, action, call)
    elif input.stale_key:
        await _require_fresh(as_agent, action, call, but_for=input.stale_key)
    await keep_lesson(work, action, input.reason, input.remember, as_agent.secrets)
    outcome = await attempt(as_agent, perform(as_agent, call, approved=True))
    columns = (
        edits
        | outcome_columns(work, outcome)
        | {"secrets": as_agent.secrets or None, "blocks": None}
    )
    action = _decide(work, action, ApprovalStatus.APPROVED, input.reason, columns)
    if isinstance(outcome, Outside):
        return Outside(lambda _: send_outside(work.desk, action, outcome), action)
    announce(work, feed.Kind.ACTION_EXECUTED, action)
    return action


@mutation("approve_actions", locks="action_id", shares_commits=True)
async def reject_action(work: Work, input: RejectActionInput) -> Action:
    """Discards a pending call. CONFLICT if the action is no longer pending."""
    action = await _undecided(work, input.action_id)
    session = await work.db.get(Session, action.session_id)
    await keep_lesson(work, action, input.reason, input.remember, action.secrets or {})
    columns = {"blocks": rejected_in(session.chain_id, action.blocks or ""), "expires_at": None}
    return _decide(work, action, ApprovalStatus.REJECTED, input.reason, columns)


async def _undecided(work: Work, action_id: str) -> Action:
    if work.actor.agent_id:
        raise Forbidden("Agents never decide.")
    action = await work.db.get(Action, action_id)
    if (permission := permission_of(action.tool_name)) != ANY_MEMBER:
        work.actor.require(permission)
    if action.approval_status is not ApprovalStatus.PENDING:
        decider = await work.db.find(Member, action.decided_by_id)
        by = f" by {decider.name}" if decider else ""
        raise Conflict(
            f"The action is no longer pending: it is {action.approval_status}{by}.", "actionId"
        )
    if action.expires_at and action.expires_at <= work.now:
        raise Conflict("The action is no longer pending: its deadline has passed.", "actionId")
    return action


async def _require_fresh(
    work: Work, action: Action, call: Call, but_for: str | None = None
) -> None:
    await lock(work, [call])  # So that nothing changes between the comparison and the call.
    [staleness] = await changes_since(work, [action])
    if staleness.key in (None, but_for):
        return
    try:
        await resolve(work, call)
    except NotFound:
        return  # A call whose target is gone can do no harm.
    raise Conflict(
        "Something that this proposal depends on has changed since it was made. "
        "See its `staleReasons`, and approve with `confirmStale` if it should still run.",
        "confirmStale",
    )


async def _edited(
    work: Work, tool: Operation, action: Action, edits: Any
) -> tuple[Call, dict[str, Any]]:
    """Bad edits are the approver's to fix, so they raise and leave the action pending."""
    if not isinstance(edits, dict):
        raise InvalidInput("editedArguments must be an object.", "editedArguments")
    arguments = action.arguments | edits
    work.secrets |= secrets_in(tool, arguments)
    try:
        call = Call(tool, tool.input.parse(arguments))
    except LimitExceeded as error:
        raise InvalidInput(error.message, error.field) from None
    rehearsed = await attempt(work, rehearse(work, call))
    if isinstance(rehearsed, InvalidInput | Forbidden):
        raise rehearsed
    if isinstance(rehearsed, NotFound) and rehearsed.field in edits:
        raise InvalidInput(rehearsed.message, rehearsed.field)
    preview = None if isinstance(rehearsed, DomainError) else rehearsed[0]
    return call, {"edited_arguments": arguments, "preview": preview}


def _decide(
    work: Work, action: Action, status: ApprovalStatus, reason: str | None, columns: dict[str, Any]
) -> Action:
    announce(work, feed.Kind.ACTION_DECIDED, action)
    return work.db.update(
        action,
        approval_status=status,
        decided_by_id=work.actor.member_id,
        decided_at=work.now,
        decision_reason=reason or None,
        **columns,
    )
