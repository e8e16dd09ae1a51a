from datetime import datetime

from domain.access.records import Member
from domain.agents.records import Agent, AgentVersion, ApprovalRule, RuleEffect, SkillVersion
from domain.autonomy.comparison import ReplayOutcome
from domain.autonomy.records import Replay
from domain.operations.inputs import Id
from resolvers import autonomy
from resolvers.agents import AgentTool
from schema.declare import field, reference, shows


@shows(ApprovalRule)
class ApprovalRuleType:
    """Decides whether a tool's call runs at once or asks. One that errs asks."""

    id: Id = field("The same in every version of the agent that has the rule.")
    tool_name: str = field("The tool.")
    name: str = field("The rule in words.")
    condition: str = field("In CEL.")
    effect: RuleEffect = field("What happens to a call that meets the condition.")


@shows(AgentVersion)
class AgentVersionType:
    """All that shaped how an agent behaved for a time."""

    agent: Agent = reference("Whose version it is.")
    number: int = field("Counts from 1. A draft has the number of the version that it varies.")
    is_draft: bool = field("Whether it was made for a replay, and never live.")
    instructions: str = field("Its job, in plain words.")
    model: str | None = field("Null for the server's default.")
    guest_confinement: bool = field("Whether a guest's session was kept to their own stay.")
    tools: list[AgentTool] = field("The enabled tools.", autonomy.enabled_tools)
    skills: list[SkillVersion] = reference("What its skills said.", "skill_version_ids")
    rules: list[ApprovalRule] = field("Its approval rules.")
    author: Member | None = reference("Who made it.", public=True)
    created_at: datetime = field("When it was made.")


@shows(Replay)
class ReplayType:
    """A draft of an agent, tried on past sessions as dry runs."""

    agent: Agent = reference("Whose sessions they are.")
    draft: AgentVersion = reference("What is being tried.", "version_id")
    outcome: ReplayOutcome = field("Its progress, and the two runs compared.", autonomy.outcome)
    author: Member | None = reference("Who started it.", public=True)
    created_at: datetime = field("When it was started.")
