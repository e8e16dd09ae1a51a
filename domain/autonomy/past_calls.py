"""Runs approval rules over the action log, as if they had been in force all along."""

import asyncio
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from time import monotonic
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import msgspec
import pydantic
import sqlalchemy as sa

from domain.access.records import organization_of
from domain.actions.records import Action, ApprovalStatus, Facts
from domain.agents.records import ApprovalRule, PermissionMode
from domain.autonomy import facts
from domain.autonomy.conditions import Verdict, judge, mentioned_in
from domain.autonomy.ruling import HOUR
from domain.db.sql import among
from domain.db.types import Sealed
from domain.desk import Work
from domain.errors import LimitExceeded
from domain.operations.definition import Operation
from domain.rentals.records import Property, Reservation

_PAGE = 5_000
_SECONDS_BEFORE_YIELDING = 0.02
_SECONDS_AT_MOST = 20
_OBSERVED = {"target", "property", "occupied"}
_CLOCK = ("hour", "minute", "weekday")
_NOT_JUDGED = (ApprovalStatus.REFUSED, ApprovalStatus.WOULD_RUN, ApprovalStatus.WOULD_ASK)

_decode_facts = msgspec.json.Decoder(Facts).decode


class PastCall(NamedTuple):
    id: str
    status: ApprovalStatus
    was_edited: bool
    beyond_confinement: bool
    property_id: str | None
    created_at: datetime
    arguments: msgspec.Raw
    facts: msgspec.Raw | None

    @property
    def was_objected_to(self) -> bool:
        return self.was_edited or self.status is ApprovalStatus.REJECTED


