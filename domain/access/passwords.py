"""Signing in with a password, and choosing one."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Annotated, NamedTuple

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from pydantic import StringConstraints

from domain import audit, limits
from domain.access.actor import Actor
from domain.access.records import ApiKey, Member, MemberStatus, Organization
from domain.access.sign_ins import (
    BY_LINK,
    BY_PASSWORD,
    end_other_sign_ins,
    signed_in,
    start_sign_in,
)
from domain.access.throttle import count_guess, uncount_guess
from domain.db import Col, Record
from domain.desk import Desk, Work
from domain.errors import InvalidInput, Unauthenticated
from domain.operations.definition import ANY_MEMBER, query
from domain.operations.inputs import Input, Name, NoInput, Output, about

_SHORTEST = 10
_TIME_TO_RESET = timedelta(hours=1)
_WRONG = "That email and password do not match."

_hasher = PasswordHasher()
# A hash takes 64 MB and tens of milliseconds, so a flood of them gets one thread and no more.
_thread = ThreadPoolExecutor(1, "argon2")

Typed = Annotated[str, StringConstraints(max_length=limits.NAME_CHARACTERS)]


class Password(Record, table="passwords", prefix="password"):
    """Its id is its member's."""

    hash: Col[str]

    previewed = False


class _Login(NamedTuple):
    organization_name: str
    organization_id: str
    member_id: str
    hash: str


_LOGINS = (
    sa.select(Organization.name, Member.organization_id, Member.id, Password.hash)
    .join_from(Member.table, Organization.table, Organization.id == Member.organization_id)
    .join(
        Password.table,
        (Password.organization_id == Member.organization_id) & (Password.id == Member.id),
    )
    .where(Member.email == sa.bindparam("email"), Member.status == MemberStatus.ACTIVE)
    .order_by(Organization.id)
)


class Credentials(Input):
    email: Name
    password: Typed
    organization_id: Name | None = None


class SeveralOrganizations(Exception):
    """The email and password fit more than one organization, given as names by id."""

    def __init__(self, names: dict[str, str]) -> None:
        self.names = names


async def sign_in_by_password(desk: Desk, given: Credentials) -> str:
    """Gives the secret of a new sign-in."""
    email = given.email.lower()
    await count_guess(desk, email)
    found = map(_Login._make, await desk.database.unscoped().rows(_LOGINS, email=email))
    logins = [each for each in found if given.organization_id in (None, each.organization_id)]
    if not logins:
        await _hash(given.password)  # An unknown address takes as long as a known one.
    fitting = [each for each in logins if await _matches(each.hash, given.password)]
    if not fitting:
        raise Unauthenticated(_WRONG, "password")
    if len(fitting) == len(logins):  # Otherwise it was also a wrong guess at the others.
        await uncount_guess(desk, email)
    if len(fitting) > 1:
        raise SeveralOrganizations(
            {each.organization_id: each.organization_name for each in fitting}
        )
    [login] = fitting

    async def start(work: Work) -> str:
        if (await work.db.get(Password, login.member_id, lock=True)).hash != login.hash:
            raise Unauthenticated(_WRONG, "password")
        return start_sign_in(work, login.member_id, BY_PASSWORD)

    return await desk.transact(Actor(login.organization_id, login.member_id, frozenset()), start)


class Account(Output):
    """How the caller signs in."""

    has_password: bool = about("Whether they have chosen a password.")
    needs_current_password: bool = about(
        "Whether changing it takes the present one. It does not in the hour after a sign-in link."
    )


@query(ANY_MEMBER)
async def account(work: Work, input: NoInput) -> Account:
    """How the caller signs in."""
    has_password = await work.db.find(Password, work.actor.member_id) is not None
    key = await work.db.find(ApiKey, work.actor.credential_id)
    is_resetting = (
        key
        and key.is_sign_in
        and key.name == BY_LINK
        and work.now < key.created_at + _TIME_TO_RESET
    )
    return Account(
        has_password=has_password, needs_current_password=has_password and not is_resetting
    )


class PasswordChange(Input):
    password: Typed = ""
    """The present one."""
    new_password: Typed


async def change_password(desk: Desk, secret: str | None, change: PasswordChange) -> None:
    """For the member whose sign-in this is. Also signs them out of every other browser."""
    actor = await signed_in(desk, secret)
    if len(change.new_password) < _SHORTEST:
        raise InvalidInput(f"Use {_SHORTEST} characters or more.", "newPassword")
    reading = desk.read(actor)
    member = await reading.db.get(Member, actor.member_id or "")
    if (await account(reading, NoInput())).needs_current_password:
        await count_guess(desk, member.email or member.id)
        if not await _matches((await reading.db.get(Password, member.id)).hash, change.password):
            raise InvalidInput("That is not your current password.", "password")
        await uncount_guess(desk, member.email or member.id)
    hashed = await _hash(change.new_password)

    async def store(work: Work) -> None:
        if password := await work.db.find(Password, member.id, lock=True):
            work.db.update(password, hash=hashed)
        else:
            work.db.insert(Password, id=member.id, hash=hashed)
        end_other_sign_ins(work)
        audit.note(work, "member.password_changed", member, {}, {"changed_at": work.now})

    await desk.transact(actor, store)


async def _hash(password: str) -> str:
    return await asyncio.get_running_loop().run_in_executor(_thread, _hasher.hash, password)


async def _matches(hashed: str, password: str) -> bool:
    loop = asyncio.get_running_loop()
    try:
        return await loop.run_in_executor(_thread, _hasher.verify, hashed, password)
    except VerifyMismatchError:
        return False
