"""Finds out what there is to forget of a guest, from the records that are tied to their stay."""

from typing import Any

import sqlalchemy as sa

from domain.access.actor import Confinement
from domain.actions.records import Action
from domain.agents.toolbox import has_effect
from domain.db.sql import among
from domain.desk import Work
from domain.events.records import GUEST_MESSAGE, Event
from domain.forgetting.records import ERASED, Traces
from domain.forgetting.texts import is_free_text, texts_in
from domain.memory.records import MemoryVersion
from domain.messages.records import GuestMessage
from domain.rentals.records import AccessCode, Reservation, Task
from domain.sessions.records import Session


async def traces_of(work: Work, stay: Reservation, earlier: Traces | None) -> Traces:
    db, known = work.db, earlier or Traces()

    def tied(kind: Any) -> sa.ColumnElement[bool]:
        confined = kind.guest == Confinement(stay.id, stay.property_id)
        return sa.or_(kind.reservation_id == stay.id, confined)

    events = await db.all(Event, Event.select().where(tied(Event)))
    tasks = await db.all(Task, Task.select().where(tied(Task)))
    messages = [event for event in events if event.type == GUEST_MESSAGE]
    # Events and actions outlast the sessions that they name.
    sessions = {
        *known.session_ids,
        *await db.values(Session.select(Session.id).where(tied(Session))),
    }
    sessions |= {each for event in events if event.guest for each in event.session_ids}
    is_tied = (Action.reservation_id == stay.id) | among(Action.session_id, sessions)
    changes = [
        action
        for action in await db.all(Action, Action.select().where(is_tied))
        if has_effect(action.tool_name)
    ]
    writers = sessions | {each.session_id for each in changes}
    is_about = (MemoryVersion.scope_id == stay.id) | among(MemoryVersion.session_id, writers)
    memories = await db.all(MemoryVersion, MemoryVersion.select().where(is_about))
    thread = GuestMessage.select(GuestMessage.text).where(GuestMessage.reservation_id == stay.id)
    words = [
        stay.notes,
        stay.cancellation_reason,
        await db.values(thread),
        [event.payload for event in messages],
        [(task.name, task.description) for task in tasks if task.guest],
        [each.content for each in memories if each.from_guest or each.scope_id == stay.id],
    ]
    details = [each.payload for each in events] + [each.effective_arguments for each in changes]
    made = [each.result.get("id") for each in changes if isinstance(each.result, dict)]
    return Traces(
        names=known.names | _texts([stay.guest_name, _fields(details, "guestName")]),
        contacts=known.contacts
        | _texts(
            [stay.guest_email, stay.guest_phone, _fields(details, "guestEmail", "guestPhone")]
        ),
        phrases=known.phrases | _texts(words),
        record_ids={
            stay.id,
            *known.record_ids,
            *(task.id for task in tasks),
            *(each.memory_id for each in memories),
            *(each for each in texts_in(made) if Task.kind_of(each) in (Task, AccessCode)),
        },
        session_ids=sessions,
    )


def _fields(objects: list[Any], *names: str) -> list[Any]:
    return [each.get(name) for each in objects if isinstance(each, dict) for name in names]


def _texts(value: Any) -> set[str]:
    return {text.strip() for text in texts_in(value) if is_free_text(text)} - {"", ERASED}
