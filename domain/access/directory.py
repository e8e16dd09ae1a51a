"""Looking members up."""

from typing import Any

from domain.access.records import Member, MemberStatus, Role
from domain.access.roles import PEOPLES_ROLES
from domain.db.sql import holds_any
from domain.desk import Work
from domain.operations.definition import ANY_MEMBER, always, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Ids, Input, Name, NoInput, about
from domain.operations.listing import listing
from domain.operations.results import brief
from domain.rentals.fields import EXTERNAL_ID, MemberId


class MemberFilter(Input):
    role_ids: Ids | None = about("With these roles.", None)
    statuses: list[MemberStatus] | None = about("In these states.", None)
    search: Name | None = about("Words of the name or email address.", None)
    department_ids: Ids | None = about("In these departments.", None)
    property_group_ids: Ids | None = about("Looking after these property groups.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)
    is_agent: bool | None = about("Only agents, or only people.", None)


@listing(Member)
def members(work: Work, filter: MemberFilter) -> Conditions:
    """The people on the team, and the agents' own identities."""
    yield from matching(
        (Member.role_id, filter.role_ids),
        (Member.status, filter.statuses),
        (Member.external_id, filter.external_id),
        (Member.is_agent, filter.is_agent),
    )
    if filter.department_ids is not None:
        yield holds_any(Member.department_ids, filter.department_ids)
    if filter.property_group_ids is not None:
        yield holds_any(Member.property_group_ids, filter.property_group_ids)


async def _roles(work: Work) -> dict[str, Any]:
    roles = await work.db.all(Role, PEOPLES_ROLES)
    return {"roles": [brief(role, "id", "name") for role in roles]}


members.as_tool(
    "listTeamMembers",
    "view_members",
    "Finds people on the team, for instance to assign a task. Gives a page of members, and every "
    "role's id and name.",
    columns=("id", "name", "email", "role_id", "status", "is_agent", "department_ids"),
    legend=_roles,
)


class GetMemberInput(Input):
    member_id: MemberId = about("The member.")


@query("view_members", tool=True)
async def get_member(work: Work, input: GetMemberInput) -> dict[str, Any]:
    """Gives one member in full, with their role, permissions, departments and groups."""
    member = await work.db.get(Member, input.member_id)
    role = await work.db.get(Role, member.role_id)
    return brief(member) | {"role": role.name, "permissions": role.permissions}


@query(ANY_MEMBER, tool=True, guest=always)
async def get_my_profile(work: Work, input: NoInput) -> dict[str, Any]:
    """Gives your own member id, agent id, name and permissions."""
    actor = work.actor
    assert actor.member_id
    member = brief(await work.db.get(Member, actor.member_id), "id", "name", "is_agent")
    return member | {"agentId": actor.agent_id, "permissions": sorted(actor.permissions)}
