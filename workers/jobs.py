"""Work that every worker does on a schedule. A job must be safe to run in several at once."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import NamedTuple

from domain.connectors.code_writes import write_due_codes
from domain.connectors.reports import announce_lasting_outages
from domain.connectors.watching import watch_connectors
from domain.desk import Desk
from domain.forgetting.guests import finish_erasures
from domain.imports.polling import poll_calendars
from domain.mcp.refreshing import refresh_due_servers
from domain.rentals.overdue import announce_overdue_tasks
from domain.rentals.stay_codes import follow_stays
from domain.retention import remove_expired
from domain.sessions.sweeping import expire_actions
from domain.webhooks.delivering import deliver_webhooks


class Job(NamedTuple):
    run: Callable[[Desk], Awaitable[object]]
    every: timedelta = timedelta()
    """By the desk's clock. By default it runs at every sweep."""


JOBS = [
    Job(remove_expired, timedelta(minutes=10)),
    Job(expire_actions),
    Job(finish_erasures, timedelta(minutes=1)),
    Job(announce_overdue_tasks),
    Job(watch_connectors),
    Job(announce_lasting_outages),
    Job(write_due_codes),
    Job(refresh_due_servers),
    Job(follow_stays, timedelta(seconds=5)),
    Job(poll_calendars),
    Job(deliver_webhooks),
]
