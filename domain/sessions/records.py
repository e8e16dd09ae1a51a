"""A session is one attempt at one batch of events."""

from datetime import datetime
from enum import StrEnum
from typing import Any

import msgspec

from domain.access.actor import Confinement
from domain.agents.records import Agent
from domain.db import (
    Col,
    Record,
    column,
    index,
    index_of_rarities,
    reference,
    sealed,
    unscoped_index,
)
from domain.desk import Origin


class SessionStatus(StrEnum):
    """A FAILED session's events go back to waiting, unless it was their third attempt."""

    RUNNING = "RUNNING"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"


class SessionFailure(StrEnum):
    """BUDGET, PAUSED, SHUTDOWN and PROVIDER_UNAVAILABLE charge the events no attempt."""

    ERROR = "ERROR"
    TURN_LIMIT = "TURN_LIMIT"
    TIMEOUT = "TIMEOUT"
    WORKER_LOST = "WORKER_LOST"
    BUDGET = "BUDGET"
    PAUSED = "PAUSED"
    SHUTDOWN = "SHUTDOWN"
    PROVIDER_UNAVAILABLE = "PROVIDER_UNAVAILABLE"

    @property
    def charges_attempt(self) -> bool:
        return self in (self.ERROR, self.TURN_LIMIT, self.TIMEOUT, self.WORKER_LOST)


class Tokens(msgspec.Struct, frozen=True, array_like=True):
    uncached: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        return self.uncached + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.uncached + other.uncached,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )


class ToolResult(msgspec.Struct, frozen=True, array_like=True):
    call_id: str
    content: str
    is_error: bool = False


class Exchange(msgspec.Struct, frozen=True, array_like=True):
    """A reply and the answers to its calls, as the model will be sent them again."""

    reply: str
    """The reply's content blocks as JSON, byte for byte, because thinking blocks are signed."""
    results: list[ToolResult]


class Prompt(Record, table="prompts", prefix="prompt"):
    """What sessions share. The id is a hash of the rest, so each is stored once."""

    shared_text: Col[str]
    agent_text: Col[str]
    tools: Col[list[dict[str, Any]]]

    @property
    def text(self) -> str:
        return f"{self.shared_text}\n\n{self.agent_text}"


class Session(Record, table="sessions", prefix="ses", viewed_with="view_agents"):
    agent_id: Col[str] = reference(Agent)
    version_id: Col[str]
    prompt_id: Col[str]
    model: Col[str]
    lane_id: Col[str]
    chain_id: Col[str]
    depth: Col[int]
    property_id: Col[str | None]
    reservation_id: Col[str | None]
    guest: Col[Confinement | None]
    sandbox: Col[bool]
    dry_run: Col[bool]
    is_follow_up: Col[bool]
    event_count: Col[int]
    retry_of_id: Col[str | None]
    feed_position: Col[int]
    """Its own entries all come after this."""
    status: Col[SessionStatus] = column(default=SessionStatus.RUNNING)
    turn_count: Col[int] = column(default=0)
    tokens: Col[Tokens] = column(default=Tokens())
    hold: Col[int]
    """The most that the model call in flight can cost. 0 between calls."""
    lease_expires_at: Col[datetime]
    secrets: Col[dict[str, str] | None] = sealed()
    failure: Col[SessionFailure | None]
    error: Col[str | None] = sealed()
    created_at: Col[datetime]
    ended_at: Col[datetime | None]

    indexes = (
        unscoped_index("agent_id", "lane_id", unique=True, where="status = 'RUNNING'"),
        index("agent_id", "id"),
        index("organization_id", "created_at", "id", "status", "sandbox"),
        index_of_rarities(status=["FAILED"]),
        index("reservation_id", "created_at", where="reservation_id IS NOT NULL"),
    )

    @property
    def proposal_lane_id(self) -> str:
        """Whose earlier proposals it is shown. A guest's are never mixed with anyone else's."""
        if self.guest is None or self.sandbox:
            return self.lane_id
        return f"{self.agent_id}/{self.guest.reservation_id or self.chain_id}"

    @property
    def origin(self) -> Origin:
        return Origin(
            self.id,
            self.lane_id,
            self.chain_id,
            self.depth,
            self.property_id,
            self.reservation_id,
            self.guest,
            self.sandbox,
            self.is_follow_up,
            self.dry_run,
        )


class Briefing(Record, table="briefings", prefix="briefing"):
    """What a session started with. Its id is the session's."""

    event_ids: Col[list[str]]
    memory_version_ids: Col[list[str]]
    memories_omitted: Col[int]
    text: Col[str] = sealed()
    """The first user message."""
    inherited: Col[list[Exchange] | None] = sealed()
    """The transcript so far, if this session continues a failed one."""
    unrepeatable_session_ids: Col[list[str]]
    """Earlier attempts at its events. Their mutations do not run again."""


class Turn(Record, table="turns", prefix="turn", viewed_with="view_agents"):
    """One model call. Its id is `turn_id` of the session and the number."""

    session_id: Col[str]
    number: Col[int]
    stop_reason: Col[str | None]
    tokens: Col[Tokens]
    text: Col[str | None] = sealed()
    exchange: Col[Exchange] = sealed()
    is_sound: Col[bool]
    """False if the reply was cut short or not acted on, so that a retry asks again."""
    created_at: Col[datetime]


def turn_id(session_id: str, number: int) -> str:
    return f"{session_id}/{number:02}"


def turn_ids(session: Session) -> list[str]:
    return [turn_id(session.id, number) for number in range(1, session.turn_count + 1)]


class Outage(Record, table="outages", prefix="outage"):
    """A model that is not answering. The id is the model's name."""

    reason: Col[str]
    failures: Col[int]
    retry_at: Col[datetime]
    probe_session_id: Col[str | None]
    since: Col[datetime]
