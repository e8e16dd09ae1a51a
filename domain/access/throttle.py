"""Limits password guesses for each email address. All processes share the stored count."""

import math
from datetime import datetime, timedelta

import sqlalchemy as sa

from domain import limits
from domain.access.actor import Actor
from domain.db import Col, Record, unscoped_index
from domain.desk import Desk, Work
from domain.errors import LimitExceeded

_WINDOW = timedelta(minutes=15)
# An address that belongs to nobody is counted like any other, or the answer would give it away.
_NO_ORGANIZATION = Actor.system("")


class Guesses(Record, table="guesses", prefix="guesses"):
    """Its id is a keyed digest of the address, since people type passwords into that field too."""

    count: Col[int]
    resets_at: Col[datetime]

    indexes = (unscoped_index("resets_at"),)


_FORGET_OLD = Guesses.delete_where(Guesses.resets_at <= sa.bindparam("now"))


async def count_guess(desk: Desk, email: str) -> None:
    """Call before checking the password, so that guesses sent side by side all count."""
    key = _key(desk, email)

    async def count(work: Work) -> None:
        await work.db.run(_FORGET_OLD, now=work.now)
        guesses = await work.db.find(Guesses, key, lock=True)
        if guesses is None:
            work.db.insert(Guesses, id=key, count=1, resets_at=work.now + _WINDOW)
        elif guesses.count < limits.PASSWORD_GUESSES:
            work.db.update(guesses, count=guesses.count + 1)
        else:
            minutes = math.ceil((guesses.resets_at - work.now) / timedelta(minutes=1))
            raise LimitExceeded(f"Too many attempts. Try again in {minutes} min.", "password")

    await desk.transact(_NO_ORGANIZATION, count)


async def uncount_guess(desk: Desk, email: str) -> None:
    """For a right password. Wrong ones stay counted: they may be aimed at another organization."""

    async def uncount(work: Work) -> None:
        if guesses := await work.db.find(Guesses, _key(desk, email), lock=True):
            work.db.update(guesses, count=guesses.count - 1)

    await desk.transact(_NO_ORGANIZATION, uncount)


def _key(desk: Desk, email: str) -> str:
    return desk.database.cipher.digest(email.encode())
