"""Replays of past sessions."""

from datetime import datetime

from domain.access.records import Member
from domain.agents.records import Agent
from domain.db import Col, Record, index, reference


class Replay(Record, table="replays", prefix="replay", viewed_with="view_agents"):
    agent_id: Col[str] = reference(Agent)
    version_id: Col[str]
    """The draft that it tries."""
    event_ids: Col[dict[str, str]]
    """For each past session, the event that runs it again."""
    author_id: Col[str | None] = reference(Member)
    created_at: Col[datetime]
    cancelled_at: Col[datetime | None]

    indexes = (index("agent_id", "id"),)
