"""Decides what becomes of each tool call: it runs, waits for a person, or is refused."""

import logging
import re
from collections.abc import Awaitable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

import msgspec

from domain import feed
from domain.actions.masking import holds_secret, masked
from domain.actions.outcomes import announce, outcome_columns
from domain.actions.previews import is_beyond_confinement, preview_of
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.agents.records import DISABLED, PermissionMode
from domain.agents.toolbox import has_effect
from domain.agents.versions import Configuration
from domain.autonomy.dry_runs import pretend
from domain.autonomy.ruling import rule_on
from domain.db import Place
from domain.db.driver import Contention
from domain.db.ids import prefix_of
from domain.db.sql import among
from domain.db.transaction import NeedsSavepoints
from domain.desk import Work
from domain.errors import (
    Conflict,
    DomainError,
    Forbidden,
    InvalidInput,
    Unavailable,
)
from domain.operations.definition import TOOLS, Operation, Outside
from domain.operations.inputs import Input, require_storable
from domain.operations.perform import Call, Held, perform, place_of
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
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.+Z-]+)?")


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
    recorded: dict[str, Action]
    """In a replay, the calls of the session that it replays."""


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
    """A null that the tool ignores, or 70.0 for 70, does not make another call."""
    whole = {
        key: int(each) if isinstance(each, float) and each.is_integer() else each
        for key, each in arguments.items()
        if each is not None or not (name in TOOLS and issubclass(TOOLS[name].input, Input))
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
    changes = (each for each in actions if has_effect(each.tool_name))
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
    mode, place = _mode(caller, request), await _place(work, call)
    asks = mode is PermissionMode.ASK
    columns: dict[str, Any] = {}
    if rules := caller.configuration.version.rules_for(request.name):
        if not caller.session.dry_run and (repeated := _repetition(caller, request)):
            return _refuse(caller, request, repeated)  # No rule overrides a person.
        property_id = place.property_id or caller.session.property_id
        asks, columns = await rule_on(work, call, request.arguments, rules, mode, property_id)
    if caller.session.dry_run:
        return await _pretend(caller, request, call, asks, columns)
    if asks:
        return await _propose(caller, request, call, place, columns)
    if columns.get("rule"):  # No person sees it beforehand, so the log shows what it changed.
        preview = await attempt(work, preview_of(work, call))
        columns["preview"] = None if isinstance(preview, DomainError) else preview
    outcome = await attempt(work, perform(work, call))
    if isinstance(outcome, Held):
        columns |= {"held_reason": outcome.message, "rule": None}
        return await _propose(caller, request, call, place, columns)
    columns |= outcome_columns(work, outcome)
    action = _log(caller, request, ApprovalStatus.AUTO_EXECUTED, place, **columns)
    return Handled(action, outcome if isinstance(outcome, Outside) else None)


def _objection(caller: Caller, request: Request, tool: Operation) -> DomainError | None:
    if request.fingerprint in caller.unknown_calls and tool.has_effect:
        return Conflict(
            "You already sent this call and its outcome is unknown, so it was not sent again."
        )
    if caller.work.secrets and tool.has_effect and not tool.keeps_secrets:
        for name, value in request.arguments.items():
            # Another system's tool may take a PIN as a number.
            is_open = _is_free_text(value) or (tool.schema is not None and type(value) is int)
            if (
                is_open
                and name not in tool.secret_fields
                and holds_secret(value, caller.work.secrets)
            ):
                return InvalidInput(
                    f"{name} may not hold a door code or password. Leave that out.",
                    name,
                )
    return None


def _is_free_text(value: Any) -> bool:
    """One of our ids or a time may hold a short secret by chance, so neither is searched."""
    if isinstance(value, str):
        return not (prefix_of(value) or _TIME.fullmatch(value))
    if isinstance(value, list):
        return not all(isinstance(each, str) and not _is_free_text(each) for each in value)
    return isinstance(value, dict)


def _repetition(caller: Caller, request: Request) -> Conflict | None:
    if request.fingerprint in caller.blocked:
        return Conflict("The same proposal is already waiting for a person.")
    if rejected_in(caller.session.chain_id, request.fingerprint) in caller.blocked:
        return Conflict("A person has rejected this same proposal.")
    return None


async def _propose(
    caller: Caller, request: Request, call: Call, place: Place, columns: dict[str, Any]
) -> Handled:
    work = caller.work
    if repeated := _repetition(caller, request):
        return _refuse(caller, request, repeated)
    stay_ids = (place.reservation_id, caller.session.reservation_id)
    preview = await attempt(work, preview_of(work, call, stay_ids))
    if isinstance(preview, DomainError):
        return _refuse(caller, request, preview)
    caller.blocked.add(request.fingerprint)
    minutes = caller.configuration.version.tools[request.name].deadline_minutes
    action = _log(
        caller,
        request,
        ApprovalStatus.PENDING,
        place,
        **columns | {"preview": preview},
        beyond_confinement=await is_beyond_confinement(work, call),
        blocks=request.fingerprint,
        expires_at=work.now + timedelta(minutes=minutes) if minutes else None,
    )
    return Handled(action)


async def _pretend(
    caller: Caller, request: Request, call: Call, asks: bool, columns: dict[str, Any]
) -> Handled:
    work, recorded = caller.work, caller.recorded.get(request.fingerprint)
    pretended = await attempt(work, pretend(work, call, asks, recorded))
    if isinstance(pretended, DomainError):
        return _refuse(caller, request, pretended)
    status, outcome = pretended
    return Handled(_log(caller, request, status, await _place(work, call), **columns | outcome))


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
    # A name that the model made up is its own text, and this column is not encrypted.
    name = request.name if request.fingerprint else masked(request.name, work.secrets, None)
    action = work.db.insert(
        Action,
        agent_id=session.agent_id,
        session_id=session.id,
        lane_id=session.proposal_lane_id,
        turn=session.turn_count + 1,
        sandbox=session.sandbox,
        tool_name=name,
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
    if action.approval_status in (ApprovalStatus.PENDING, ApprovalStatus.WOULD_ASK):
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
