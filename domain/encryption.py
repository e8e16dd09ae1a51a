"""Knows which keys the stored data needs, and moves it to the current one."""

import secrets
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.db import Col, Record, sealed
from domain.db.types import Sealed
from domain.desk import Desk, Work
from domain.errors import Conflict

BATCH = 200

_INSTALL = Actor.system("")
_FIRST = "first"


class KeyInUse(Record, table="keys_in_use", prefix="keyinuse"):
    """Each key that data has been sealed with seals one of these, so a start without it fails."""

    digest_key: Col[bytes] = sealed()
    """The same in every row and after every rotation, so that stored digests stay good."""


async def unlock(desk: Desk) -> None:
    """Raises WrongKey unless this process can open everything that is stored."""
    cipher = desk.database.cipher

    async def register(work: Work) -> bytes:
        rows = {each.id: each for each in await work.db.all(KeyInUse, KeyInUse.select())}
        # The fixed id makes processes that start together agree on one digest key.
        first = rows.get(_FIRST) or work.db.insert(
            KeyInUse, id=_FIRST, digest_key=secrets.token_bytes(32)
        )
        if cipher.key_id.hex() not in rows:
            work.db.insert(KeyInUse, id=cipher.key_id.hex(), digest_key=first.digest_key)
        return first.digest_key

    cipher.digest_key = await desk.transact(_INSTALL, register)


async def rotate(desk: Desk) -> int:
    """Seals everything with the current key, and gives the number of values that it changed.

    Safe to interrupt and to repeat, and while the service runs.
    """
    kinds = [kind for kind in Record.kinds.values() if kind is not KeyInUse]
    count = sum([await _reseal(desk, kind) for kind in kinds])
    if count and sum([await _reseal(desk, kind) for kind in kinds]):
        raise Conflict(
            "A process still writes with a former key. Give it the new one, then run this again."
        )

    async def retire(work: Work) -> None:
        cipher = desk.database.cipher
        for each in await work.db.all(KeyInUse, KeyInUse.select()):
            if each.id == _FIRST:
                work.db.update(each, digest_key=cipher.digest_key)
            elif each.id != cipher.key_id.hex():
                work.db.delete(each)

    await desk.transact(_INSTALL, retire)
    return count


async def _reseal(desk: Desk, kind: type[Record]) -> int:
    columns = [each for each in kind.table.columns if isinstance(each.type, Sealed)]
    if not columns:
        return 0
    cipher, key = desk.database.cipher, (kind.organization_id, kind.id)
    page = (
        sa.select(*key, *map(_raw, columns))
        .where(sa.tuple_(*key) > sa.tuple_(*(sa.bindparam(n, type_=sa.Text) for n in "ab")))
        .order_by(*key)
        .limit(BATCH)
    )
    # A value that has changed since it was read is left alone: its writer sealed it anew.
    swaps = [
        kind.update_where(kind.id == sa.bindparam("key"), _raw(each) == _bytes("old")).values(
            {each: _bytes("new")}
        )
        for each in columns
    ]

    def stale(rows: Sequence[Sequence[Any]]) -> Iterator[tuple[str, int, str, bytes]]:
        for organization_id, record_id, *values in rows:
            for position, value in enumerate(values):
                if value is not None and not cipher.is_current(value):
                    yield organization_id, position, record_id, value

    async def swap(values: list[tuple[str, int, str, bytes]], work: Work) -> None:
        for _, position, record_id, old in sorted(values):
            work.db.queue(
                swaps[position], key=record_id, old=old, new=cipher.seal(cipher.open(old))
            )

    count, last = 0, ("", "")
    while rows := await desk.database.unscoped().rows(page, a=last[0], b=last[1]):
        found = list(stale(rows))
        for organization_id in {each[0] for each in found}:
            own = [each for each in found if each[0] == organization_id]
            await desk.transact(Actor.system(organization_id), partial(swap, own))
        count, last = count + len(found), (rows[-1][0], rows[-1][1])
    return count


def _raw(column: sa.Column[Any]) -> sa.ColumnElement[bytes]:
    return sa.type_coerce(column, sa.LargeBinary)


def _bytes(name: str) -> sa.BindParameter[bytes]:
    return sa.bindparam(name, type_=sa.LargeBinary)
