"""Makes a real lock match a code's row.

The row, with its PIN, is committed first and is PENDING until the lock confirms it. The driver
knows the code by the row's id, so a write that was cut off is simply made again.

A code that starts later reaches the lock only nearer the time, so it is checked then. A check never
writes, since someone may have changed the code on purpose. One that fails makes it PENDING again.
"""

import asyncio
import secrets
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.connectors.contact import TIME_TO_RECORD
from domain.connectors.driver import DoorCode
from domain.connectors.records import CodeWrite, DeviceConnector
from domain.desk import Desk, Work
from domain.errors import Conflict, DomainError, OutcomeUnknown, Throttled
from domain.messages.notices import NotifyTeamInput, notify_team
from domain.operations.definition import Outside
from domain.rentals import storing
from domain.rentals.records import AccessCode, Device, PendingChange
from domain.rentals.storing import Values
from domain.side_by_side import run_side_by_side

ON_THE_LOCK = {"name", "pin", "starts_at", "ends_at"}

_AT_ONCE = 10
_CALL_SECONDS = 75
_FAILURES_WORTH_TELLING = 3
_PRESUMED_DEAD = timedelta(minutes=2)
_FIRST_RETRY, _LONGEST_RETRY = timedelta(seconds=30), timedelta(minutes=15)
_CHECKED_AHEAD = (timedelta(days=1), timedelta(minutes=15), timedelta())
_DUE = (
    sa.select(CodeWrite.organization_id, CodeWrite.id)
    .where(CodeWrite.due_at <= sa.bindparam("now"))
    .order_by(CodeWrite.due_at)
    .limit(10 * _AT_ONCE)
)


async def create(work: Work, values: Values) -> Outside[AccessCode]:
    code = await storing.add(work, AccessCode, values | {"pending": PendingChange.PUT})
    undo = {"deleted_at": work.now, "external_id": None}
    return await _promise(work, code.but(pending=None), undo)


async def update(work: Work, code: AccessCode, changes: Values) -> Outside[AccessCode]:
    if code.pending is PendingChange.REMOVE:
        raise Conflict("This code is being deleted.", "codeId")
    if code.ends_at and code.ends_at <= work.now:  # The lock has let it go, so it is made anew.
        changes = changes | {"remote_id": None}
    undo = {name: getattr(code, name) for name in changes}
    code = await storing.change(work, code, changes | {"pending": PendingChange.PUT})
    return await _promise(work, code.but(pending=None), undo)


async def delete(work: Work, code: AccessCode) -> Outside[AccessCode]:
    """The row stays on show for as long as the code may still open the door."""
    if not work.db.is_rehearsal:  # An approver is shown the deletion, not the step towards it.
        work.db.update(code, pending=PendingChange.REMOVE)
    return await _promise(work, work.db.foresee(code, deleted_at=work.now), {})


async def leave_to_workers(work: Work, code_id: str) -> None:
    """In place of sending the `Outside`: workers try at once, and until it has worked."""
    work.db.update(await work.db.get(CodeWrite, code_id), in_flight=False, due_at=work.now)


async def write_due_codes(desk: Desk) -> None:
    await run_side_by_side(desk, _DUE, _retry, _AT_ONCE)


async def _retry(desk: Desk, actor: Actor, code_id: str) -> None:
    work = desk.read(actor)
    write = await work.db.find(CodeWrite, code_id)
    if write and write.due_at <= work.now:
        with suppress(OutcomeUnknown):  # The code shows why, and its next attempt is set.
            await _attempt(desk, actor, code_id, write.attempt_id, None)


async def _promise(work: Work, code: AccessCode, undo: Values) -> Outside[AccessCode]:
    """Stores that the write is owed, and gives its first attempt. `code` is as it should end."""
    earlier = await work.db.find(CodeWrite, code.id, lock=True)
    if earlier and earlier.in_flight and not earlier.is_check and earlier.due_at > work.now:
        raise Conflict("Another change to this code is on its way to the lock.", "codeId")
    if earlier:
        write = work.db.update(earlier, is_check=False, failures=0, **_in_flight(work))
    else:
        write = work.db.insert(CodeWrite, id=code.id, **_in_flight(work))
    desk, actor = work.desk, work.actor
    way_back = None if earlier and earlier.is_in_doubt(work.now) else undo
    return Outside(
        lambda _: _attempt(desk, actor, code.id, write.attempt_id, way_back), code, is_owed=True
    )


def _in_flight(work: Work) -> Values:
    due_at = work.now + _PRESUMED_DEAD
    return {"attempt_id": secrets.token_hex(8), "in_flight": True, "due_at": due_at}


