"""Records a model's reply and runs its tools, in the transaction that holds the session's lease."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from domain import feed, limits
from domain.actions.answers import answer, answer_again, without_guests_words
from domain.actions.calls import Caller, handle
from domain.actions.checking import Request, check
from domain.actions.masking import Secrets, joined
from domain.actions.repeats import blocked_among, by_fingerprint, finished_changes
from domain.agents.records import Agent, PermissionMode
from domain.agents.versions import Configuration
from domain.desk import Work
from domain.errors import LimitExceeded
from domain.operations.perform import Call, lock, preload
from domain.rentals.records import Reservation
from domain.sessions.records import Exchange, Session, ToolResult, Turn, turn_id
from domain.sessions.replaying import recorded_calls
from domain.sessions.steps import Errand, Progress, Replied, Reply
from domain.tracing import SUBJECT

_TOO_MANY = f"A reply may hold {limits.TOOL_CALLS_PER_TURN} calls at most. This one was not run."


class Acted(NamedTuple):
    progress: Progress
    secrets: Secrets | None


class Stage:
    """Runs the replies of several sessions, one after another, after reading ahead for them all."""

    def __init__(self, work: Work, agent: Agent, configuration: Configuration) -> None:
        self._work = work
        self._agent = agent
        self._configuration = configuration
        self._requests: dict[str, list[Request]] = {}
        self._blocked: set[str] = set()

    async def read_ahead(self, steps: Sequence[Replied]) -> None:
        version = self._configuration.version
        valid, may_run, may_wait, previewed_stays = [], [], [], []
        for step in steps:
            session = step.run.session
            self._requests[session.id] = self._checked(step.reply)
            for request in self._requests[session.id]:
                if not isinstance(call := request.call, Call):
                    continue
                asks = version.tools[request.name].mode is PermissionMode.ASK
                valid.append(call)
                if not asks or version.rules_for(request.name):
                    may_run.append(call)
                if asks or call.operation.has_effect:
                    may_wait.append((session.chain_id, request.fingerprint))
                if asks and session.reservation_id:
                    previewed_stays.append(session.reservation_id)
        await lock(self._work, may_run)
        await preload(self._work, valid)
        await self._work.db.preload(Reservation, previewed_stays)
        self._blocked = await blocked_among(self._work, may_wait)

    def secrets_of(self, session: Session) -> Secrets | None:
        """Those that it has met, and those in its reply, whether or not that is acted on."""
        found = (request.secrets for request in self._requests[session.id])
        return reduce(joined, found, session.secrets or {}) or None

    async def act(self, step: Replied, session: Session) -> Acted:
        run, reply = step.run, step.reply
        SUBJECT.set(session)
        caller = await self._caller(step, session)
        work = caller.work
        results: list[ToolResult] = []
        errands: list[Errand] = []
        announce_text(work, session, reply)
        for tool_call, request in zip(reply.calls, self._requests[session.id], strict=True):
            is_offered = request.name in self._configuration.tools
            with work.desk.tracer.tool_call(session, tool_call, is_offered) as span:
                action, outside, repeat_of = await handle(caller, request)
                span.note(action)
            if outside:
                errands.append(Errand(len(results), action, outside, request.fingerprint))
            shown = repeat_of or action
            if self._configuration.version.guest_confinement:
                shown = await without_guests_words(work, shown)
            told = answer_again(shown) if repeat_of else answer(shown)
            results.append(ToolResult(tool_call.id, *told))
        exchange = Exchange(reply.content, results)
        store_turn(work, session, reply, exchange, is_sound=True)
        return Acted(
            Progress(replace(run, exchanges=[*run.exchanges, exchange]), errands),
            work.secrets or None,
        )

    async def _caller(self, step: Replied, session: Session) -> Caller:
        run, configuration = step.run, self._configuration
        work = self._work.acting_as(configuration.actor(self._agent), session.origin)
        work.secrets |= self.secrets_of(session) or {}
        earlier_ids = run.briefing.unrepeatable_session_ids if step.reply.calls else []
        return Caller(
            work,
            configuration,
            session,
            blocked=self._blocked,
            already_ran=by_fingerprint(
                work, configuration, await finished_changes(work, earlier_ids)
            ),
            unknown_calls=run.unknown_calls,
            recorded=by_fingerprint(work, configuration, await recorded_calls(work, run.events[0])),
        )

    def _checked(self, reply: Reply) -> list[Request]:
        requests = [
            check(self._work, self._configuration, each.name, each.arguments)
            for each in reply.calls
        ]
        allowed = limits.TOOL_CALLS_PER_TURN
        return requests[:allowed] + [
            each._replace(call=LimitExceeded(_TOO_MANY)) for each in requests[allowed:]
        ]


def announce_text(work: Work, session: Session, reply: Reply) -> None:
    if reply.text:
        subject_id = turn_id(session.id, session.turn_count + 1)
        work.announce(
            feed.Kind.SESSION_TEXT,
            subject_id=subject_id,
            agent_id=session.agent_id,
            session_id=session.id,
        )


def store_turn(
    work: Work, session: Session, reply: Reply, exchange: Exchange, *, is_sound: bool
) -> None:
    number = session.turn_count + 1
    work.db.insert(
        Turn,
        id=turn_id(session.id, number),
        session_id=session.id,
        number=number,
        stop_reason=reply.stop_reason,
        tokens=reply.tokens,
        text=reply.text,
        exchange=exchange,
        is_sound=is_sound,
        created_at=work.now,
    )
