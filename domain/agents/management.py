"""Creating, changing and deleting agents."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field, StringConstraints

from domain import audit, limits
from domain.access.records import Member, MemberStatus, Role
from domain.actions.expiry import expire_actions_of
from domain.agents.records import Agent, AgentVersion, BatchBy, Stream
from domain.agents.streams import hold_stream
from domain.agents.tool_modes import ToolModeInput, with_modes
from domain.agents.toolbox import toolbox
from domain.agents.versions import Configuration, require_to_steer, revise
from domain.db.ids import new_id
from domain.desk import Work
from domain.events.publishing import EventType
from domain.events.skipping import skip_waiting_events
from domain.operations.definition import mutation
from domain.operations.inputs import (
    Count,
    Id,
    Input,
    Long,
    Name,
    Number,
    Refers,
    Update,
    about,
    kept,
    require_version,
    text_of,
)

AgentId = Annotated[Id, Refers(Agent)]
Instructions = Annotated[str, text_of(limits.INSTRUCTION_CHARACTERS)]
ModelName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.:@/\[\]-]{0,199}$")]
Window = Annotated[Number, Field(ge=0, le=3600)]
Concurrency = Annotated[Count, Field(ge=1, le=10_000)]
TokenLimit = Annotated[Long, Field(ge=0)]

_VERSIONED = ("instructions", "model", "guest_confinement")


class AgentStatusInput(StrEnum):
    """The statuses that a person can set."""

    ACTIVE = "ACTIVE"
    PAUSED = "PAUSED"


class AgentSettings(Input):
    instructions: Instructions = about("Its job, in plain words.")
    model: ModelName | None = about("Default: the server's.", None)
    guest_confinement: bool = about(
        "Keeps a guest's session to their own stay. Default true.", True
    )
    event_types: list[EventType] = about(
        "The events that it takes.", [], max_length=limits.LIST_ITEMS
    )
    batch_window_seconds: Window = about("How long a batch collects events. Default 5.", 5.0)
    batch_by: BatchBy = about("Default AGENT.", BatchBy.AGENT)
    max_concurrent_sessions: Concurrency = about("Default 20, at most 10,000.", 20)
    daily_token_limit: TokenLimit = about("Default 5,000,000.", 5_000_000)
    monthly_token_limit: TokenLimit = about("Default 50,000,000.", 50_000_000)


class CreateAgentInput(AgentSettings):
    """A new agent. A tool that is not named is disabled."""

    name: Name = about("What the team calls it.")
    status: AgentStatusInput = about("Default ACTIVE.", AgentStatusInput.ACTIVE)
    tools: list[ToolModeInput] = about(
        "The tools that it may use.", [], max_length=limits.LIST_ITEMS
    )


@mutation("modify_agents")
async def create_agent(work: Work, input: CreateAgentInput) -> Agent:
    """Adds an agent, with a member and role of its own whose permissions follow from its tools."""
    db, now, agent_id = work.db, work.now, new_id(Agent.prefix)
    settings = input.model_dump(exclude={"status", "tools", "event_types", *_VERSIONED})
    behaviour = input.model_dump(include=set(_VERSIONED)) | {
        "tools": await with_modes(work, {}, input.tools)
    }
    version = db.insert(
        AgentVersion,
        agent_id=agent_id,
        number=1,
        author_id=work.actor.member_id,
        created_at=now,
        **behaviour,
    )
    permissions = sorted(Configuration(version, await toolbox(work, version.tools)).permissions)
    role = db.insert(Role, name=input.name, permissions=permissions, is_agent=True, created_at=now)
    member = db.insert(Member, name=input.name, role_id=role.id, is_agent=True, created_at=now)
    paused = input.status is AgentStatusInput.PAUSED
    agent = db.insert(
        Agent,
        id=agent_id,
        member_id=member.id,
        version_id=version.id,
        paused=paused,
        created_at=now,
        **settings,
    )
    for event_type in input.event_types:
        await hold_stream(work, agent, event_type, "eventTypes")
    audit.note(work, "agent.created", agent, {}, input.model_dump(by_alias=True, exclude_none=True))
    return agent


class UpdateAgentInput(Update):
    agent_id: AgentId = about("The agent.")
    name: Name = kept("What the team calls it.")
    instructions: Instructions = kept("Its job, in plain words.")
    model: ModelName | None = kept("Null goes back to the server's default.")
    status: AgentStatusInput = kept("Pausing stops its sessions before their next call or tool.")
    guest_confinement: bool = kept("Keeps a guest's session to their own stay.")
    batch_window_seconds: Window = kept("How long a batch collects events.")
    batch_by: BatchBy = kept("Events that already wait keep their lanes.")
    max_concurrent_sessions: Concurrency = kept("At most 10,000.")
    expected_version: Count | None = kept("CONFLICT if this is not its version's number.")


@mutation("modify_agents", locks="agent_id")
async def update_agent(work: Work, input: UpdateAgentInput) -> Agent:
    """Changes an agent's settings. Anything but a pause needs all of the agent's permissions."""
    agent = await work.db.get(Agent, input.agent_id)
    changes = input.given("agent_id", "expected_version")
    if changes != {"status": AgentStatusInput.PAUSED}:
        await require_to_steer(work, agent)
    version = await work.db.get(AgentVersion, agent.version_id)
    require_version("agent", version.number, input.expected_version)
    status = AgentStatusInput.PAUSED if agent.paused else AgentStatusInput.ACTIVE
    current = vars(version) | vars(agent) | {"status": status}
    audit.note(work, "agent.updated", agent, {name: current[name] for name in changes}, changes)
    behaviour = {name: changes.pop(name) for name in _VERSIONED if name in changes}
    if "status" in changes:
        changes["paused"] = changes.pop("status") is AgentStatusInput.PAUSED
    if "name" in changes:
        member = work.db.update(await work.db.get(Member, agent.member_id), name=input.name)
        work.db.update(await work.db.get(Role, member.role_id), name=input.name)
    work.wake(agent.id)
    return await revise(work, work.db.update(agent, **changes), **behaviour)


class UpdateAgentBudgetInput(Update):
    agent_id: AgentId = about("The agent.")
    daily_token_limit: TokenLimit = kept("Tokens for each day of the organization's calendar.")
    monthly_token_limit: TokenLimit = kept("Tokens for each month.")


@mutation("modify_agents", locks="agent_id")
async def update_agent_budget(work: Work, input: UpdateAgentBudgetInput) -> Agent:
    """Changes the token limits. Raising one above what is used lets waiting events flow."""
    agent, changes = await work.db.get(Agent, input.agent_id), input.given("agent_id")
    if any(limit > getattr(agent, name) for name, limit in changes.items()):
        await require_to_steer(work, agent)
    audit.note_changes(work, "agent.budget_changed", agent, changes)
    work.wake(agent.id)
    return work.db.update(agent, **changes)


class DeleteAgentInput(Input):
    agent_id: AgentId = about("The agent.")


@mutation("modify_agents", locks="agent_id")
async def delete_agent(work: Work, input: DeleteAgentInput) -> Agent:
    """Frees its event types, skips its waiting events and expires its pending actions.

    Its history stays.
    """
    agent = await work.db.get(Agent, input.agent_id)
    await work.db.run(Stream.delete_where(Stream.agent_id == agent.id))
    await skip_waiting_events(work, agent.id)
    await expire_actions_of(work, agent.id)
    work.db.update(await work.db.get(Member, agent.member_id), status=MemberStatus.SUSPENDED)
    audit.note(work, "agent.deleted", agent, {"deleted": False}, {"deleted": True})
    return work.db.update(agent, deleted_at=work.now, paused=True)
