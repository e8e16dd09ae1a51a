"""Writes a session's first message.

Each section is a heading and one line of JSON. Text from outside is always inside a JSON string,
where a line break is escaped, so it cannot close a section or start one.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
import sqlalchemy as sa

from domain.access.actor import A_GUEST
from domain.access.records import Organization
from domain.actions.listing import IS_PENDING
from domain.actions.masking import masked, masked_exactly
from domain.actions.records import Action, ApprovalStatus
from domain.desk import Work
from domain.events.records import Event
from domain.memory.loading import Knowledge, Known
from domain.memory.records import MemoryScope, MemorySource
from domain.operations.results import plain

Json = dict[str, Any]

_LINE_BREAKS = {"\x85": r"\u0085", "\u2028": r"\u2028", "\u2029": r"\u2029"}
_LONGEST_VALUE = 2000
_IN_LANE = Action.select(
    Action.lane_id,
    Action.tool_name,
    Action.arguments,
    Action.edited_arguments,
    Action.approval_status,
    Action.execution_status,
    Action.decision_reason,
    Action.secrets,
).where(Action.lane_id == sa.bindparam("lane"))
_pending = _IN_LANE.where(IS_PENDING).order_by(Action.id.desc()).limit(20)
_decided = (
    _IN_LANE.where(Action.decided_at.is_not(None)).order_by(Action.decided_at.desc()).limit(10)
)
_PROPOSALS = sa.union_all(_pending.subquery().select(), _decided.subquery().select())


async def recent_proposals(work: Work, lane_ids: Collection[str]) -> dict[str, list[Json]]:
    proposals = defaultdict(list)
    for row in await work.db.rows_for_each(_PROPOSALS, [{"lane": each} for each in lane_ids]):
        lane_id, tool, arguments, edited, approval, execution, reason, secrets = row
        proposal = {"tool": tool, "arguments": _shortened(edited or arguments), "status": approval}
        if approval is ApprovalStatus.APPROVED:
            proposal["outcome"] = execution
        if reason:
            proposal["reason"] = reason[:_LONGEST_VALUE]
        proposals[lane_id].append(masked(proposal, secrets, None))
    return proposals


def write_briefing(
    organization: Organization,
    now: datetime,
    zone: ZoneInfo,
    knowledge: Knowledge,
    proposals: Sequence[Json],
    already_ran: Sequence[Action],
    events: Sequence[Event],
    *,
    is_confined: bool,
) -> str:
    situation = {
        "time": now.astimezone(zone).isoformat(timespec="seconds"),
        "timezone": zone.key,
        "temperatureUnit": organization.temperature_unit,
    }
    if is_confined:
        situation["note"] = "A guest's words are involved, so your tools reach only their own stay."
    sections: dict[str, Any] = {
        "Now": situation,
        "Background knowledge": list(map(_memory, knowledge.memories)),
    }
    if knowledge.omitted:
        sections["Left out"] = f"{knowledge.omitted} more relevant memories were not loaded."
    if proposals:
        sections["Your recent proposals"] = proposals
    if already_ran:
        sections["Already done by an earlier attempt at these events"] = list(
            map(_done, already_ran)
        )
    sections["Events"] = list(map(_event, events))
    text = "\n\n".join(
        f"# {heading}\n{msgspec.json.encode(body).decode()}" for heading, body in sections.items()
    )
    for character, escape in _LINE_BREAKS.items():
        text = text.replace(character, escape)
    return text


def _memory(known: Known) -> Json:
    memory: Json = {"memoryId": known.memory_id, "scope": known.scope, "content": known.content}
    if known.scope not in (MemoryScope.ORGANIZATION, MemoryScope.AGENT):
        memory["scopeId"] = known.scope_id
    if known.source is not MemorySource.HUMAN_SET:
        memory["source"] = A_GUEST if known.from_guest else known.source
    if known.confidence < 1:
        memory["confidence"] = known.confidence
    return memory


def _done(action: Action) -> Json:
    done = {
        "tool": action.tool_name,
        "arguments": _shortened(action.effective_arguments),
        "outcome": action.execution_status,
    }
    return masked_exactly(done, action.secrets or ())  # type: ignore[no-any-return]


def _event(event: Event) -> Json:
    fields = {
        "id": event.id,
        "type": event.type,
        "createdAt": plain(event.created_at),
        "propertyId": event.property_id,
        "reservationId": event.reservation_id,
        "entityType": event.entity_type,
        "entityId": event.entity_id,
        "payload": event.payload,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _shortened(arguments: Json) -> Json:
    return {
        name: value[:_LONGEST_VALUE] + "…"
        if isinstance(value, str) and len(value) > _LONGEST_VALUE
        else value
        for name, value in arguments.items()
    }
