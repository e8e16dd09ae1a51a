"""Decides what becomes of each tool call: it runs, waits for a person, or is refused."""

import logging
from collections.abc import Awaitable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec

from domain import feed
from domain.actions.masking import holds_secret, masked
from domain.actions.outcomes import announce, outcome_columns
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.agents.records import DISABLED, PermissionMode
from domain.agents.versions import Configuration
from domain.db import Place
from domain.db.driver import Contention
from domain.db.sql import among
from domain.db.transaction import NeedsSavepoints
from domain.desk import Work
from domain.errors import (
    Conflict,
    DomainError,
    Forbidden,
    InvalidInput,
    OutsideFailure,
    Unavailable,
)
from domain.operations.definition import TOOLS, Operation, Outside
from domain.operations.inputs import require_storable
from domain.operations.perform import Call, Held, is_within_confinement, perform, place_of, resolve
from domain.operations.preview import Preview, rehearse, summarize
from domain.sessions.records import Session

logger = logging.getLogger(__name__)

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
_LONGEST_UNSTORABLE = 2000


class Request(NamedTuple):
    """A tool call, checked as far as it can be without the database."""

    name: str
    arguments: Any
    call: Call | DomainError
    fingerprint: str
    """Equal for equal calls by one agent."""


class Handled(NamedTuple):
    action: Action
    outside: Outside[Any] | None = None
    repeat_of: Action | None = None


@dataclass
class Caller:
    """One turn of one session."""

    work: Work
    configuration: Configuration
    session: Session
    blocked: set[str]
    already_ran: dict[str, Action]
    unknown_calls: Collection[str]


def check(work: Work, configuration: Configuration, name: str, arguments: Any) -> Request:
    name = ascii(name)[1:-1][:200]
    try:
        require_storable(arguments)
    except DomainError as error:
        return Request(name, {"unreadable": _quoted(arguments)}, error, "")
    try:
        if name not in configuration.tools:
            raise Forbidden(f"{name} is not one of your tools.")
        tool = configuration.tools[name]
        call = Call(tool, tool.input.parse(arguments))
    except DomainError as error:
        return Request(name, {} if arguments is None else arguments, error, "")
    return Request(
        name, arguments, call, fingerprint(work, configuration.version.agent_id, name, arguments)
    )


def fingerprint(work: Work, agent_id: str, name: str, arguments: dict[str, Any]) -> str:
    whole = {
        key: int(each) if isinstance(each, float) and each.is_integer() else each
        for key, each in arguments.items()
    }
    return work.desk.database.cipher.digest(
        msgspec.json.encode([agent_id, name, whole], order="sorted")
    )


def rejected_in(chain_id: str, fingerprint: str) -> str:
    return f"{fingerprint}/{chain_id}"


async def blocked_among(work: Work, requests: Iterable[tuple[Session, Request]]) -> set[str]:
    keys = {
        key
        for session, each in requests
        for key in (each.fingerprint, rejected_in(session.chain_id, each.fingerprint))
    }
    return set(await work.db.values(_BLOCKING, keys=keys)) if keys else set()


async def finished_changes(work: Work, session_ids: Sequence[str]) -> list[Action]:
    """What these sessions changed, or may have."""
    actions = await work.db.all(Action, _MAY_HAVE_RUN, sessions=session_ids) if session_ids else []
    changes = (
        each for each in actions if each.tool_name not in TOOLS or TOOLS[each.tool_name].has_effect
    )
    return sorted(changes, key=lambda each: each.id)


def secrets_in(tool: Operation | None, arguments: Any) -> dict[str, str]:
    if tool is None or not isinstance(arguments, dict):
        return {}
    given = ((arguments.get(name), permission) for name, permission in tool.secret_fields.items())
    return {
        str(value).strip(): permission
        for value, permission in given
        if value and str(value).strip()
    }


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


async def handle(caller: Caller, request: Request) -> Handled:
    work, call = caller.work, request.call
    work.secrets |= secrets_in(TOOLS.get(request.name), request.arguments)
    if isinstance(call, DomainError):
        return _refuse(caller, request, call)
    if earlier := caller.already_ran.get(request.fingerprint):
        repeat = Conflict(
            f"An earlier attempt already made this call ({earlier.id}), so it was not run again."
        )
        return _refuse(caller, request, repeat)._replace(repeat_of=earlier)
    if objection := _objection(caller, request, call.operation):
        return _refuse(caller, request, objection)
    if _mode(caller, request) is PermissionMode.ASK:
        return await _propose(caller, request, call, None)
    place = await _place(work, call)
    outcome = await attempt(work, perform(work, call))
    if isinstance(outcome, Held):
        return await _propose(caller, request, call, outcome.message)
    action = _log(
        caller, request, ApprovalStatus.AUTO_EXECUTED, place, **outcome_columns(work, outcome)
    )
    return Handled(action, outcome if isinstance(outcome, Outside) else None)


