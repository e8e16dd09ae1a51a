from datetime import datetime
from typing import Any

from domain.access.records import ApiKey, Member, MemberStatus, Organization, Role, TemperatureUnit
from domain.audit import AuditEntry
from domain.operations.inputs import Id
from domain.rentals.records import Department, PropertyGroup
from resolvers import access
from schema.declare import field, reference, shows


@shows(Organization)
class OrganizationType:
    """A rental company. It sees nothing of any other."""

    name: str = field("Its name.")
    timezone: str = field("The IANA zone in which budgets reset.")
    temperature_unit: TemperatureUnit = field("The unit of every temperature.")


@shows(Member)
class MemberType:
    """A person on the team, or an agent's own identity."""

    name: str = field("Their name.")
    email: str | None = field(
        "Null for an agent. Another member's needs view_members.", access.email
    )
    is_agent: bool = field("Whether this is an agent.")
    status: MemberStatus = field("Whether they can act.")
    role: Role = reference("The source of their permissions.", public=True)
    permissions: list[str] = field(
        "view_ or modify_ and an area, approve_actions and publish_events. "
        "For the viewer, those of the key in use.",
        access.permissions,
    )
    departments: list[Department] = reference(
        "The departments that they work in.", "department_ids"
    )
    property_groups: list[PropertyGroup] = reference(
        "The property groups that they look after.", "property_group_ids"
    )
    external_id: str | None = field("Their id in another system.", permission="view_members")
    created_at: datetime = field("When they were added.")


@shows(Role)
class RoleType:
    """A named set of permissions."""

    name: str = field("Its name.")
    permissions: list[str] = field("What its members may do.")
    is_agent: bool = field("Whether it is an agent's own, and so follows that agent's tools.")


@shows(ApiKey)
class ApiKeyType:
    """A secret with which a program acts as a member."""

    name: str = field("What it is for.")
    member: Member = reference("Whom it acts as.", public=True)
    permissions: list[str] | None = field("What it is narrowed to. Null if it is not.")
    created_at: datetime = field("When it was made.")
    revoked_at: datetime | None = field("When it was revoked.")


@shows(AuditEntry)
class AuditEntryType:
    """One change to an agent, key, role or setting."""

    change: str = field("What happened, such as agent.tools_changed.")
    subject_id: Id = field("What was changed.")
    subject_name: str = field("Its name at the time.")
    member: Member | None = reference("Who changed it. Null if Nightdesk did.", public=True)
    before: Any = field("The values that changed, as they were.")
    after: Any = field("The values that changed, as they became.")
    created_at: datetime = field("When.")
