"""What a worker asks of the rules, and what it gets back. None of it changes once made."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from domain.actions.records import Action
from domain.events.records import Event
from domain.operations.definition import Outside
from domain.sessions.prompt import Composed
from domain.sessions.records import Briefing, Exchange, Session, SessionFailure, Tokens

MAX_OUTPUT_TOKENS = 16_000
_FRAMING_TOKENS = 2_000
_FRAMING_TOKENS_PER_RESULT = 100


@dataclass(frozen=True, slots=True)
class Run:
    """A session in a worker's hands, with all that its next model call needs."""

    session: Session
    prompt: Composed
    briefing: Briefing
    events: list[Event]
    exchanges: list[Exchange]
    is_probe: bool = False
    """It is finding out whether the provider is back."""
    unknown_calls: frozenset[str] = frozenset()
    """Fingerprints of its outside calls that nothing confirmed."""

    @property
    def greatest_cost(self) -> int:
        """A token is at least a byte, so the next call cannot be charged more than this."""
        results = [result for exchange in self.exchanges for result in exchange.results]
        texts = [
            self.briefing.text,
            *(each.reply for each in self.exchanges),
            *(each.content for each in results),
        ]
        framing = _FRAMING_TOKENS + _FRAMING_TOKENS_PER_RESULT * len(results)
        return (
            self.prompt.size
            + sum(len(text.encode()) for text in texts)
            + framing
            + MAX_OUTPUT_TOKENS
        )


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Any


class Reply(NamedTuple):
    content: str
    """The content blocks, as the JSON that they came in."""
    text: str | None
    calls: list[ToolCall]
    stop_reason: str | None
    tokens: Tokens
    is_final: bool = False
    problem: str | None = None
    """Why nothing in it may be acted on."""


class Failure(NamedTuple):
    kind: SessionFailure
    message: str
    retry_after: timedelta | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    """Start up to this many sessions."""

    capacity: int


@dataclass(frozen=True, slots=True)
class Replied:
    """Record a model call and run its tools."""

    run: Run
    reply: Reply
    is_stopping: bool


@dataclass(frozen=True, slots=True)
class Resume:
    """Ask again to make the next call: after outside calls, or after waiting for others' holds."""

    run: Run
    is_stopping: bool
    has_new_results: bool = False


@dataclass(frozen=True, slots=True)
class Stop:
    run: Run
    failure: Failure


@dataclass(frozen=True, slots=True)
class Reap:
    """Fail a session if its lease has run out."""

    session_id: str


Step = Claim | Replied | Resume | Stop | Reap


class Claimed(NamedTuple):
    runs: list[Run]
    next_due_at: datetime | None
    """When to claim again. None if only a change can bring more work."""


class Errand(NamedTuple):
    """An outside call whose intent is committed."""

    position: int
    action: Action
    call: Outside[Any]
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Progress:
    """The session goes on. With no hold on it, it must Resume before it calls the model."""

    run: Run
    errands: list[Errand] = field(default_factory=list)
