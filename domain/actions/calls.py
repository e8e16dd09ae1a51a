"""Decides what becomes of each tool call: it runs, waits for a person, or is refused."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from domain import feed
from domain.actions.checking import Request
from domain.actions.masking import masked
from domain.actions.outcomes import announce, attempt, outcome_columns
from domain.actions.previews import is_beyond_confinement, preview_of
from domain.actions.records import Action, ApprovalStatus
from domain.actions.repeats import rejected_in
from domain.actions.secrets import leaking_argument
from domain.agents.records import DISABLED, PermissionMode
from domain.agents.versions import Configuration
from domain.autonomy.dry_runs import pretend
from domain.autonomy.ruling import rule_on
from domain.db import Place
from domain.desk import Work
from domain.errors import Conflict, DomainError, InvalidInput
from domain.operations.definition import Operation, Outside
from domain.operations.perform import Call, Held, perform, place_of
from domain.sessions.records import Session


class Handled(NamedTuple):
    action: Action
    outside: Outside[Any] | None = None
    repeat_of: Action | None = None


@dataclass
class Caller:
    """One turn of one session. Calls are known by their fingerprints."""

    work: Work
    configuration: Configuration
    session: Session
    blocked: set[str]
    """Proposals that are pending, or were rejected in a chain."""
    already_ran: dict[str, Action]
    """The changes that earlier attempts at its events made."""
    unknown_calls: Collection[str]
    recorded: dict[str, Action]
    """In a replay, the calls of the session that it replays."""


async def handle(caller: Caller, request: Request) -> Handled:
    work, call = caller.work, request.call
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
        return await _pretend(caller, request, call, place, asks, columns)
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
    if not tool.has_effect:
        return None
    if request.fingerprint in caller.unknown_calls:
        return Conflict(
            "You already sent this call and its outcome is unknown, so it was not sent again."
        )
    if name := leaking_argument(tool, request.arguments, caller.work.secrets):
        return InvalidInput(f"{name} may not hold a door code or password. Leave that out.", name)
    return None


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
    caller: Caller, request: Request, call: Call, place: Place, asks: bool, columns: dict[str, Any]
) -> Handled:
    work, recorded = caller.work, caller.recorded.get(request.fingerprint)
    pretended = await attempt(work, pretend(work, call, asks, recorded))
    if isinstance(pretended, DomainError):
        return _refuse(caller, request, pretended)
    status, outcome = pretended
    return Handled(_log(caller, request, status, place, **columns | outcome))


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
