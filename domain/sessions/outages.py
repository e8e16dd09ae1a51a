"""Backs off from a model that is unavailable, and lets one session at a time test it."""

from datetime import timedelta

from domain.desk import Work
from domain.sessions.records import Outage, Session, SessionStatus
from domain.sessions.steps import Failure

_FIRST_PAUSE = timedelta(seconds=1)
_LONGEST_PAUSE = timedelta(seconds=30)
_LONGEST_ASKED_PAUSE = timedelta(hours=1)


async def begin_or_extend(work: Work, session: Session, failure: Failure) -> None:
    outage = await work.db.find(Outage, session.model, lock=True)
    # Calls that were already in flight when the outage began say nothing new.
    failures = outage.failures + (outage.probe_session_id == session.id) if outage else 1
    pause = min(_FIRST_PAUSE * 2 ** min(failures - 1, 10), _LONGEST_PAUSE)
    if failure.retry_after is not None:
        pause = min(max(failure.retry_after, _FIRST_PAUSE), _LONGEST_ASKED_PAUSE)
    retry_at = max(work.now + pause, outage.retry_at if outage else work.now)
    state = {"reason": failure.message, "failures": failures, "retry_at": retry_at}
    if outage:
        work.db.update(outage, **state)
    else:
        work.db.insert(Outage, id=session.model, since=work.now, **state)


async def end(work: Work, session: Session) -> None:
    """The probe got an answer."""
    if outage := await work.db.find(Outage, session.model, lock=True):
        work.db.delete(outage)
        work.wake(session.agent_id)


async def is_being_probed(work: Work, outage: Outage) -> bool:
    probe = await work.db.find(Session, outage.probe_session_id)
    return probe is not None and probe.status is SessionStatus.RUNNING and probe.hold > 0
