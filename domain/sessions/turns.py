"""Records a model's reply and runs its tools, in the transaction that holds the session's lease."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from domain import feed, limits
from domain.actions import calls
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
    secrets: dict[str, str] | None


class Stage:
    """Runs the replies of several sessions, one after another, after reading ahead for them all."""

    def __init__(self, work: Work, agent: Agent, configuration: Configuration) -> None:
        self._work = work
        self._agent = agent
        self._configuration = configuration
        self._requests: dict[str, list[calls.Request]] = {}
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
                    may_wait.append((session, request))
                if asks and session.reservation_id:
                    previewed_stays.append(session.reservation_id)
        await lock(self._work, may_run)
        await preload(self._work, valid)
        await self._work.db.preload(Reservation, previewed_stays)
        self._blocked = await calls.blocked_among(self._work, may_wait)

    async def act(self, step: Replied, session: Session) -> Acted:
        run, reply = step.run, step.reply
        SUBJECT.set(session)
        work = self._work.acting_as(self._configuration.actor(self._agent), session.origin)
        work.secrets |= session.secrets or {}
        earlier = await calls.finished_changes(
            work, run.briefing.unrepeatable_session_ids if reply.calls else []
        )
        already_ran = {
            calls.fingerprint(work, each.agent_id, each.tool_name, each.arguments): each
            for each in earlier
        }
        recorded = await recorded_calls(work, run.events[0]) if session.dry_run else {}
        caller = calls.Caller(
            work,
            self._configuration,
            session,
            self._blocked,
            already_ran,
            run.unknown_calls,
            recorded,
        )
        results: list[ToolResult] = []
        errands: list[Errand] = []
        announce_text(work, session, reply)
        for tool_call, request in zip(reply.calls, self._requests[session.id], strict=True):
            is_offered = request.name in self._configuration.tools
            with work.desk.tracer.tool_call(session, tool_call, is_offered) as span:
                action, outside, repeat_of = await calls.handle(caller, request)
                span.note(action)
            if outside:
                errands.append(Errand(len(results), action, outside, request.fingerprint))
            told = calls.answer_again(repeat_of) if repeat_of else calls.answer(action)
            results.append(ToolResult(tool_call.id, *told))
        exchange = Exchange(reply.content, results)
        store_turn(work, session, reply, exchange, is_sound=True)
        return Acted(
            Progress(replace(run, exchanges=[*run.exchanges, exchange]), errands),
            work.secrets or None,
        )

    def _checked(self, reply: Reply) -> list[calls.Request]:
        requests = [
            calls.check(self._work, self._configuration, each.name, each.arguments)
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
