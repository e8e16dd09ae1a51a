"""Inviting members, and changing their roles and standing.

Each change locks the organization, so two that race cannot both remove an owner.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, EmailStr

from domain import audit
from domain.access.records import OWNER, Member, MemberStatus, Role, lock_organization
from domain.access.roles import RoleId, grantable
from domain.desk import Work
from domain.errors import Conflict, Forbidden
from domain.operations.definition import mutation
from domain.operations.inputs import Ids, Input, Name, Refers, Update, about, kept
from domain.rentals import storing
from domain.rentals.fields import EACH_ONCE, EXTERNAL_ID, MemberId
from domain.rentals.records import Department, PropertyGroup

DepartmentIds = Annotated[Ids, Refers(Department), EACH_ONCE]
GroupIds = Annotated[Ids, Refers(PropertyGroup), EACH_ONCE]


class InviteMemberInput(Input):
    email: Annotated[EmailStr, AfterValidator(str.lower)] = about("Their email address.")
    role_id: RoleId = about("Their role. The caller must hold all of its permissions.")
    name: Name | None = about("Default: the start of their address.", None)
    department_ids: DepartmentIds = about("The departments that they work in.", [])
    property_group_ids: GroupIds = about("The property groups that they look after.", [])
    external_id: Name | None = about(EXTERNAL_ID, None)


@mutation("modify_members", tool=True, summary="Invite {email} to the team as {role}")
async def invite_member(work: Work, input: InviteMemberInput) -> Member:
    """Adds a person to the team as INVITED, and gives the member.

    No email is sent: they join by a one-time link, which a person makes and passes on.
    """
    await lock_organization(work)
    role = await grantable(work, input.role_id)
    values = dict(input) | {"name": input.name or input.email.partition("@")[0]}
    if await work.db.value(Member.select(Member.id).where(Member.email == input.email)):
        raise Conflict("email: a member has this address already.", "email")
    member = await storing.add(work, Member, values | {"status": MemberStatus.INVITED})
    audit.note(work, "member.invited", member, {}, input.given("role_id") | _described(role))
    return member


class UpdateMemberInput(Update):
    member_id: MemberId = about("The member.")
    name: Name = kept("Their name.")
    department_ids: DepartmentIds = kept("All the departments that they work in.")
    property_group_ids: GroupIds = kept("All the property groups that they look after.")
    external_id: Name | None = kept(EXTERNAL_ID)


@mutation("modify_members", locks="member_id")
async def update_member(work: Work, input: UpdateMemberInput) -> Member:
    """Changes a person's details. Departments and groups grant no permission."""
    member, _ = await _manageable(work, input.member_id)
    changes = input.given("member_id")
    audit.note_changes(work, "member.updated", member, changes)
    return await storing.change(work, member, changes)


async def _sync(work: Work, member: Member, values: dict[str, Any]) -> Member:
    if values.pop("email") != member.email:
        raise Conflict("email: a member's address cannot change. Invite the new one.", "email")
    role = UpdateMemberRoleInput(member_id=member.id, role_id=values.pop("role_id"))
    await update_member_role(work, role)
    return await update_member(work, UpdateMemberInput(member_id=member.id, **values))


storing.define_upsert(Member, "modify_members", InviteMemberInput, invite_member, _sync)


class UpdateMemberRoleInput(Input):
    member_id: MemberId = about("The member.")
    role_id: RoleId = about("Their new role.")


@mutation("modify_members", tool=True, locks="member_id", summary="Give {member} the role {role}")
async def update_member_role(work: Work, input: UpdateMemberRoleInput) -> Member:
    """Gives a person another role, and gives the member.

    The caller must hold every permission of both the old role and the new one.
    """
    member, old = await _manageable(work, input.member_id)
    new = await grantable(work, input.role_id)
    if new.id != old.id:
        await _require_another_owner(work, member, old)
    audit.note(work, "member.role_changed", member, _described(old), _described(new))
    return work.db.update(member, role_id=new.id)


class SuspendMemberInput(Input):
    member_id: MemberId = about("The member.")


@mutation("modify_members", tool=True, locks="member_id", summary="Suspend {member}")
async def suspend_member(work: Work, input: SuspendMemberInput) -> Member:
    """Stops a person's keys, sign-ins or invitation until reinstated, and gives the member.

    The caller must hold every permission that the member does.
    """
    member, role = await _manageable(work, input.member_id)
    if member.status is MemberStatus.SUSPENDED:
        return member
    await _require_another_owner(work, member, role)
    audit.note_changes(work, "member.suspended", member, {"status": MemberStatus.SUSPENDED})
    return work.db.update(member, status=MemberStatus.SUSPENDED, suspended_from=member.status)


class ReinstateMemberInput(Input):
    member_id: MemberId = about("The member.")


@mutation("modify_members", locks="member_id")
async def reinstate_member(work: Work, input: ReinstateMemberInput) -> Member:
    """Ends a suspension, so that their keys work again. One who never joined is INVITED again."""
    member, _ = await _manageable(work, input.member_id)
    if member.status is not MemberStatus.SUSPENDED:
        return member
    status = member.suspended_from or MemberStatus.ACTIVE
    audit.note_changes(work, "member.reinstated", member, {"status": status})
    return work.db.update(member, status=status, suspended_from=None)


async def _manageable(work: Work, member_id: str) -> tuple[Member, Role]:
    """A person who holds no more than the actor does, as they are now, with their role."""
    await lock_organization(work)
    member = await work.db.get(Member, member_id, lock=True)
    if member.is_agent:
        raise Conflict("memberId: this is an agent. Change or pause the agent itself.", "memberId")
    role = await work.db.get(Role, member.role_id, lock=True)
    if lacking := sorted(set(role.permissions) - work.actor.permissions):
        raise Forbidden(f"{member.name} holds permissions that you lack: {', '.join(lacking)}.")
    return member, role


async def _require_another_owner(work: Work, member: Member, role: Role) -> None:
    if role.name != OWNER or member.status is not MemberStatus.ACTIVE:
        return
    others = Member.select(Member.id).where(
        Member.role_id == role.id, Member.status == MemberStatus.ACTIVE, Member.id != member.id
    )
    if not await work.db.value(others.limit(1)):
        raise Conflict(f"{member.name} is the last owner. Appoint another first.", "memberId")


def _described(role: Role) -> dict[str, Any]:
    return {"role": role.name, "permissions": role.permissions}
