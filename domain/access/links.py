"""One-time links that sign a member in: the first time, or after a forgotten password."""

import secrets
from datetime import datetime, timedelta
from typing import Annotated

import sqlalchemy as sa

from domain import audit
from domain.access.actor import Actor
from domain.access.authentication import digest_of
from domain.access.keys import is_key_narrowed
from domain.access.records import ApiKey, Member, MemberStatus, Organization, Role
from domain.access.sign_ins import BY_LINK, start_sign_in
from domain.db import Col, Record, reference, unscoped_index
from domain.desk import Desk, Work
from domain.errors import Conflict, Forbidden, Unauthenticated
from domain.operations.definition import mutation
from domain.operations.inputs import Id, Input, Output, Refers, about

_LIFETIME = timedelta(days=3)
_SPENT = "This link has been used, replaced or has expired. Ask for a new one."


class Ticket(Record, table="tickets", prefix="ticket"):
    """What a link's token is good for. Its id is its member's, so a new one replaces the last."""

    digest: Col[str]
    issuer_id: Col[str | None] = reference(Member)
    """None when the server's operator made it."""
    expires_at: Col[datetime]

    previewed = False
    indexes = (unscoped_index("digest", unique=True),)


_BY_DIGEST = sa.select(Ticket.table).where(Ticket.digest == sa.bindparam("digest"))
_MEMBERSHIPS = (
    sa.select(Organization.name, Organization.id, Member.id.label("member_id"))
    .join_from(Member.table, Organization.table, Organization.id == Member.organization_id)
    .where(Member.email == sa.bindparam("email"), Member.status != MemberStatus.SUSPENDED)
    .order_by(Organization.id)
)


class SignInLink(Output):
    """A link that signs a member in once, and lets them choose a password."""

    url: str = about("Shown this once. Whoever opens it acts as the member.")
    expires_at: datetime = about("When it stops working.")


class CreateSignInLinkInput(Input):
    member_id: Annotated[Id, Refers(Member)] = about("Who is to sign in.")


@mutation("modify_members", locks="member_id")
async def create_sign_in_link(work: Work, input: CreateSignInLinkInput) -> SignInLink:
    """Makes a one-time link for an invited member or a forgotten password, in place of their last.

    The caller must hold every permission that the member does, and not use a narrowed key.
    """
    member = await work.db.get(Member, input.member_id)
    key = await work.db.find(ApiKey, work.actor.credential_id)
    if await is_key_narrowed(work):
        raise Forbidden("A narrowed key cannot make a sign-in link.")
    if key and key.is_sign_in and member.id == key.member_id:
        raise Forbidden("You are signed in already. Change your password from your account page.")
    work.actor.require_to_grant(await _permissions(work, member))
    return await _issue(work, member)


async def sign_in_link(desk: Desk, organization_id: str, member_id: str) -> str:
    """A link on the word of the server's operator."""

    async def issue(work: Work) -> SignInLink:
        return await _issue(work, await work.db.get(Member, member_id, lock=True))

    return (await desk.transact(Actor.system(organization_id), issue)).url


async def sign_in_links(desk: Desk, email: str) -> list[tuple[str, str]]:
    """The name of each organization in which this address may sign in, with a link."""
    memberships = await desk.database.unscoped().rows(_MEMBERSHIPS, email=email.strip().lower())
    return [(name, await sign_in_link(desk, *ids)) for name, *ids in memberships]


async def sign_in_by_link(desk: Desk, token: str) -> str:
    """Spends the link, activates an invited member, and gives the secret of their sign-in."""
    digest = digest_of(token)
    found = await desk.database.unscoped().first(Ticket, _BY_DIGEST, digest=digest)
    if found is None:
        raise Unauthenticated(_SPENT)

    async def spend(work: Work) -> str:
        member = await work.db.get(Member, found.id, lock=True)
        ticket = await work.db.find(Ticket, member.id)
        if not (ticket and ticket.digest == digest and await _is_good(work, ticket, member)):
            raise Unauthenticated(_SPENT)
        work.db.delete(ticket)
        if member.status is MemberStatus.INVITED:
            active = {"status": MemberStatus.ACTIVE}
            audit.note(work, "member.joined", member, {"status": member.status}, active)
            work.db.update(member, **active)
        return start_sign_in(work, member.id, BY_LINK)

    return await desk.transact(Actor(found.organization_id, found.id, frozenset()), spend)


async def _issue(work: Work, member: Member) -> SignInLink:
    if member.is_agent or member.status is MemberStatus.SUSPENDED:
        who = "An agent" if member.is_agent else "A suspended member"
        raise Conflict(f"{who} cannot sign in.", "memberId")
    token, expires_at = secrets.token_urlsafe(32), work.now + _LIFETIME
    terms = {"digest": digest_of(token), "issuer_id": work.actor.member_id}
    if last := await work.db.find(Ticket, member.id):
        work.db.update(last, expires_at=expires_at, **terms)
    else:
        work.db.insert(Ticket, id=member.id, expires_at=expires_at, **terms)
    audit.note(work, "member.link_made", member, {}, {"expires_at": expires_at})
    # A browser never sends the fragment, so the token stays out of proxies' logs.
    return SignInLink(url=f"{work.desk.policy.public_url}/welcome#{token}", expires_at=expires_at)


async def _is_good(work: Work, ticket: Ticket, member: Member) -> bool:
    if ticket.expires_at <= work.now or member.status is MemberStatus.SUSPENDED:
        return False
    if (issuer := await work.db.find(Member, ticket.issuer_id)) is None:
        return True
    # Its maker has seen it, so it must not outlast their standing or follow a promotion.
    needed = await _permissions(work, member) | {"modify_members"}
    return issuer.status is MemberStatus.ACTIVE and needed <= await _permissions(work, issuer)


async def _permissions(work: Work, member: Member) -> set[str]:
    return set((await work.db.get(Role, member.role_id)).permissions)
