"""Roles for people. An agent's own role follows its tools, and is closed to these operations."""

from typing import Annotated

from pydantic import AfterValidator, Field

from domain import audit, limits
from domain.access.permissions import Permission
from domain.access.records import OWNER, Member, Role, lock_organization
from domain.desk import Work
from domain.errors import Conflict, NotFound
from domain.operations.definition import mutation
from domain.operations.filters import Conditions
from domain.operations.inputs import Id, Input, Name, Refers, Update, about, kept
from domain.operations.listing import listing

RoleId = Annotated[Id, Refers(Role)]
Permissions = Annotated[
    list[Permission],
    Field(max_length=limits.LIST_ITEMS),
    AfterValidator(lambda names: sorted(set(names))),
]

PEOPLES_ROLES = Role.select().where(~Role.is_agent).order_by(Role.id)


class CreateRoleInput(Input):
    name: Name = about("What the team calls it. No two roles share a name.")
    permissions: Permissions = about("What its members may do. The caller must hold them all.")


@mutation("modify_members")
async def create_role(work: Work, input: CreateRoleInput) -> Role:
    """Adds a role that members can be given."""
    await lock_organization(work)
    work.actor.require_to_grant(input.permissions)
    role = work.db.insert(Role, created_at=work.now, **input.given())
    await _require_own_name(work, role)
    audit.note(work, "role.created", role, {}, input.given())
    return role


class UpdateRoleInput(Update):
    role_id: RoleId = about("The role.")
    name: Name = kept("What the team calls it.")
    permissions: Permissions = kept("All that its members may do from now on.")


@mutation("modify_members")
async def update_role(work: Work, input: UpdateRoleInput) -> Role:
    """Changes a role for all its members. The caller must hold its old and new permissions."""
    role, changes = await _editable(work, input.role_id), input.given("role_id")
    work.actor.require_to_grant(changes.get("permissions", ()))
    await _require_own_name(work, role.but(**changes))
    audit.note_changes(work, "role.updated", role, changes)
    return work.db.update(role, **changes)


class DeleteRoleInput(Input):
    role_id: RoleId = about("The role.")


@mutation("modify_members")
async def delete_role(work: Work, input: DeleteRoleInput) -> Role:
    """Deletes a role that no member has, not even a suspended one."""
    role = await _editable(work, input.role_id)
    if await work.db.value(Member.select(Member.id).where(Member.role_id == role.id).limit(1)):
        raise Conflict(f"Give the members of {role.name} another role first.", "roleId")
    audit.note(work, "role.deleted", role, {"name": role.name, "permissions": role.permissions}, {})
    work.db.delete(role)
    return role


async def grantable(work: Work, role_id: str) -> Role:
    """A role that the actor may hand out, as it is now. Lock the organization first."""
    role = await work.db.find(Role, role_id, lock=True)
    if role is None:
        raise NotFound("roleId: there is no such role.", "roleId")
    if role.is_agent:
        raise Conflict("roleId: this is an agent's own role, which follows its tools.", "roleId")
    work.actor.require_to_grant(role.permissions)
    return role


async def _editable(work: Work, role_id: str) -> Role:
    await lock_organization(work)
    role = await grantable(work, role_id)
    if role.name == OWNER:
        raise Conflict("The Owner role holds every permission, and stays as it is.", "roleId")
    return role


async def _require_own_name(work: Work, role: Role) -> None:
    for other in await work.db.all(Role, PEOPLES_ROLES):
        if other.id != role.id and other.name.casefold() == role.name.casefold():
            raise Conflict(f"name: there is a role called {other.name} already.", "name")


class RoleFilter(Input):
    is_agent: bool = about("Agents' own roles, in place of people's.", False)


@listing(Role)
def roles(work: Work, filter: RoleFilter) -> Conditions:
    """The roles that people can be given."""
    yield Role.is_agent == filter.is_agent