def _objection(caller: Caller, request: Request, tool: Operation) -> DomainError | None:
    if request.fingerprint in caller.unknown_calls and tool.has_effect:
        return Conflict(
            "You already sent this call and its outcome is unknown, so it was not sent again."
        )
    if caller.work.secrets and tool.has_effect and not tool.keeps_secrets:
        for name, value in request.arguments.items():
            is_text = isinstance(value, str | list) and name not in tool.secret_fields
            if (
                is_text
                and not name.endswith(("At", "Id", "Ids"))
                and holds_secret(value, caller.work.secrets)
            ):
                return InvalidInput(
                    f"{name} may not hold a door code or password. Leave that out.",
                    name,
                )
    return None


async def _propose(
    caller: Caller, request: Request, call: Call, held_reason: str | None
) -> Handled:
    work = caller.work
    if request.fingerprint in caller.blocked:
        return _refuse(
            caller, request, Conflict("The same proposal is already waiting for a person.")
        )
    if rejected_in(caller.session.chain_id, request.fingerprint) in caller.blocked:
        return _refuse(caller, request, Conflict("A person has rejected this same proposal."))
    preview = await attempt(work, _preview(work, call))
    if isinstance(preview, DomainError):
        return _refuse(caller, request, preview)
    caller.blocked.add(request.fingerprint)
    minutes = caller.configuration.version.tools[request.name].deadline_minutes
    action = _log(
        caller,
        request,
        ApprovalStatus.PENDING,
        await _place(work, call),
        held_reason=held_reason,
        preview=preview,
        blocks=request.fingerprint,
        expires_at=work.now + timedelta(minutes=minutes) if minutes else None,
    )
    return Handled(action)


async def _preview(work: Work, call: Call) -> Preview:
    try:
        return (await rehearse(work, call))[0]
    except (InvalidInput, Conflict, Forbidden, OutsideFailure):
        records = await resolve(work, call)
        if not call.operation.has_effect or await is_within_confinement(work, call, records):
            raise
        # Why it would fail could tell a guest about another stay, so a person gets it as it is.
        return Preview(await summarize(work, call), [])


async def _place(work: Work, call: Call) -> Place:
    known = [
        (name, await work.db.find(kind, record_id)) for name, kind, record_id in call.references()
    ]
    return place_of((name, record) for name, record in known if record)


def _mode(caller: Caller, request: Request) -> PermissionMode:
    return caller.configuration.version.tools.get(request.name, DISABLED).mode


def _refuse(caller: Caller, request: Request, error: DomainError) -> Handled:
    return Handled(_log(caller, request, ApprovalStatus.REFUSED, Place(), error=error.message))


def _log(
    caller: Caller, request: Request, status: ApprovalStatus, place: Place, **columns: Any
) -> Action:
    work, session = caller.work, caller.session
    if place.property_id is None or (
        place.property_id == session.property_id and not place.reservation_id
    ):
        place = Place(session.property_id, session.reservation_id)
    action = work.db.insert(
        Action,
        agent_id=session.agent_id,
        session_id=session.id,
        lane_id=session.proposal_lane_id,
        turn=session.turn_count + 1,
        sandbox=session.sandbox,
        tool_name=request.name,
        arguments=request.arguments,
        permission_mode=_mode(caller, request),
        approval_status=status,
        secrets=dict(work.secrets) or None,
        created_at=work.now,
        **place._asdict(),
        **columns,
    )
    is_proposal = status is ApprovalStatus.PENDING
    announce(work, feed.Kind.ACTION_PROPOSED if is_proposal else feed.Kind.SESSION_ACTION, action)
    return action


def answer(action: Action) -> tuple[str, bool]:
    """What the model is told of an action, and whether that is an error."""
    told: Any = action.result
    if action.approval_status is ApprovalStatus.PENDING:
        told = {
            "status": "PROPOSED",
            "note": "This has not run. It is proposed, and waits for a person to approve it.",
        }
    elif action.execution_status in (ExecutionStatus.RUNNING, ExecutionStatus.UNKNOWN):
        return (
            f"The outcome is unknown. Do not send this call again. {action.error or ''}".strip(),
            True,
        )
    elif action.error:
        return action.error, True
    return msgspec.json.encode(told).decode(), False


def answer_again(earlier: Action) -> tuple[str, bool]:
    content, is_error = answer(earlier)
    return masked(content, earlier.secrets, None), is_error


def _quoted(arguments: Any) -> str:
    try:
        return ascii(arguments)[:_LONGEST_UNSTORABLE]
    except (RecursionError, ValueError):
        return "(too large to show)"
