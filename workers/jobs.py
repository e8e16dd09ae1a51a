"""Work that every worker does on a schedule. A job must be safe to run in several at once."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import NamedTuple

from domain.desk import Desk
from domain.rentals.overdue import announce_overdue_tasks
from domain.retention import remove_expired
from domain.sessions.sweeping import expire_actions


class Job(NamedTuple):
    run: Callable[[Desk], Awaitable[object]]
    every: timedelta = timedelta()
    """By the desk's clock. By default it runs at every sweep."""


JOBS = [
    Job(remove_expired, timedelta(minutes=10)),
    Job(expire_actions),
    Job(announce_overdue_tasks),
]
