"""Forgets a guest: at once on the reservation, and then wherever else they have been mentioned."""

from functools import partial

import sqlalchemy as sa

from domain import audit
from domain.access.actor import Actor
from domain.db import Record
from domain.db.sql import constant
from domain.desk import Desk, Work
from domain.forgetting.records import Erasure, Traces
from domain.forgetting.rows import HOLDERS, Erasing
from domain.forgetting.traces import traces_of
from domain.operations.definition import Outside, mutation
from domain.operations.inputs import Input, about
from domain.rentals.fields import ReservationId
from domain.rentals.records import ERASED_WITH_GUEST, Reservation
from domain.sessions.records import Session, SessionStatus

_PAGE = 200
_PASSES_AT_A_TIME = 3
_UNFINISHED = sa.select(Erasure.organization_id, Erasure.id).where(Erasure.completed_at.is_(None))
_RUNNING_SINCE = Session.select(Session.id).where(
    Session.status == constant(SessionStatus.RUNNING), Session.created_at <= sa.bindparam("at")
)


class ForgetGuestInput(Input):
    reservation_id: ReservationId = about("The stay whose guest is to be forgotten.")


@mutation("modify_reservations", locks="reservation_id")
async def forget_guest(work: Work, input: ForgetGuestInput) -> Reservation | Outside[Reservation]:
    """Erases a guest's name, contact details and words from their stay, and from events, messages,
    transcripts, actions, memories, tasks and webhook deliveries. It cannot be undone.

    It needs `modify_agents` and `modify_memories` too.
    """
    work.actor.require("modify_agents")
    work.actor.require("modify_memories")
    stay = await work.db.get(Reservation, input.reservation_id)
    earlier = await work.db.find(Erasure, stay.id, lock=True)
    traces = await traces_of(work, stay, earlier.traces if earlier else None)
    state = {"traces": traces, "last_found_at": work.now, "completed_at": None}
    if earlier:
        work.db.update(earlier, **state)
    else:
        work.db.insert(Erasure, id=stay.id, **state)
    nothing = dict.fromkeys(ERASED_WITH_GUEST)
    stay = work.db.update(stay, forgotten_at=work.now, **nothing)
    audit.note(work, "reservation.guest_forgotten", stay, {}, {"forgotten": True})

    async def finish(_: str) -> Reservation:
        await _carry_out(work.desk, stay.organization_id, stay.id)
        return stay

    return Outside(finish, stay)


async def finish_erasures(desk: Desk) -> None:
    """Those that had to wait for a running session, or whose server stopped."""
    for organization_id, stay_id in await desk.database.unscoped().rows(_UNFINISHED):
        await _carry_out(desk, organization_id, stay_id)


async def _carry_out(desk: Desk, organization_id: str, stay_id: str) -> None:
    """It is complete once a pass finds nothing, and no session that knew the guest still runs."""
    actor = Actor.system(organization_id)
    for _ in range(_PASSES_AT_A_TIME):
        reading = desk.read(actor)
        erasure = await reading.db.get(Erasure, stay_id)
        if erasure.traces is None:
            return
        is_quiet = not await reading.db.values(_RUNNING_SINCE, at=erasure.last_found_at)
        # A session that was running may have made more since.
        traces = await traces_of(
            reading, await reading.db.get(Reservation, stay_id), erasure.traces
        )
        erasing = Erasing(stay_id, traces)
        if sum([await _sweep(desk, actor, erasing, kind) for kind in HOLDERS]):
            await desk.transact(actor, partial(_note_pass, erasure, traces))
            continue
        if is_quiet:
            await desk.database.purge_keywords(
                each.table.name for each in HOLDERS if each.searchable
            )
            await desk.transact(actor, partial(_note_pass, erasure, None))
        return


async def _sweep(desk: Desk, actor: Actor, erasing: Erasing, kind: type[Record]) -> int:
    """Reads without locks, so that only the rows that change hold anyone up."""

    async def erase(ids: list[str], work: Work) -> None:
        for record_id in ids:
            await erasing.erase(work, kind, record_id)

    page = kind.select().where(kind.id > sa.bindparam("after")).order_by(kind.id).limit(_PAGE)
    found, after = 0, ""
    while rows := await desk.read(actor).db.all(kind, page, after=after):
        if ids := [row.id for row in rows if erasing.changes_to(row)]:
            await desk.transact(actor, partial(erase, ids))
        found, after = found + len(ids), rows[-1].id
    return found


async def _note_pass(before: Erasure, traces: Traces | None, work: Work) -> None:
    """With no traces, the pass was the last. One that another has overtaken notes nothing."""
    erasure = await work.db.get(Erasure, before.id, lock=True)
    if erasure.last_found_at == before.last_found_at:
        completed_at = None if traces else work.now
        work.db.update(erasure, traces=traces, last_found_at=work.now, completed_at=completed_at)
