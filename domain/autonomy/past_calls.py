"""Runs approval rules over the action log, as if they had been in force all along."""

import asyncio
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from time import monotonic
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import sqlalchemy as sa
from pydantic.alias_generators import to_camel

from domain.access.records import organization_of
from domain.actions.records import Action, ApprovalStatus, Facts
from domain.agents.records import ApprovalRule, PermissionMode
from domain.autonomy import facts
from domain.autonomy.conditions import Verdict, arguments_named_in, counts_runs, judge, mentioned_in
from domain.autonomy.facts import Json
from domain.autonomy.ruling import HOUR
from domain.db.sql import among, often_common, planned_each_time
from domain.desk import Work
from domain.errors import LimitExceeded
from domain.operations.definition import Operation
from domain.rentals.records import Property, Reservation

_PAGE = 5_000
_CALLS_BETWEEN_PAUSES = 500
_SECONDS_AT_MOST = 20
_AFTER_EVERY_ID = f"{Action.prefix}_g"
_OBSERVED = {"target", "property", "occupied"}
_NOT_JUDGED = (ApprovalStatus.REFUSED, ApprovalStatus.WOULD_RUN, ApprovalStatus.WOULD_ASK)

_encode = msgspec.json.Encoder().encode


class PastCall(NamedTuple):
    id: str
    status: ApprovalStatus
    was_edited: bool
    beyond_confinement: bool
    property_id: str | None
    created_at: datetime
    arguments: Json
    facts: Facts | None

    @property
    def was_approved_unedited(self) -> bool:
        return self.status is ApprovalStatus.APPROVED and not self.was_edited

    @property
    def was_objected_to(self) -> bool:
        return self.was_edited or self.status is ApprovalStatus.REJECTED


