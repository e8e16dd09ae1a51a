"""Where work tells logs and traces what it is doing. With tracing off, these hooks do nothing."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from domain.access.actor import Actor
    from domain.actions.records import Action
    from domain.sessions.records import Session
    from domain.sessions.steps import Failure, Run, ToolCall

SUBJECT: ContextVar["Actor | Session | None"] = ContextVar("subject", default=None)
"""Whose work this is. Log lines carry its ids."""
TRACE_PARENT: ContextVar[str | None] = ContextVar("trace_parent", default=None)
"""The span under way, as a W3C `traceparent`. An event keeps it for the session that takes it."""


class Span:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        pass

    def note(self, outcome: object) -> None:
        """Takes what came of the work: a Reply, a Failure, an Action or an error's code."""


_UNRECORDED = Span()


class Tracer:
    def request(self, kind: str, name: str | None, headers: Mapping[str, str]) -> Span:
        return _UNRECORDED

    def session(self, run: "Run") -> Span:
        return _UNRECORDED

    def model_call(self, session: "Session") -> Span:
        return _UNRECORDED

    def tool_call(self, session: "Session", call: "ToolCall", is_offered: bool) -> Span:
        return _UNRECORDED

    def outside_call(self, action: "Action") -> Span:
        return _UNRECORDED

    def session_failed(self, session: "Session", failure: "Failure") -> None:
        pass
