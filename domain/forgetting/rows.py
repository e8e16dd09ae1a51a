"""Decides what one stored row keeps of a guest who is being forgotten.

The guest's own rows lose all their free text, since a model may have put the guest's words in any
form. A row that names their stay loses every term, and any other row only the unmistakable ones.
"""

from typing import Any

from msgspec.structs import replace

from domain.actions.expiry import expire
from domain.actions.records import Action, ApprovalStatus
from domain.audit import AuditEntry
from domain.db import Record
from domain.desk import Work
from domain.errors import NotFound
from domain.events.records import EVENT_TYPES, GUEST_MESSAGE, REPLAY, Event, EventStatus
from domain.forgetting.records import ERASED, Traces
from domain.forgetting.texts import Eraser, blanked, texts_in
from domain.imports.records import CalendarFeed
from domain.memory.records import Memory, MemoryVersion
from domain.memory.writing import retire
from domain.messages.records import GuestMessage, TeamNotice
from domain.operations.receipts import HEADER, Failure, KeyedRequest, Receipt, drop_answer
from domain.rentals.records import AccessCode, Property, Reservation, Task
from domain.sessions.records import Briefing, Exchange, Session, Turn
from domain.webhooks.records import DeliveryStatus, WebhookDelivery

Changes = dict[str, Any]

# What sessions read comes first, and a briefing before the turns and actions that follow from it.
HOLDERS: dict[type[Record], tuple[str, ...]] = {
    Event: ("payload", "entity_id", "idempotency_key"),
    GuestMessage: ("text",),
    MemoryVersion: ("content",),
    Task: ("name", "description"),
    AccessCode: ("name", "problem"),
    Reservation: ("notes", "cancellation_reason"),
    Property: ("notes",),
    TeamNotice: ("text",),
    Briefing: ("text", "inherited"),
    Turn: ("text", "exchange"),
    Session: ("error",),
    Action: (
        "arguments",
        "edited_arguments",
        "preview",
        "facts",
        "result",
        "error",
        "decision_reason",
    ),
    WebhookDelivery: ("body",),
    AuditEntry: ("subject_name", "before", "after"),
    CalendarFeed: ("problems", "last_error"),
    Receipt: ("result", "failure"),
    KeyedRequest: ("answer",),
}

_FORGOTTEN = "Its guest has been forgotten."
_ANSWER_ERASED = Failure(
    NotFound.__name__, "This has been done, and its result was erased with a guest.", HEADER
)


class Erasing:
    def __init__(self, stay_id: str, traces: Traces) -> None:
        self._stay_id = stay_id
        self._traces = traces
        self._eraser = Eraser(traces)
        self._related_ids = traces.record_ids | traces.session_ids

    def changes_to(self, row: Record) -> Changes:
        values = {name: getattr(row, name) for name in HOLDERS[type(row)]}
        terms = self._terms_for(row, values)
        after = {name: self._eraser.without(terms, value) for name, value in values.items()}
        if self._is_own(row):
            after |= _emptied(row.but(**after))
        elif after != values and isinstance(row, Receipt | KeyedRequest):
            after |= _emptied(row)  # A client is not handed a doctored answer.
        return {name: value for name, value in after.items() if value != values[name]}

    async def erase(self, work: Work, kind: type[Record], record_id: str) -> None:
        if kind is MemoryVersion:  # A version changes only under its memory's lock.
            version = await work.db.get(MemoryVersion, record_id)
            memory = await work.db.get(Memory, version.memory_id, lock=True)
        row = await work.db.find(kind, record_id, lock=True)
        if row is None or not (changes := self.changes_to(row)):
            return
        if "idempotency_key" in changes:
            changes["idempotency_key"] = None
        if kind is MemoryVersion:
            changes["fingerprint"] = None
        row = work.db.update(row, **changes)
        match row:  # Nothing acts on what is left of it.
            case MemoryVersion(content=text, superseded_at=None) if text == ERASED:
                await retire(work, memory)
            case Action(approval_status=ApprovalStatus.PENDING) if "arguments" in changes:
                expire(work, row, _FORGOTTEN)
            case Event(status=EventStatus.PENDING) if self._is_own(row):
                skipped = {"skip_reason": _FORGOTTEN, "settled_at": work.now}
                work.db.update(row, status=EventStatus.SKIPPED, **skipped)
            case WebhookDelivery(status=DeliveryStatus.PENDING) if (
                row.reservation_id == self._stay_id
            ):
                work.db.update(row, status=DeliveryStatus.FAILED, error=_FORGOTTEN, due_at=None)
            case Receipt():
                await drop_answer(work, row)

    def _terms_for(self, row: Record, values: Changes) -> list[str]:
        columns, stay_id = vars(row), row.place().reservation_id
        session_id = row.id if isinstance(row, Briefing) else columns.get("session_id")
        if isinstance(row, KeyedRequest) or not self._related_ids.isdisjoint(
            (row.id, stay_id, session_id, columns.get("memory_id"))
        ):
            return self._eraser.everything
        text = "\n".join(texts_in(values))
        if any(each in text for each in self._traces.record_ids):
            if session_id and isinstance(row, Briefing | Turn):
                self._related_ids.add(session_id)  # What it has read, it may repeat.
            return self._eraser.everything
        # Another guest may have written the very same words.
        return self._eraser.identity if stay_id else self._eraser.telling

    def _is_own(self, row: Record) -> bool:
        guest, sessions = vars(row).get("guest"), self._traces.session_ids
        is_tied = row.place().reservation_id == self._stay_id
        is_guests = guest is not None and guest.reservation_id == self._stay_id
        match row:
            case Event():
                is_ours = row.type != GUEST_MESSAGE and row.type in (*EVENT_TYPES, REPLAY)
                return (is_tied or is_guests) and not is_ours
            case MemoryVersion():
                is_guests = row.from_guest and row.session_id in sessions
                return is_guests or row.scope_id == self._stay_id
            case Task():
                return is_guests
            case Briefing() | Session():
                return row.id in sessions
            case Turn():
                return row.session_id in sessions
            case Action():
                return is_tied or row.session_id in sessions
            case Receipt(result={"forgotten_at": str()}):
                return False
            case Receipt():
                return not self._related_ids.isdisjoint(texts_in(row.result))
        return is_tied and isinstance(row, GuestMessage | TeamNotice | WebhookDelivery)


def _emptied(row: Record) -> Changes:
    match row:
        case Event():
            return {"payload": {"erased": True}}
        case Briefing():
            return {"text": ERASED, "inherited": None}
        case Turn():
            return {"text": row.text and ERASED, "exchange": Exchange("[]", [])}
        case WebhookDelivery():
            return {"body": '{"erased":true}'}
        case KeyedRequest():
            return {"answer": None}
        case Receipt(result=None):
            return {}
        case Receipt():
            return {"result": None, "failure": _ANSWER_ERASED}
    emptied = {name: blanked(getattr(row, name)) for name in HOLDERS[type(row)]}
    if isinstance(row, Action) and row.preview:
        is_wordless = ERASED not in texts_in([emptied["arguments"], emptied["edited_arguments"]])
        changes = [
            replace(
                each,
                label=each.label if is_wordless else ERASED,
                fields=[
                    replace(f, before=blanked(f.before), after=blanked(f.after))
                    for f in each.fields
                ],
                premises=blanked(each.premises),
            )
            for each in row.preview.changes
        ]
        summary = row.preview.summary if is_wordless else ERASED
        emptied["preview"] = replace(row.preview, summary=summary, changes=changes)
    return emptied