_NEWEST = planned_each_time(
    Action.select(
        Action.id,
        Action.approval_status,
        Action.edited_arguments.is_not(None).label("was_edited"),
        Action.beyond_confinement,
        Action.property_id,
        Action.created_at,
        Action.arguments,
        sa.case((sa.bindparam("observed", type_=sa.Boolean), Action.facts)).label("facts"),
    )
    .where(
        Action.id < sa.bindparam("before"),
        often_common(Action.agent_id) == sa.bindparam("agent"),
        Action.tool_name == sa.bindparam("tool"),
        ~among(Action.approval_status, _NOT_JUDGED),
    )
    .order_by(Action.id.desc())
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_STAYS = (
    Reservation.select(Reservation.property_id, Reservation.check_in_at, Reservation.check_out_at)
    .where(
        among(Reservation.property_id, "homes"),
        Reservation.check_out_at > sa.bindparam("since"),
        Reservation.check_in_at <= sa.bindparam("until"),
        facts.TAKES_THE_HOME,
    )
    .order_by(Reservation.check_in_at)
)


def needs_observing(rules: Sequence[ApprovalRule]) -> bool:
    return not _OBSERVED.isdisjoint(mentioned_in(rules))


async def past_calls(
    work: Work, agent_id: str, tool: Operation, most: int, *, observed: bool
) -> list[PastCall]:
    """The newest, oldest first. Their recorded facts come along only if `observed`."""
    calls: list[PastCall] = []
    wanted = {"agent": agent_id, "tool": tool.tool, "observed": observed}
    while len(calls) < most:
        before = calls[-1].id if calls else _AFTER_EVERY_ID
        limit = min(_PAGE, most - len(calls))
        rows = await work.db.rows(_NEWEST, before=before, limit=limit, **wanted)
        calls += map(PastCall._make, rows)
        if len(rows) < limit:
            break
    return calls[::-1]


async def judge_again(
    work: Work,
    tool: Operation,
    mode: PermissionMode,
    rules: Sequence[ApprovalRule],
    calls: Sequence[PastCall],
) -> list[Verdict]:
    if not calls:
        return []
    past = _Past(tool, rules)
    await past.read(work, calls)
    is_counting = counts_runs(rules)
    known: dict[bytes, Verdict] = {}
    runs: deque[datetime] = deque()
    verdicts, deadline = [], monotonic() + _SECONDS_AT_MOST
    for start in range(0, len(calls), _CALLS_BETWEEN_PAUSES):
        some = calls[start : start + _CALLS_BETWEEN_PAUSES]
        for call, variables in zip(some, past.variables(some), strict=True):
            if is_counting:
                while runs and runs[0] <= call.created_at:
                    runs.popleft()
                variables["runsInLastHour"] = len(runs)
            if (verdict := known.get(key := _encode(variables))) is None:
                verdict = known[key] = judge(rules, mode, variables)
            if call.beyond_confinement and not verdict.asks:
                verdict = Verdict(asks=True)
            if is_counting and not verdict.asks:
                runs.append(call.created_at + HOUR)
            verdicts.append(verdict)
        if monotonic() > deadline:
            raise LimitExceeded("condition: takes too long to work out.", "condition")
        await asyncio.sleep(0)
    return verdicts


class _Past:
    """Gives a past call's variables. Facts that no rule recorded come from today's records."""

    def __init__(self, tool: Operation, rules: Sequence[ApprovalRule]) -> None:
        self._tool = tool
        self._needed = mentioned_in(rules)
        self._arguments = arguments_named_in(rules)
        self._target_field = to_camel(tool.locks or "")
        self._zones: dict[str | None, ZoneInfo] = {}
        self._homes: dict[str | None, Json] = {None: {}}
        self._targets: dict[str, Json] = {}
        self._stays: dict[str, tuple[list[datetime], list[datetime]]] = {}

    async def read(self, work: Work, calls: Sequence[PastCall]) -> None:
        """Only the records that these rules need for these calls."""
        unrecorded = [call for call in calls if not call.facts]
        if "property" in self._needed or self._needed & facts.CLOCK.keys():
            self._zones[None] = (await organization_of(work)).zone
            for home in await work.db.get_all(Property, _property_ids(calls)):
                self._zones[home.id] = ZoneInfo(home.timezone)
                self._homes[home.id] = facts.outline_of(home)
        if "occupied" in self._needed and unrecorded:
            await self._read_stays(work, unrecorded)
        if "target" in self._needed and (kind := self._tool.references.get(self._tool.locks or "")):
            ids = {call.arguments.get(self._target_field) for call in unrecorded}
            found = await work.db.get_all(kind, filter(None, ids))
            self._targets = {each.id: facts.identity_of(each) for each in found}

    def variables(self, calls: Sequence[PastCall]) -> list[Json]:
        """Only those that the rules mention, so that calls alike in them are judged once."""
        tool, needed = self._tool, self._needed
        pairs: list[tuple[PastCall, Json]] = [(call, {}) for call in calls]
        if "args" in needed:
            for call, each in pairs:
                each["args"] = facts.arguments_of(tool, call.arguments, self._arguments)
        for name in needed & facts.CLOCK.keys():
            of = facts.CLOCK[name]
            for call, each in pairs:
                each[name] = of(call.created_at.astimezone(self._zones[call.property_id]))
        if "target" in needed:
            for call, each in pairs:
                today = self._targets.get(call.arguments.get(self._target_field, ""), {})
                each["target"] = call.facts.target if call.facts else today
        if "property" in needed:
            for call, each in pairs:
                today = self._homes[call.property_id]
                each["property"] = call.facts.property if call.facts else today
        if "occupied" in needed:
            for call, each in pairs:
                if call.property_id:
                    each["occupied"] = call.facts.occupied if call.facts else self._was_booked(call)
        return [each for _, each in pairs]

    def _was_booked(self, call: PastCall) -> bool:
        starts, latest_ends = self._stays.get(call.property_id or "", ((), ()))
        begun = bisect_right(starts, call.created_at)
        return begun > 0 and latest_ends[begun - 1] > call.created_at

    async def _read_stays(self, work: Work, calls: Sequence[PastCall]) -> None:
        times, spans = [call.created_at for call in calls], defaultdict(list)
        for property_id, start, end in await work.db.rows(
            _STAYS, homes=_property_ids(calls), since=min(times), until=max(times)
        ):
            spans[property_id].append((start, end))
        for property_id, stays in spans.items():
            starts, ends = zip(*stays, strict=True)
            self._stays[property_id] = list(starts), list(accumulate(ends, max))


def _property_ids(calls: Sequence[PastCall]) -> set[str]:
    return {call.property_id for call in calls if call.property_id}
