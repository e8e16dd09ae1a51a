"""Finds the actor behind a secret. Only a digest of each secret is stored."""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.access.records import ApiKey, Member, MemberStatus, Role
from domain.db.grouping import Grouped
from domain.db.sql import among
from domain.desk import Desk, Work
from domain.errors import DomainError, Forbidden, Unauthenticated

_HOLDERS = (
    sa.select(
        ApiKey.digest,
        ApiKey.id,
        ApiKey.organization_id,
        ApiKey.member_id,
        ApiKey.permissions,
        Role.permissions.label("granted"),
    )
    .select_from(ApiKey.table.join(Member.table).join(Role.table))
    .where(
        among(ApiKey.digest, "digests"),
        ApiKey.revoked_at.is_(None),
        ApiKey.expires_at.is_(None) | (ApiKey.expires_at > sa.bindparam("now")),
        Member.status == MemberStatus.ACTIVE,
    )
)


def digest_of(secret: str) -> str:
    """A secret is 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue_key(work: Work, member_id: str, name: str, **options: Any) -> tuple[ApiKey, str]:
    secret = "nd_" + secrets.token_urlsafe(32)
    key = work.db.insert(
        ApiKey,
        name=name,
        member_id=member_id,
        digest=digest_of(secret),
        created_at=work.now,
        **options,
    )
    return key, secret


async def authenticate(desk: Desk, secret: str | None) -> Actor:
    """Reads the database every time, so a revoked key stops working at once."""
    if not secret:
        raise Unauthenticated("Send an API key as `Authorization: Bearer KEY`.")
    return await desk.once(_lookups).submit(None, secret)


async def holders(desk: Desk, secrets_: Collection[str]) -> dict[str, Actor]:
    """The actor for each of these secrets that is still good."""
    by_digest = {digest_of(secret): secret for secret in secrets_}
    rows = await desk.database.unscoped().rows(_HOLDERS, digests=by_digest, now=desk.clock.now())
    return {
        by_digest[digest]: Actor(
            organization_id,
            member_id,
            frozenset(granted).intersection(granted if narrowed is None else narrowed),
            credential_id=key_id,
        )
        for digest, key_id, organization_id, member_id, narrowed, granted in rows
    }


def lost_access(before: Actor, now: Actor | None) -> DomainError | None:
    """Why a subscription must end, given who opened it and who holds its secret now."""
    if now is None:
        return Unauthenticated("The key is no longer good.")
    if not now.permissions >= before.permissions:
        return Forbidden("Your permissions changed. Subscribe again.")
    return None


def _lookups(desk: Desk) -> Grouped[None, str, Actor]:
    async def look_up(_: None, secrets_: list[str]) -> Sequence[Actor | Exception]:
        found = await holders(desk, set(secrets_))
        problem = "The key is unknown, revoked or expired, or its member is suspended."
        return [found.get(secret) or Unauthenticated(problem) for secret in secrets_]

    return Grouped(look_up)
