"""Takes one session from its first model call to its end."""

import asyncio
import logging

from domain.desk import Desk
from domain.errors import Unavailable
from domain.sessions.engine import SHUTDOWN, advance
from domain.sessions.errands import run_errands
from domain.sessions.records import SessionFailure
from domain.sessions.steps import Failure, Progress, Replied, Reply, Resume, Run, Step, Stop
from domain.tracing import SUBJECT
from workers.model import Model

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_DATABASE_TRIES = 0.5
_FIRST_HOLD_WAIT, _LONGEST_HOLD_WAIT = 0.02, 2.0
_BROKEN = Failure(SessionFailure.ERROR, "The session broke off for a reason that has been logged.")


class SessionLoop:
    def __init__(self, desk: Desk, model: Model, run: Run, stopping: asyncio.Event) -> None:
        self.run = run
        self._desk = desk
        self._model = model
        self._stopping = stopping
        self._patience: asyncio.Timeout | None = None
        self._gave_up = False

    async def finish(self) -> None:
        SUBJECT.set(self.run.session)
        with self._desk.tracer.session(self.run):
            try:
                await self._converse()
            except Exception:
                logger.exception("Session %s broke off", self.run.session.id)
                await self._advance(Stop(self.run, _BROKEN))
            logger.debug("The session is over")

    def stop_waiting(self) -> None:
        """Abandons the model call in flight, if any, and hands the session back."""
        self._gave_up = True
        if self._patience:
            self._patience.reschedule(0)

    async def _converse(self) -> None:
        while isinstance(reply := await self._ask(), Reply):
            progress = await self._record(reply)
            if progress and progress.errands:
                self.run = await run_errands(self._desk, self.run, progress.errands)
                progress = await self._advance(
                    Resume(self.run, self._stopping.is_set(), has_new_results=True)
                )
            wait = _FIRST_HOLD_WAIT
            while progress and not self.run.session.hold:  # Only other calls' holds are in the way.
                await asyncio.sleep(wait)
                wait = min(2 * wait, _LONGEST_HOLD_WAIT)
                progress = await self._advance(Resume(self.run, self._stopping.is_set()))
            if progress is None:
                return
        logger.info("The model call failed: %s", reply.kind)
        await self._advance(Stop(self.run, reply))

    async def _ask(self) -> Reply | Failure:
        if self._stopping.is_set():
            return SHUTDOWN
        try:
            async with asyncio.timeout(None) as self._patience:
                with self._desk.tracer.model_call(self.run.session) as span:
                    answer = await self._model.ask(self.run)
                    span.note(answer)
                    return answer
        except TimeoutError:
            return SHUTDOWN
        finally:
            self._patience = None

    async def _record(self, reply: Reply) -> Progress | None:
        try:
            return await self._advance(Replied(self.run, reply, self._stopping.is_set()))
        except Exception:
            logger.exception("A reply in session %s could not be stored", self.run.session.id)
            bill = Reply("[]", None, [], None, reply.tokens, problem=_BROKEN.message)
            return await self._advance(Replied(self.run, bill, self._stopping.is_set()))

    async def _advance(self, step: Step) -> Progress | None:
        """Waits out a database that is away, because a reply's tokens have been spent."""
        session = self.run.session
        while True:
            try:
                progress: Progress | None = await advance(
                    self._desk, session.organization_id, session.agent_id, step
                )
            except Unavailable:
                if self._gave_up:
                    return None
                await asyncio.sleep(_SECONDS_BETWEEN_DATABASE_TRIES)
            else:
                self.run = progress.run if progress else self.run
                return progress
