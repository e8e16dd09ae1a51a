"""Advances an agent's sessions.

Steps that arrive together share one transaction, under the lock on the agent's row. That lock
orders them against other workers, a pause, a change of tool modes and the budget.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from domain import limits
from domain.access.actor import Actor
from domain.agents.budget import Budget
from domain.agents.records import Agent
from domain.agents.versions import configuration_of
from domain.db.grouping import Grouped
from domain.desk import Desk, Work
from domain.events.records import Event
from domain.sessions import outages, replaying
from domain.sessions.claiming import claim
from domain.sessions.ending import Ending, end_sessions
from domain.sessions.records import (
    Briefing,
    Exchange,
    Session,
    SessionFailure,
    SessionStatus,
    Turn,
    turn_id,
)
from domain.sessions.steps import (
    Claim,
    Claimed,
    Failure,
    Progress,
    Reap,
    Replied,
    Resume,
    Run,
    Step,
    Stop,
)
from domain.sessions.turns import Stage, announce_text, store_turn

_PAUSED = Failure(
    SessionFailure.PAUSED, "The agent was paused or deleted, or its replay cancelled."
)
_OVER_BUDGET = Failure(SessionFailure.BUDGET, "The agent reached its token limit.")
_TURN_LIMIT = Failure(
    SessionFailure.TURN_LIMIT,
    f"The session made {limits.MODEL_CALLS_PER_SESSION} model calls without finishing.",
)
_WORKER_LOST = Failure(SessionFailure.WORKER_LOST, "The worker stopped reporting.")
_CONNECTION_LOST = Failure(SessionFailure.SHUTDOWN, "The database connection was lost.")
SHUTDOWN = Failure(SessionFailure.SHUTDOWN, "The worker was told to stop.")


async def advance(desk: Desk, organization_id: str, agent_id: str, step: Step) -> Any:
    """Gives Claimed for a Claim. For any other step, Progress, or None if the session is over."""
    return await desk.once(_groups).submit((organization_id, agent_id), step)


def _groups(desk: Desk) -> Grouped[tuple[str, str], Step, Any]:
    async def run(key: tuple[str, str], steps: list[Step]) -> Sequence[Any]:
        organization_id, agent_id = key
        results = await desk.transact(
            Actor.system(organization_id), lambda work: _take(work, agent_id, steps)
        )
        for result in results:
            if isinstance(result, Claimed) and result.runs:
                result.runs[0].prompt.is_stored = True
        return results

    return Grouped(run)


async def _take(work: Work, agent_id: str, steps: list[Step]) -> list[Any]:
    agent = await work.db.get(Agent, agent_id, lock=True)
    work.now = work.desk.clock.now()  # The lock may have taken a while.
    ids = [_session_id(step) for step in steps if not isinstance(step, Claim)]
    await work.db.preload(Session, ids, lock=True)
    budget = await Budget.open(work, agent)
    was_full = budget.running >= agent.max_concurrent_sessions or not budget.has_room
    stage = Stage(work, agent, await configuration_of(work, agent.version_id))
    await stage.read_ahead([step for step in steps if isinstance(step, Replied)])
    group = _Group(work, agent, budget, stage)
    results: list[Any] = [
        None if isinstance(step, Claim) else await group.take(step) for step in steps
    ]
    if group.endings:
        await end_sessions(work, agent, group.endings)
        budget.running -= len(group.endings)
    for position, step in enumerate(steps):
        if isinstance(step, Claim):
            results[position] = await claim(work, agent, budget, step.capacity)
    if was_full and ids and budget.has_room and budget.running < agent.max_concurrent_sessions:
        work.wake(agent.id)
    budget.close(work)
    return results


def _session_id(step: Replied | Resume | Stop | Reap) -> str:
    return step.session_id if isinstance(step, Reap) else step.run.session.id


class _Group:
    def __init__(self, work: Work, agent: Agent, budget: Budget, stage: Stage) -> None:
        self._work = work
        self._agent = agent
        self._budget = budget
        self._stage = stage
        self._cancelled: set[str] = set()
        self.endings: list[Ending] = []

    async def take(self, step: Replied | Resume | Stop | Reap) -> Progress | None:
        session = await self._work.db.find(Session, _session_id(step))
        if session is None:
            return None
        # The fence: a worker whose session has been given up can commit nothing but its tokens.
        is_running = session.status is SessionStatus.RUNNING and all(
            each.session.id != session.id for each in self.endings
        )
        if (
            session.dry_run
            and not isinstance(step, Reap)
            and await replaying.is_cancelled(self._work, step.run.events[0])
        ):
            self._cancelled.add(session.id)
        if isinstance(step, Replied):
            return await self._replied(step, session, is_running)
        if not is_running:
            return None
        if isinstance(step, Resume):
            return await self._resume(step, session)
        if isinstance(step, Stop):
            if step.run.is_probe and step.failure.kind is SessionFailure.ERROR:
                await outages.end(self._work, session)
            self._budget.release(session)
            self._end(session, step.run.events, step.failure)
        elif session.lease_expires_at <= self._work.now:
            briefing = await self._work.db.get(Briefing, session.id)
            self._end(session, await self._work.db.get_all(Event, briefing.event_ids), _WORKER_LOST)
        return None

    async def _replied(self, step: Replied, session: Session, is_running: bool) -> Progress | None:
        work, run, reply = self._work, step.run, step.reply
        if session.turn_count > run.session.turn_count:
            # This was committed before, and the answer lost. A retry continues from what is stored.
            if is_running:
                self._budget.release(session)
                self._end(session, run.events, _CONNECTION_LOST)
            return None
        self._budget.charge(session.model, reply.tokens)
        columns: dict[str, Any] = {
            "turn_count": session.turn_count + 1,
            "tokens": session.tokens + reply.tokens,
            "secrets": self._stage.secrets_of(session),
        }
        if not is_running:
            store_turn(work, session, reply, Exchange(reply.content, []), is_sound=False)
            work.db.update(session, **columns)
            return None
        self._budget.release(session)
        if run.is_probe:
            await outages.end(work, session)
        if reply.problem or (reply.calls and self._is_paused(session)):
            announce_text(work, session, reply)
            store_turn(work, session, reply, Exchange(reply.content, []), is_sound=False)
            failure = Failure(SessionFailure.ERROR, reply.problem) if reply.problem else _PAUSED
            self._end(session, run.events, failure, **columns)
            return None
        progress, columns["secrets"] = await self._stage.act(step, session)
        self._budget.count(session.model, actions=len(reply.calls))
        if reply.is_final:
            self._end(session, run.events, None, **columns)
            return None
        run = replace(progress.run, is_probe=False)
        if progress.errands:
            return Progress(self._renewed(run, session, 0, columns), progress.errands)
        return self._admit(run, session, step.is_stopping, columns)

    async def _resume(self, step: Resume, session: Session) -> Progress | None:
        if step.has_new_results:
            turn = await self._work.db.get(Turn, turn_id(session.id, session.turn_count))
            self._work.db.update(turn, exchange=step.run.exchanges[-1])
        self._budget.release(session)
        return self._admit(step.run, session, step.is_stopping, {})

    def _admit(
        self, run: Run, session: Session, is_stopping: bool, columns: dict[str, Any]
    ) -> Progress | None:
        """Decides about the session's next model call."""
        budget = self._budget
        if self._is_paused(session):
            failure = _PAUSED
        elif columns.get("turn_count", session.turn_count) >= limits.MODEL_CALLS_PER_SESSION:
            failure = _TURN_LIMIT
        elif budget.is_spent:
            failure = _OVER_BUDGET
        elif is_stopping:
            failure = SHUTDOWN
        elif budget.has_room:
            return Progress(self._renewed(run, session, budget.hold(run.greatest_cost), columns))
        else:
            return Progress(self._renewed(run, session, 0, columns))
        self._end(session, run.events, failure, **columns)
        return None

    def _renewed(self, run: Run, session: Session, hold: int, columns: dict[str, Any]) -> Run:
        lease = self._work.now + self._work.desk.policy.lease
        return replace(
            run, session=self._work.db.update(session, **columns, hold=hold, lease_expires_at=lease)
        )

    def _is_paused(self, session: Session) -> bool:
        if self._agent.deleted_at or session.id in self._cancelled:
            return True
        return self._agent.paused and not session.sandbox

    def _end(
        self, session: Session, events: list[Event], failure: Failure | None, **columns: Any
    ) -> None:
        if failure:
            self._work.desk.tracer.session_failed(session, failure)
        self.endings.append(Ending(session, events, failure, columns))
