"""Fires `task.overdue`, once for each due date."""

from functools import partial

import sqlalchemy as sa

from domain.access.actor import Actor
from domain.db.grouping import by_organization
from domain.desk import Desk, Work
from domain.rentals.records import Task
from domain.rentals.tasks import announce

_AT_ONCE = 200
_RINGING = (
    sa.select(Task.organization_id, Task.id)
    .where(Task.alarm_at <= sa.bindparam("now"))
    .order_by(Task.alarm_at)
    .limit(_AT_ONCE)
)


async def announce_overdue_tasks(desk: Desk) -> None:
    while True:
        found = await desk.database.unscoped().rows(_RINGING, now=desk.clock.now())
        for organization_id, task_ids in by_organization(found).items():
            await desk.transact(Actor.system(organization_id), partial(_announce, task_ids))
        if len(found) < _AT_ONCE:
            return


async def _announce(task_ids: list[str], work: Work) -> None:
    for task in await work.db.get_all(Task, task_ids, lock=True):
        # Under the lock, this shows whether another worker or an edit came first.
        if task.alarm_at and task.alarm_at <= work.now:
            work.db.update(task, alarm_at=None, announced_due_at=task.due_at)
            await announce(work, "task.overdue", task)
