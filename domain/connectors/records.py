"""Links to the systems that control real devices, and what Nightdesk remembers about them."""

from datetime import datetime

import msgspec

from domain.connectors.driver import DeviceDriver, DeviceProvider, Drivers
from domain.db import Col, Record, column, sealed, unscoped_index
from domain.desk import Desk, Origin


class DeviceConnector(
    Record, table="device_connectors", prefix="conn", viewed_with="view_connectors"
):
    name: Col[str]
    provider: Col[DeviceProvider]
    url: Col[str]
    secret: Col[str] = sealed()
    min_change_celsius: Col[float] = column(default=1.0)
    offline_grace_seconds: Col[int] = column(default=300)
    repeat_alert_seconds: Col[int] = column(default=300)
    dropped_readings: Col[int] = column(default=0)
    dropped_outages: Col[int] = column(default=0)
    dropped_alerts: Col[int] = column(default=0)
    working: Col[bool | None]
    last_success_at: Col[datetime | None]
    last_error: Col[str | None] = sealed()
    last_error_at: Col[datetime | None]
    cursor: Col[str | None]
    lease_id: Col[str | None]
    """Only its holder reports events. Clearing it makes a worker connect afresh."""
    lease_expires_at: Col[datetime | None]
    """None once the connector is deleted."""
    created_at: Col[datetime]
    deleted_at: Col[datetime | None]

    indexes = (unscoped_index("lease_expires_at"),)

    async def driver(self, desk: Desk) -> DeviceDriver:
        return await desk.service(Drivers).open(self.provider, self.url, self.secret)


class OwnCommand(msgspec.Struct, frozen=True):
    """A command to a lock, kept until its system's report of it has been recognised."""

    id: str
    action: str
    origin: Origin | None
    expires_at: datetime
    failed: bool = False
    announced_at: datetime | None = None


class DeviceTrace(Record, table="device_traces", prefix="trace"):
    """What has been said of a real device, to tell news from noise. Its id is the device's."""

    announced_celsius: Col[float | None]
    alerts: Col[dict[str, datetime]] = column(default={})
    """When each kind of alert was last passed on."""
    own_commands: Col[list[OwnCommand]] = column(default=[])
    offline_alarm_at: Col[datetime | None]

    previewed = False
    indexes = (unscoped_index("offline_alarm_at", where="offline_alarm_at IS NOT NULL"),)


class CodeWrite(Record, table="code_writes", prefix="write"):
    """A code whose row a real lock has yet to match, now or at its start. Its id is the code's."""

    is_check: Col[bool] = column(default=False)
    """The write was confirmed, but the code starts later. Attempts now only read."""
    attempt_id: Col[str]
    """Changes with each attempt, so that only the latest one records its result."""
    in_flight: Col[bool]
    due_at: Col[datetime]
    """When to try again or, in flight, to give that attempt up for dead."""
    failures: Col[int] = column(default=0)

    previewed = False
    indexes = (unscoped_index("due_at"),)

    def is_in_doubt(self, now: datetime) -> bool:
        """Whether the lock may hold something other than the code's row says."""
        return not self.is_check or self.in_flight or self.failures > 0 or self.due_at <= now
