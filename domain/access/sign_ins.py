"""A browser's sign-in: a key that expires."""

from datetime import timedelta

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.access.authentication import authenticate, issue_key
from domain.access.records import ApiKey
from domain.desk import Desk, Work
from domain.errors import Forbidden

LIFETIME = timedelta(days=30)
BY_LINK, BY_PASSWORD = "Sign-in by link", "Sign-in by password"

_END_OTHERS = ApiKey.update_where(
    ApiKey.member_id == sa.bindparam("member"),
    ApiKey.is_sign_in,
    ApiKey.revoked_at.is_(None),
    ApiKey.id != sa.bindparam("kept"),
).values(revoked_at=sa.bindparam("now", type_=ApiKey.revoked_at.type))


def start_sign_in(work: Work, member_id: str, way: str) -> str:
    """Gives the secret for the browser's cookie."""
    _, secret = issue_key(work, member_id, way, is_sign_in=True, expires_at=work.now + LIFETIME)
    return secret


async def signed_in(desk: Desk, secret: str | None) -> Actor:
    """Refuses an API key. With a password of its choosing, a narrowed one would become whole."""
    actor = await authenticate(desk, secret)
    key = await desk.read(actor).db.find(ApiKey, actor.credential_id)
    if not (key and key.is_sign_in):
        raise Forbidden("This needs a sign-in to the console, not an API key.")
    return actor


def end_other_sign_ins(work: Work) -> None:
    actor = work.actor
    work.db.queue(_END_OTHERS, member=actor.member_id, kept=actor.credential_id, now=work.now)


async def sign_out(desk: Desk, secret: str | None) -> None:
    actor = await signed_in(desk, secret)

    async def revoke(work: Work) -> None:
        if key := await work.db.find(ApiKey, actor.credential_id):
            work.db.update(key, revoked_at=work.now)

    await desk.transact(actor, revoke)
