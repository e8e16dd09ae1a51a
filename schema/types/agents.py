from datetime import datetime

from domain.access.records import Member
from domain.agents.health import AgentHealth
from domain.agents.records import (
    Agent,
    AgentStatus,
    AgentVersion,
    ApprovalRule,
    BatchBy,
    PermissionMode,
    Skill,
)
from domain.agents.usage import Usage
from resolvers import agents, skills
from resolvers.agents import AgentTool, configured
from schema.declare import field, reference, shows


@shows(AgentTool)
class AgentToolType:
    """How an agent may use one tool."""

    name: str = field("The tool.")
    mode: PermissionMode = field("Its mode.")
    deadline_minutes: int | None = field("How long a proposal waits. Null is for ever.")


@shows(Agent)
class AgentType:
    """Claude with a job, a set of tools and a budget."""

    name: str = field("What the team calls it.")
    instructions: str = field("Its job, in plain words.", configured("instructions"))
    model: str = field("Its own model, or the server's default.", agents.model)
    status: AgentStatus = field("Whether it takes up events.", agents.status)
    health: AgentHealth = field("Why nothing is happening, if nothing is.", agents.health)
    member: Member = reference(
        "Its own identity, whose permissions follow from its tools.", public=True
    )
    tools: list[AgentTool] = field("Every tool, the disabled ones too.", agents.tools)
    rules: list[ApprovalRule] = field("Its approval rules.", configured("rules"))
    skills: list[Skill] = field("Its skills, in the order in which it reads them.", skills.attached)
    event_types: list[str] = field("The events that are routed to it.", agents.event_types)
    batch_window_seconds: float = field("How long a batch collects events after its first.")
    batch_by: BatchBy = field("Which events may share a batch.")
    max_concurrent_sessions: int = field("The most sessions that it runs at once.")
    guest_confinement: bool = field(
        "Whether a guest's session is kept to their own stay.", configured("guest_confinement")
    )
    version: AgentVersion = reference("Its configuration now.")
    daily_usage: Usage = field("Today so far.", agents.daily_usage)
    monthly_usage: Usage = field("This month so far.", agents.monthly_usage)
    created_at: datetime = field("When it was created.")
    deleted_at: datetime | None = field("When it was deleted.")
