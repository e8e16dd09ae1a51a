"""A worker: it takes wake-ups from Dramatiq, runs sessions, sweeps, and does the scheduled jobs."""

import asyncio
import logging
import socket
from collections.abc import Iterable
from contextlib import AsyncExitStack, suppress
from typing import Self

from domain.db.ids import new_id
from domain.desk import Desk
from domain.errors import Unavailable
from domain.sessions import heartbeats, sweeping
from domain.sessions.engine import advance
from domain.sessions.steps import Reap
from workers.dispatcher import Dispatcher
from workers.jobs import JOBS, Job
from workers.model import Model
from workers.signals import Messenger

logger = logging.getLogger(__name__)

_RENEWALS_PER_LEASE = 4


class Worker:
    """With no model it starts no sessions, but still does everything else."""

    def __init__(
        self,
        desk: Desk,
        messenger: Messenger,
        model: Model | None,
        max_sessions: int,
        sweep_seconds: float,
        grace_seconds: float,
    ) -> None:
        self.id = new_id("worker")
        self.dispatcher = Dispatcher(desk, model, max_sessions) if model else None
        self._desk = desk
        self._messenger = messenger
        self._model = model
        self._sweep_seconds = sweep_seconds
        self._grace_seconds = grace_seconds
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        stack, desk = self._stack, self._desk
        await self._beat(desk)
        stack.push_async_callback(self._sign_off)
        if self._model and self.dispatcher:
            stack.push_async_callback(self._model.close)
            # Leases are renewed until the last session has been handed back.
            renewal = desk.policy.lease / _RENEWALS_PER_LEASE
            self._schedule([Job(self._renew_leases)], renewal.total_seconds())
            stack.push_async_callback(self.dispatcher.stop, self._grace_seconds)
            await stack.enter_async_context(self._messenger.consuming(self.dispatcher.wake))
        self._schedule(
            [Job(self._sweep), Job(self._beat, heartbeats.HEARTBEAT), *JOBS], self._sweep_seconds
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def _schedule(self, jobs: Iterable[Job], seconds: float) -> None:
        tasks = [asyncio.create_task(self._repeat(job, seconds)) for job in jobs]
        self._stack.push_async_callback(_cancel, tasks)

    async def _repeat(self, job: Job, seconds: float) -> None:
        last_run = None
        while True:
            now = self._desk.clock.now()
            try:
                if last_run is None or abs(now - last_run) >= job.every:
                    last_run = now
                    await job.run(self._desk)
            except Unavailable:
                last_run = None
            except Exception:
                logger.exception("The job %s failed", job.run.__name__)
            await asyncio.sleep(seconds)

    async def _sweep(self, desk: Desk) -> None:
        own = self.dispatcher.sessions if self.dispatcher else {}
        await asyncio.gather(
            *(
                advance(desk, organization_id, agent_id, Reap(session_id))
                for organization_id, agent_id, session_id in await sweeping.abandoned_sessions(desk)
                if session_id not in own
            )
        )
        if self.dispatcher:
            self.dispatcher.wake(await sweeping.waiting_agents(desk))

    async def _renew_leases(self, desk: Desk) -> None:
        assert self.dispatcher
        soon = desk.clock.now() + desk.policy.lease * (1 - 1 / _RENEWALS_PER_LEASE)
        sessions = (loop.run.session for loop in self.dispatcher.sessions.values())
        await sweeping.renew_leases(
            desk, [each for each in sessions if each.lease_expires_at < soon]
        )

    async def _beat(self, desk: Desk) -> None:
        await heartbeats.beat(desk, self.id, socket.gethostname(), self._model is not None)

    async def _sign_off(self) -> None:
        with suppress(Unavailable):
            await heartbeats.sign_off(self._desk, self.id)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
