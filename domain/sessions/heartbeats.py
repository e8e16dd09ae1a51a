"""Which workers are alive. They serve every organization, so this table belongs to none."""

from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from domain.db import metadata
from domain.db.sql import upsert
from domain.db.types import Instant
from domain.desk import Desk

HEARTBEAT = timedelta(seconds=5)
_SILENCE = 4 * HEARTBEAT

_workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("host", sa.Text, nullable=False),
    sa.Column("has_model", sa.Boolean, nullable=False),
    sa.Column("seen_at", Instant, nullable=False),
)
_first_beat = upsert(_workers).values(
    {each: sa.bindparam(each.name, type_=each.type) for each in _workers.c}
)
_BEAT = _first_beat.on_conflict_do_update(
    index_elements=["id"], set_={"seen_at": _first_beat.excluded.seen_at}
)
_FORGET = sa.delete(_workers).where(
    (_workers.c.id == sa.bindparam("id")) | (_workers.c.seen_at < sa.bindparam("since"))
)
_LIVE = sa.select(_workers).where(_workers.c.seen_at >= sa.bindparam("since"))


class LiveWorker(NamedTuple):
    id: str
    host: str
    has_model: bool
    seen_at: datetime


async def beat(desk: Desk, worker_id: str, host: str, has_model: bool) -> None:
    async with desk.database.transaction(None) as db:
        db.queue(_BEAT, id=worker_id, host=host, has_model=has_model, seen_at=desk.clock.now())


async def sign_off(desk: Desk, worker_id: str) -> None:
    async with desk.database.transaction(None) as db:
        db.queue(_FORGET, id=worker_id, since=desk.clock.now() - timedelta(days=1))


async def live_workers(desk: Desk) -> list[LiveWorker]:
    rows = await desk.database.unscoped().rows(_LIVE, since=desk.clock.now() - _SILENCE)
    return [LiveWorker(*row) for row in rows]
