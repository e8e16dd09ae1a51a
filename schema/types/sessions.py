from datetime import datetime
from decimal import Decimal

from domain.actions.records import Action
from domain.agents.records import Agent, AgentVersion
from domain.events.records import Event
from domain.memory.records import MemoryVersion
from domain.operations.inputs import Long
from domain.rentals.records import Property
from domain.sessions.records import Session, SessionFailure, SessionStatus
from resolvers import sessions
from resolvers.records import children
from resolvers.sessions import SessionTurn, guarding_secrets, tokens
from schema.declare import field, reference, shows


@shows(SessionTurn)
class SessionTurnType:
    """One model call."""

    number: int = field("Counts from 1. Its calls are the actions with this `turn`.")
    text: str | None = field("What the model wrote.")
    stop_reason: str | None = field("Why the model stopped, in the Messages API's words.")
    prompt_tokens: Long = field("All input tokens, the cached ones included.", tokens("prompt"))
    cached_tokens: Long = field("Read from the cache.", tokens("cache_read"))
    completion_tokens: Long = field("Output tokens.", tokens("output"))
    created_at: datetime = field("When the reply came.")


@shows(Session)
class SessionType:
    """One attempt by an agent at one batch of events."""

    agent: Agent = reference("Whose session it is.")
    version: AgentVersion = reference("The configuration that it started under.")
    model: str = field("The model that it ran on.")
    status: SessionStatus = field("How far it has come.")
    sandbox: bool = field("Whether a sandbox event started it.")
    dry_run: bool = field("Whether nothing that it did took effect.")
    confined: bool = field("Whether guest confinement applied.", sessions.is_confined)
    property: Property | None = reference("The property of its events, if they share one.")
    event_count: int = field("The size of its batch.")
    events: list[Event] = field("Oldest first.", sessions.events)
    actions: list[Action] = field("Oldest first.", children(Action, Action.session_id))
    turns: list[SessionTurn] = field("Its model calls, oldest first.", sessions.turns)
    system_prompt: str = field("Exactly as the model received it.", sessions.system_prompt)
    briefing: str = field(
        "The first user message: the time, memories, proposals and events.", sessions.briefing
    )
    memories_loaded: list[MemoryVersion] = field(
        "In the order that the model saw them.", sessions.memories_loaded
    )
    memories_omitted: int = field(
        "Relevant memories that were left out.", sessions.memories_omitted
    )
    reasoning: str | None = field(
        "All that the model wrote, ending with its summary.", sessions.reasoning
    )
    prompt_tokens: Long = field("All input tokens, the cached ones included.", tokens("prompt"))
    cached_tokens: Long = field("Read from the cache.", tokens("cache_read"))
    completion_tokens: Long = field("Output tokens.", tokens("output"))
    total_tokens: Long = field("What the budget was charged.", tokens("total"))
    estimated_cost: Decimal | None = field("In US dollars at list prices.", sessions.estimated_cost)
    duration_ms: int | None = field("Null while it runs.", sessions.duration_ms)
    failure: SessionFailure | None = field("Why it FAILED.")
    error: str | None = field("The failure in words.", guarding_secrets("error"))
    retry_of: Session | None = reference("The failed session whose work this one takes up.")
    created_at: datetime = field("When it started.")
