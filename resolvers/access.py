"""Fields about the caller and other members."""

from domain.access.records import Member, Organization, Role
from resolvers.context import Context


async def viewer(_: None, context: Context) -> Member:
    assert context.actor.member_id
    return await context.get(Member, context.actor.member_id)


async def organization(_: None, context: Context) -> Organization:
    return await context.get(Organization, context.actor.organization_id)


async def permissions(member: Member, context: Context) -> list[str]:
    if member.id == context.actor.member_id:
        return sorted(context.actor.permissions)
    return (await context.get(Role, member.role_id)).permissions


def email(member: Member, context: Context) -> str | None:
    if member.id != context.actor.member_id:
        context.actor.require("view_members")
    return member.email