# Left as JSON, so that equal calls are recognised and judged once.
_UNPARSED = Sealed(msgspec.Raw)
_NEWEST = (
    Action.select(
        Action.id,
        Action.approval_status,
        Action.edited_arguments.is_not(None).label("was_edited"),
        Action.beyond_confinement,
        Action.property_id,
        Action.created_at,
        sa.type_coerce(Action.arguments, _UNPARSED),
        sa.type_coerce(
            sa.case((sa.bindparam("observed", type_=sa.Boolean), Action.facts)), _UNPARSED
        ).label("facts"),
    )
    .where(
        Action.id < sa.bindparam("before"),
        Action.agent_id + "" == sa.bindparam("agent"),  # Keeps the planner to the order of ids.
        Action.tool_name == sa.bindparam("tool"),
        ~among(Action.approval_status, _NOT_JUDGED),
    )
    .order_by(Action.id.desc())
    .limit(sa.bindparam("limit", type_=sa.Integer))
)
_STAYS_SINCE = (
    Reservation.select(Reservation.property_id, Reservation.check_in_at, Reservation.check_out_at)
    .where(Reservation.check_out_at > sa.bindparam("since"), facts.TAKES_THE_HOME)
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
        before, limit = (
            calls[-1].id if calls else f"{Action.prefix}_g",
            min(_PAGE, most - len(calls)),
        )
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
    needed = mentioned_in(rules)
    past = await _Past.read(work, tool, calls, needed)
    clock_parts = [name for name in _CLOCK if name in needed]
    counts_runs = "runsInLastHour" in needed
    known: dict[tuple[object, ...], Verdict] = {}
    runs: deque[datetime] = deque()
    verdicts, held = [], Verdict(True)
    began = last_yielded = monotonic()
    for call in calls:
        changing: dict[str, Any] = {}
        if clock_parts:
            clock = facts.clock_at(call.created_at, past.zones[call.property_id])
            changing = {name: clock[name] for name in clock_parts}
        if counts_runs:
            while runs and runs[0] <= call.created_at - HOUR:
                runs.popleft()
            changing["runsInLastHour"] = len(runs)
        key = (past.likeness(call), *changing.values())
        if (verdict := known.get(key)) is None:
            verdict = known[key] = judge(rules, mode, past.variables(call) | changing)
            if (now := monotonic()) - last_yielded > _SECONDS_BEFORE_YIELDING:
                if now - began > _SECONDS_AT_MOST:
                    raise LimitExceeded("condition: takes too long to work out.", "condition")
                await asyncio.sleep(0)
                last_yielded = monotonic()
        if call.beyond_confinement and not verdict.asks:
            verdict = held
        if counts_runs and not verdict.asks:
            runs.append(call.created_at)
        verdicts.append(verdict)
    return verdicts


class _Past:
    """Works out the facts of a call that was made before its tool had rules to record them."""

    def __init__(self, tool: Operation, needed: set[str]) -> None:
        self._tool = tool
        self._uses_arguments = not needed.isdisjoint(("args", "target"))
        self._needed = needed
        self._is_observed = not _OBSERVED.isdisjoint(needed)
        self._homes: dict[str | None, dict[str, Any]] = {None: {}}
        self._targets: dict[bytes, dict[str, Any]] = {}
        self._stays: dict[str, tuple[list[datetime], list[datetime]]] = {}
        self.zones: dict[str | None, ZoneInfo] = {}

    @staticmethod
    async def read(
        work: Work, tool: Operation, calls: Sequence[PastCall], needed: set[str]
    ) -> "_Past":
        past = _Past(tool, needed)
        past.zones[None] = (await organization_of(work)).zone
        for home in await work.db.get_all(Property, filter(None, {c.property_id for c in calls})):
            past.zones[home.id] = ZoneInfo(home.timezone)
            past._homes[home.id] = facts.outline_of(home)
        if "occupied" in needed:
            await past._read_stays(work, calls[0].created_at)
        if "target" in needed:
            await past._read_targets(work, calls)
        return past

    def likeness(self, call: PastCall) -> object:
        """Equal for calls that the rules cannot tell apart, the time aside."""
        arguments = bytes(call.arguments) if self._uses_arguments else None
        if not self._is_observed:
            return arguments
        if call.facts is not None:
            return arguments, bytes(call.facts)
        home = call.property_id if "property" in self._needed else None
        return arguments, home, self._was_occupied(call)

    def variables(self, call: PastCall) -> dict[str, Any]:
        variables = {}
        if self._is_observed and call.facts is not None:
            variables = facts.variables_of(_decode_facts(call.facts))
        elif self._is_observed:
            target = self._targets.get(bytes(call.arguments), {})
            home = self._homes[call.property_id]
            variables = facts.variables_of(Facts(target, home, self._was_occupied(call)))
        if "args" in self._needed:
            variables["args"] = arguments_in(self._tool, call)
        return variables

    def _was_occupied(self, call: PastCall) -> bool | None:
        if call.property_id is None:
            return None
        starts, latest_ends = self._stays.get(call.property_id, ((), ()))
        begun = bisect_right(starts, call.created_at)
        return begun > 0 and latest_ends[begun - 1] > call.created_at

    async def _read_stays(self, work: Work, since: datetime) -> None:
        spans = defaultdict(list)
        for property_id, start, end in await work.db.rows(_STAYS_SINCE, since=since):
            spans[property_id].append((start, end))
        for property_id, stays in spans.items():
            starts, ends = zip(*stays, strict=True)
            self._stays[property_id] = list(starts), list(accumulate(ends, max))

    async def _read_targets(self, work: Work, calls: Sequence[PastCall]) -> None:
        field = self._tool.locks or ""
        if kind := self._tool.references.get(field):
            name = self._tool.input.model_fields[field].alias
            distinct = {bytes(call.arguments) for call in calls if call.facts is None}
            ids = {each: msgspec.json.decode(each).get(name) for each in distinct}
            found = await work.db.get_all(kind, filter(None, set(ids.values())))
            identities = {each.id: facts.identity_of(each) for each in found}
            self._targets = {each: identities.get(ids[each], {}) for each in distinct}


def arguments_in(tool: Operation, call: PastCall) -> dict[str, Any]:
    """None at all, if the tool no longer takes them or they have been erased."""
    try:
        return facts.arguments_of(tool, msgspec.json.decode(call.arguments))
    except pydantic.ValidationError:
        return {}
