"""Agents, the versions of their configuration, and the event types that they hold."""

from datetime import datetime
from enum import StrEnum

import msgspec

from domain.access.records import Member
from domain.db import Col, Record, column, index, reference


class PermissionMode(StrEnum):
    """AUTO runs at once, ASK waits for a person, and DISABLED is never offered to the model."""

    AUTO = "AUTO"
    ASK = "ASK"
    DISABLED = "DISABLED"


class BatchBy(StrEnum):
    """PROPERTY gives each property its own batches, which run side by side."""

    AGENT = "AGENT"
    PROPERTY = "PROPERTY"


class AgentStatus(StrEnum):
    """Only an ACTIVE agent takes up events."""

    ACTIVE = "ACTIVE"
    PAUSED = "PAUSED"
    BUDGET_EXCEEDED = "BUDGET_EXCEEDED"


class ToolSetting(msgspec.Struct, frozen=True, omit_defaults=True):
    mode: PermissionMode
    deadline_minutes: int | None = None


DISABLED = ToolSetting(PermissionMode.DISABLED)


class RuleEffect(StrEnum):
    """What a rule does when its condition holds. ASK wins over RUN."""

    RUN = "RUN"
    ASK = "ASK"


class ApprovalRule(msgspec.Struct, frozen=True):
    id: str
    tool_name: str
    name: str
    condition: str
    effect: RuleEffect


class Agent(Record, table="agents", prefix="agent", viewed_with="view_agents"):
    name: Col[str]
    member_id: Col[str] = reference(Member)
    version_id: Col[str]
    paused: Col[bool]
    batch_window_seconds: Col[float]
    batch_by: Col[BatchBy]
    max_concurrent_sessions: Col[int]
    daily_token_limit: Col[int]
    monthly_token_limit: Col[int]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    found_when_deleted = True
    searchable = ("name",)


class AgentVersion(Record, table="agent_versions", prefix="config", viewed_with="view_agents"):
    """All that shapes how an agent behaves. A version never changes, so it can be cached."""

    agent_id: Col[str] = reference(Agent)
    number: Col[int]
    instructions: Col[str]
    model: Col[str | None]
    guest_confinement: Col[bool]
    tools: Col[dict[str, ToolSetting]]
    """The enabled ones."""
    skill_version_ids: Col[list[str]] = column(default=[])
    rules: Col[list[ApprovalRule]] = column(default=[])
    is_draft: Col[bool] = column(default=False)
    """A draft exists for a replay alone, and has the number of the version that it varies."""
    author_id: Col[str | None] = reference(Member)
    created_at: Col[datetime]

    indexes = (index("agent_id", "number", unique=True, where="NOT is_draft"),)

    def rules_for(self, tool_name: str) -> list[ApprovalRule]:
        return [rule for rule in self.rules if rule.tool_name == tool_name]


class Skill(Record, table="skills", prefix="skill", viewed_with="view_agents"):
    name: Col[str]
    version_id: Col[str]
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    searchable = ("name",)


class SkillVersion(Record, table="skill_versions", prefix="skillv", viewed_with="view_agents"):
    skill_id: Col[str] = reference(Skill)
    number: Col[int]
    name: Col[str]
    content: Col[str]
    author_id: Col[str | None] = reference(Member)
    created_at: Col[datetime]

    indexes = (index("skill_id", "number", unique=True),)


class Stream(Record, table="streams", prefix="stream", viewed_with="view_agents"):
    """One agent holds an event type. The id is the type, so no two agents can."""

    agent_id: Col[str] = reference(Agent)
