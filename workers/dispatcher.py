"""Claims batches when agents are woken, and runs each session as a task."""

import asyncio
import logging
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from contextvars import Context
from datetime import datetime
from typing import Any

from domain.desk import Desk, Wake
from domain.errors import Unavailable
from domain.sessions.engine import advance
from domain.sessions.steps import Claim, Claimed
from workers.model import Model
from workers.session_loop import SessionLoop

logger = logging.getLogger(__name__)

_AgentKey = tuple[str, str]


class Dispatcher:
    def __init__(self, desk: Desk, model: Model, max_sessions: int) -> None:
        self.sessions: dict[str, SessionLoop] = {}
        self._desk = desk
        self._model = model
        self._max_sessions = max_sessions
        self._stopping = asyncio.Event()
        self._timers: dict[_AgentKey, tuple[datetime, asyncio.TimerHandle]] = {}
        self._claiming: dict[_AgentKey, bool] = {}
        """The agents being claimed for, and whether each has been woken again meanwhile."""
        self._turned_away: dict[_AgentKey, None] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def wake(self, wakes: Iterable[Wake]) -> None:
        now = self._desk.clock.now()
        for organization_id, agent_id, due_at in wakes:
            agent = (organization_id, agent_id)
            if due_at <= now:
                self._claim_soon(agent)
            elif agent not in self._timers or due_at < self._timers[agent][0]:
                self._cancel_timer(agent)
                delay = (due_at - now).total_seconds()
                self._timers[agent] = (
                    due_at,
                    asyncio.get_running_loop().call_later(delay, self._ring, agent),
                )

    async def stop(self, grace_seconds: float) -> None:
        """Lets calls in flight finish for a while. Every session is handed back at no charge."""
        self._stopping.set()
        logger.info("Stopping. Sessions to hand back: %d", len(self.sessions))
        for agent in list(self._timers):
            self._cancel_timer(agent)
        with suppress(TimeoutError):
            async with asyncio.timeout(grace_seconds):
                while self._tasks:  # A claim that is under way can still add sessions.
                    await asyncio.wait(self._tasks)
        while self._tasks:
            for session in self.sessions.values():
                session.stop_waiting()
            await asyncio.wait(self._tasks, timeout=1)

    def _ring(self, agent: _AgentKey) -> None:
        due_at, _ = self._timers.pop(agent)
        self.wake([Wake(*agent, due_at)])  # A timer can ring a moment early.

    def _cancel_timer(self, agent: _AgentKey) -> None:
        if timer := self._timers.pop(agent, None):
            timer[1].cancel()

    def _claim_soon(self, agent: _AgentKey) -> None:
        if agent not in self._claiming:
            self._spawn(self._claim(agent))
        self._claiming[agent] = True

    async def _claim(self, agent: _AgentKey) -> None:
        try:
            while self._claiming[agent] and not self._stopping.is_set():
                self._claiming[agent] = False
                capacity = self._max_sessions - len(self.sessions)
                if capacity <= 0:
                    self._turned_away[agent] = None
                    return
                claimed: Claimed = await advance(self._desk, *agent, Claim(capacity))
                for run in claimed.runs:
                    loop = self.sessions[run.session.id] = SessionLoop(
                        self._desk, self._model, run, self._stopping
                    )
                    self._spawn(self._see_through(loop))
                if claimed.next_due_at:
                    self.wake([Wake(*agent, claimed.next_due_at)])
        except Unavailable:
            logger.debug("The database is away. The sweeper will find the work of %s", agent[1])
        except Exception:
            logger.exception("Claiming for %s failed", agent[1])
        finally:
            del self._claiming[agent]

    async def _see_through(self, loop: SessionLoop) -> None:
        try:
            await loop.finish()
        except Exception:
            logger.exception(
                "Session %s could not be ended. Its lease will run out", loop.run.session.id
            )
        finally:
            del self.sessions[loop.run.session.id]
            if self._turned_away:  # Agents take the freed places in turn.
                agent = next(iter(self._turned_away))
                del self._turned_away[agent]
                self._claim_soon(agent)

    def _spawn(self, job: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(job, context=Context())  # Free of its waker's ids.
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
