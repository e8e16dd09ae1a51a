"""Sets a replay's sessions beside those that they replay."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import StrEnum
from functools import partial
from typing import Any

from domain.actions.records import Action, ApprovalStatus
from domain.actions.repeats import logged_fingerprint
from domain.agents.toolbox import has_effect, toolbox
from domain.agents.usage import estimated_cost
from domain.autonomy.records import Replay
from domain.desk import Work
from domain.events.records import Event, EventStatus
from domain.operations.definition import Operation
from domain.operations.inputs import Long, Output, about
from domain.sessions.records import Session
from domain.sessions.replaying import calls_in


class ReplayStatus(StrEnum):
    """A RUNNING replay may be waiting for the agent's budget."""

    RUNNING = "RUNNING"
    COMPLETED = "COMPLETED"
    CANCELLED = "CANCELLED"


class CallDifference(StrEnum):
    """CHANGED is the same tool on the same records, with other arguments."""

    SAME = "SAME"
    CHANGED = "CHANGED"
    DROPPED = "DROPPED"
    NEW = "NEW"


class ComparedCall(Output):
    """A call that changes something, then and under the draft."""

    difference: CallDifference = about("How the two compare.")
    original: Action | None = about("Null if it is NEW.")
    replayed: Action | None = about("Null if it was DROPPED.")


class ComparedSession(Output):
    """A past session and its replay."""

    original: Session | None = about("Null once retention has removed it.")
    replayed: Session | None = about("The latest attempt. Null until one starts.")
    status: EventStatus = about(
        "PROCESSED once it has been replayed, and SKIPPED if it will not be."
    )
    calls: list[ComparedCall] = about("Empty until it is PROCESSED.")


class Recurrence(Output):
    """What became of some past proposals under the draft."""

    total: int = about("How many there were, in the sessions replayed so far.")
    same: int = about("Those that would come again unchanged.")
    changed: int = about("Those that would come again with other arguments.")


class Spending(Output):
    """What one side of the sessions replayed so far has cost."""

    tokens: Long = about("Every token.")
    estimated_cost: Decimal | None = about("In US dollars. Null if a model's price is unknown.")


class ReplayOutcome(Output):
    """How far a replay has come, and what it shows."""

    status: ReplayStatus = about("Whether more is to come.")
    session_count: int = about("The sessions to replay.")
    finished_count: int = about("Those that are done or skipped.")
    approved: Recurrence = about("Proposals that people approved.")
    rejected: Recurrence = about("Proposals that people rejected.")
    new_call_count: int = about("Calls that only the draft makes.")
    original: Spending = about("The past sessions.")
    replayed: Spending = about("Their replays.")
    sessions: list[ComparedSession] = about("Each pair.")


async def outcomes_of(work: Work, replays: list[Replay]) -> list[ReplayOutcome]:
    pairs = [pair for replay in replays for pair in replay.event_ids.items()]
    events = await work.db.get_all(Event, (event_id for _, event_id in pairs))
    ids = {session_id for session_id, _ in pairs} | {i for each in events for i in each.session_ids}
    await work.db.preload(Session, ids)
    actions = [each for each in await calls_in(work, list(ids)) if has_effect(each.tool_name)]
    changes: dict[str, list[Action]] = defaultdict(list)
    for action in actions:
        changes[action.session_id].append(action)
    tools = await toolbox(work, {each.tool_name for each in actions})
    meanings = {each.id: _meaning(work, tools, each) for each in actions}
    compared = partial(_compared, work, changes, meanings)
    return [
        _outcome(replay, [compared(*pair) for pair in replay.event_ids.items()])
        for replay in replays
    ]


def _meaning(work: Work, tools: dict[str, Operation], action: Action) -> str:
    """Equal for calls that mean the same. One that is not valid today has only its spelling."""
    meaning = logged_fingerprint(work, tools, action, action.arguments)
    return meaning or json.dumps([action.tool_name, action.arguments], sort_keys=True)


def _compared(
    work: Work,
    changes: dict[str, list[Action]],
    meanings: dict[str, str],
    session_id: str,
    event_id: str,
) -> ComparedSession:
    event = work.db.already_read(Event, event_id)
    status, attempts = (event.status, event.session_ids) if event else (EventStatus.SKIPPED, [])
    replayed = [action for each in attempts for action in changes[each]]
    # An attempt that started afresh has made the calls of the one before it again.
    if len(attempts) > 1:
        replayed = list({meanings[each.id]: each for each in replayed}.values())
    is_done = status is EventStatus.PROCESSED
    return ComparedSession(
        original=work.db.already_read(Session, session_id),
        replayed=work.db.already_read(Session, attempts[-1]) if attempts else None,
        status=status,
        calls=_paired(changes[session_id], replayed, meanings) if is_done else [],
    )


def _paired(
    originals: list[Action], replayed: list[Action], meanings: dict[str, str]
) -> list[ComparedCall]:
    likenesses: dict[CallDifference, Callable[[Action], Any]] = {
        CallDifference.SAME: lambda action: meanings[action.id],
        CallDifference.CHANGED: lambda action: (action.tool_name, _records_named(action)),
    }
    partners: dict[str, tuple[CallDifference, Action | None]] = {}
    unpaired = list(replayed)
    for difference, likeness in likenesses.items():
        for original in originals:
            alike = (each for each in unpaired if likeness(each) == likeness(original))
            if original.id not in partners and (partner := next(alike, None)):
                partners[original.id] = difference, partner
                unpaired.remove(partner)
    calls = []
    for original in originals:
        difference, partner = partners.get(original.id, (CallDifference.DROPPED, None))
        calls.append(ComparedCall(difference=difference, original=original, replayed=partner))
    return calls + [
        ComparedCall(difference=CallDifference.NEW, original=None, replayed=each)
        for each in unpaired
    ]


def _records_named(action: Action) -> dict[str, Any]:
    arguments = action.arguments if isinstance(action.arguments, dict) else {}
    return {name: value for name, value in arguments.items() if name.endswith("Id")}


def _outcome(replay: Replay, sessions: list[ComparedSession]) -> ReplayOutcome:
    done = [each for each in sessions if each.status is EventStatus.PROCESSED]
    finished = len(done) + sum(each.status is EventStatus.SKIPPED for each in sessions)
    calls = [call for each in done for call in each.calls]
    status = ReplayStatus.COMPLETED if finished == len(sessions) else ReplayStatus.RUNNING
    return ReplayOutcome(
        status=ReplayStatus.CANCELLED if replay.cancelled_at else status,
        session_count=len(sessions),
        finished_count=finished,
        approved=_recurrence(calls, ApprovalStatus.APPROVED),
        rejected=_recurrence(calls, ApprovalStatus.REJECTED),
        new_call_count=sum(call.difference is CallDifference.NEW for call in calls),
        original=_spending([each.original for each in done if each.original]),
        replayed=_spending([each.replayed for each in done if each.replayed]),
        sessions=sessions,
    )


def _recurrence(calls: Sequence[ComparedCall], decision: ApprovalStatus) -> Recurrence:
    fates = [c.difference for c in calls if c.original and c.original.approval_status is decision]
    return Recurrence(
        total=len(fates),
        same=fates.count(CallDifference.SAME),
        changed=fates.count(CallDifference.CHANGED),
    )


def _spending(sessions: Sequence[Session]) -> Spending:
    costs = [estimated_cost(each.model, each.tokens) for each in sessions]
    return Spending(
        tokens=sum(each.tokens.total for each in sessions),
        estimated_cost=None if None in costs else sum(filter(None, costs), Decimal()),
    )
