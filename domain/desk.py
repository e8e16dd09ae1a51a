"""The running system as the rules see it, and the unit of work that they run in."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import msgspec

from domain import feed
from domain.access.actor import Actor, Confinement
from domain.clock import Clock
from domain.db import Database, Transaction
from domain.db.driver import Contention, Duplicate
from domain.db.grouping import Grouped
from domain.db.transaction import NeedsSavepoints
from domain.errors import Unavailable
from domain.tracing import Tracer

T = TypeVar("T")

_ATTEMPTS = 5


@dataclass(frozen=True)
class Policy:
    """The operator's settings that the rules read."""

    default_model: str
    retry_delay: timedelta
    lease: timedelta
    session_retention: timedelta
    event_retention: timedelta
    public_url: str


class Wake(NamedTuple):
    """Tells the workers that an agent has a batch due at this time."""

    organization_id: str
    agent_id: str
    due_at: datetime


class Signals(Protocol):
    """Hints sent after a commit. Any may be lost: the database is the truth."""

    def wake(self, wake: Wake) -> None: ...

    def feed_grew(self, organization_id: str) -> None: ...


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a session hands down to everything that it causes."""

    session_id: str
    lane_id: str
    chain_id: str
    """Shared by a batch's attempts and by the follow-ups that come of them."""
    depth: int
    property_id: str | None = None
    reservation_id: str | None = None
    guest: Confinement | None = None
    sandbox: bool = False
    is_follow_up: bool = False
    dry_run: bool = False


@dataclass(slots=True)
class Work:
    """One actor's view of one transaction."""

    desk: "Desk"
    db: Transaction
    actor: Actor
    now: datetime
    origin: Origin | None = None
    """Set when an agent acts."""
    secrets: dict[str, str] = field(default_factory=dict)
    """Each secret that passed through, with the permission that a reader of the log needs."""

    @property
    def guest(self) -> Confinement | None:
        return self.origin.guest if self.origin else None

    def acting_as(self, actor: Actor, origin: Origin | None = None) -> "Work":
        return replace(self, actor=actor, origin=origin, secrets={})

    def reveal(self, secret: str | None, permission: str) -> str | None:
        """Hands a secret to an actor who may see it, and notes it for masking in the log."""
        if not secret or not self.actor.may(permission):
            return None
        self.secrets[secret] = permission
        return secret

    def announce(self, kind: feed.Kind, **subjects: Any) -> None:
        """Adds an entry to the change feed, if this commits."""
        self.db.outbox.append(feed.Entry(kind, **subjects))

    def wake(self, agent_id: str, due_at: datetime | None = None) -> None:
        self.db.outbox.append(Wake(self.actor.organization_id, agent_id, due_at or self.now))


class Desk:
    def __init__(self, database: Database, clock: Clock, policy: Policy, signals: Signals) -> None:
        self.database = database
        self.clock = clock
        self.policy = policy
        self.signals = signals
        self.tracer = Tracer()
        self._services: dict[Any, Any] = {}
        self._errands: set[asyncio.Task[Any]] = set()

    def read(self, actor: Actor) -> Work:
        """For queries. Rows read by id are remembered, so do not keep it for long."""
        return Work(self, self.database.reader(actor.organization_id), actor, self.clock.now())

    async def transact(self, actor: Actor, job: Callable[[Work], Awaitable[T]]) -> T:
        """Runs the job in a transaction, and again if it loses a race. It must only use `work`."""
        careful = False
        for _ in range(_ATTEMPTS):
            try:
                return await self._commit(actor, job, careful)
            except (NeedsSavepoints, Duplicate):
                if careful:
                    raise
                careful = True
            except Contention:
                continue
        raise Unavailable("Too many changes to the same records at once. Try again.")

    async def persist(
        self, actor: Actor, job: Callable[[Work], Awaitable[T]], patience: timedelta
    ) -> T:
        """Like `transact`, but waits out a database that is away. The job must be repeatable."""
        for _ in range(int(patience.total_seconds())):
            with suppress(Unavailable):
                return await self.transact(actor, job)
            await asyncio.sleep(1)
        return await self.transact(actor, job)

    async def _commit(self, actor: Actor, job: Callable[[Work], Awaitable[T]], careful: bool) -> T:
        async with self.database.transaction(actor.organization_id) as db:
            db.uses_savepoints = careful
            now = self.clock.now()
            result = await job(Work(self, db, actor, now))
            if entries := [item for item in db.outbox if isinstance(item, feed.Entry)]:
                db.insert(feed.Commit, entries=entries, created_at=now)
        if entries:
            self.signals.feed_grew(actor.organization_id)
        for wake in {item for item in db.outbox if isinstance(item, Wake)}:
            self.signals.wake(wake)
        return result

    def provide(self, interface: Callable[..., T], service: T) -> None:
        """Plugs in what the rules need from outer layers, such as the device connectors."""
        self._services[interface] = service

    def service(self, interface: Callable[..., T]) -> T:
        return cast(T, self._services[interface])

    def once(self, build: Callable[["Desk"], T]) -> T:
        """The one instance of something that lives as long as this desk, such as a cache."""
        if build not in self._services:
            self._services[build] = build(self)
        return cast(T, self._services[build])

    async def see_through(self, errand: Awaitable[T]) -> T:
        """Finishes the errand even if its caller goes away."""
        task = asyncio.ensure_future(errand)
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)
        return await asyncio.shield(task)

    async def close(self) -> None:
        await asyncio.gather(*self._errands, return_exceptions=True)
        for service in list(self._services.values()):
            if isinstance(service, Grouped):
                await service.close()
        self.database.close()