async def _attempt(
    desk: Desk, actor: Actor, code_id: str, last_attempt_id: str, undo: Values | None
) -> AccessCode:
    """With `undo`, a clean refusal restores those values. Any other failure is tried again."""
    claimed = await desk.transact(actor, partial(_claim, code_id, last_attempt_id))
    if claimed is None:
        raise OutcomeUnknown("The change was taken over by a later one. Check the code's status.")
    (code, write), reader = claimed, desk.read(actor)
    outcome: str | DomainError | None
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            outcome = await _call(reader, code, write)
    except TimeoutError:
        outcome = OutcomeUnknown("The lock did not confirm the change in time.")
    except DomainError as error:
        outcome = error
    if isinstance(outcome, OutcomeUnknown):
        undo = None
    record = partial(_record, write, reader.now, outcome, undo)
    code = await desk.persist(actor, record, TIME_TO_RECORD)
    if not isinstance(outcome, DomainError):
        return code
    raise OutcomeUnknown(f"{outcome.message} Nightdesk keeps trying.") if undo is None else outcome


async def _claim(code_id: str, attempt_id: str, work: Work) -> tuple[AccessCode, CodeWrite] | None:
    code = await work.db.get(AccessCode, code_id, lock=True)
    write = await work.db.find(CodeWrite, code_id, lock=True)
    if write is None or write.attempt_id != attempt_id:
        return None
    is_over = code.ends_at is not None and code.ends_at <= work.now
    if code.is_gone() or (is_over and not code.pending):
        work.db.delete(write)
        return None
    if is_over:
        # Too late to be of use, but the lock may still hold it with a later end.
        code = work.db.update(code, pending=PendingChange.REMOVE)
        write = work.db.update(write, is_check=False)
    return code, work.db.update(write, **_in_flight(work))


async def _call(work: Work, code: AccessCode, write: CodeWrite) -> str | None:
    """Gives the id that the lock's system has for the code."""
    lock = await work.db.get(Device, code.device_id)
    assert lock.connector_id and lock.remote_id
    driver = await (await work.db.get(DeviceConnector, lock.connector_id)).driver(work.desk)
    slot = driver.slot(lock.remote_id, code.id, code.remote_id)
    wanted = DoorCode(code.name, code.pin, code.starts_at, code.ends_at)
    if code.pending is PendingChange.REMOVE:
        await slot.delete()
    elif code.remote_id is None:
        return await slot.create(wanted)
    elif write.is_check:
        await slot.check(wanted, work.now)
    else:
        await slot.update(wanted)
    return code.remote_id


async def _record(
    attempt: CodeWrite,
    began: datetime,
    outcome: str | DomainError | None,
    undo: Values | None,
    work: Work,
) -> AccessCode:
    code = await work.db.get(AccessCode, attempt.id, lock=True)
    write = await work.db.find(CodeWrite, attempt.id, lock=True)
    if write is None or write.attempt_id != attempt.attempt_id:
        return code
    settled: Values = {"pending": None, "problem": None}
    if isinstance(outcome, DomainError):
        if undo is None:
            return await _try_again_later(work, code, write, outcome)
        code = work.db.update(code, **settled, **undo)
    elif code.pending is PendingChange.REMOVE:
        code = storing.remove(work, code, **settled)
    else:
        code = work.db.update(code, remote_id=outcome, **settled)
    if due_at := _next_check(code, after=began):
        work.db.update(write, is_check=True, in_flight=False, due_at=due_at, failures=0)
    else:
        work.db.delete(write)
    return code


def _next_check(code: AccessCode, after: datetime) -> datetime | None:
    if code.is_gone() or code.starts_at is None:
        return None
    lead = code.starts_at - after
    return next((code.starts_at - ahead for ahead in _CHECKED_AHEAD if ahead < lead), None)


async def _try_again_later(
    work: Work, code: AccessCode, write: CodeWrite, why: DomainError
) -> AccessCode:
    wait = min(_FIRST_RETRY * 2 ** min(write.failures, 10), _LONGEST_RETRY)
    # A season's stays meet a rate limit together, and only have to wait their turn.
    counts = not isinstance(why, Throttled) or _is_urgent(work, code)
    failures = write.failures + 1 if counts else write.failures
    work.db.update(write, in_flight=False, due_at=work.now + wait, failures=failures)
    if counts and failures == _FAILURES_WORTH_TELLING:
        await _tell_the_team(work, code)
    return work.db.update(code, pending=code.pending or PendingChange.PUT, problem=why.message)


def _is_urgent(work: Work, code: AccessCode) -> bool:
    return code.starts_at is None or code.starts_at < work.now + timedelta(days=1)


async def _tell_the_team(work: Work, code: AccessCode) -> None:
    lock = await work.db.get(Device, code.device_id)
    trouble = "a door code, so that code may not work"
    if code.pending is PendingChange.REMOVE:
        trouble = "the removal of a door code, so that code may still open it"
    notice = NotifyTeamInput(
        text=f"{lock.name} has not confirmed {trouble}.",
        urgent=_is_urgent(work, code),
        property_id=code.property_id,
    )
    await notify_team(work, notice)
