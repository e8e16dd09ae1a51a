"""A large organization with 90 days of history, made of copies of rows that the API wrote."""

import hashlib
from datetime import UTC, datetime, timedelta
from itertools import accumulate

from benchmarks.bulk import loading
from domain.actions.records import Action, ApprovalStatus, ExecutionStatus
from domain.events.records import Event, EventStatus
from domain.memory.records import Memory, MemoryScope, MemorySource, MemoryVersion
from domain.rentals import records as rentals
from domain.sessions.records import Briefing, Session, SessionFailure, SessionStatus, Turn, turn_id
from nightdesk.demo import cast
from nightdesk.scripted import call, play
from tests.support.scenes import create_agent, run_session
from tests.support.tool_cases import staff

PROPERTIES, RESERVATIONS, TASKS, MEMORIES, SESSIONS = 5_000, 200_000, 50_000, 100_000, 200_000
ACTIONS_PER_SESSION = 5
HISTORY = timedelta(days=90)
AGENT_SHARES = (60, 25, 10, 4.9, 0.1)
EVENT_TYPES = ("device.temperature_change", "device.lock_access", "task.completed")
EVENT_TYPES += ("reservation.checked_out", "device.offline")
TOOL_SHARES = {"getDevice": 50, "listTasks": 30, "createTask": 19.9, "unlockDevice": 0.1}
OUTCOME_SHARES = {
    (ApprovalStatus.AUTO_EXECUTED, ExecutionStatus.SUCCEEDED): 85,
    (ApprovalStatus.APPROVED, ExecutionStatus.SUCCEEDED): 12,
    (ApprovalStatus.REJECTED, ExecutionStatus.NOT_RUN): 2,
    (ApprovalStatus.AUTO_EXECUTED, ExecutionStatus.FAILED): 0.9,
    (ApprovalStatus.PENDING, ExecutionStatus.NOT_RUN): 0.1,
}
COMMON_WORD, RARE_WORD = "guest", "boathouse"
WORDS = (
    "boiler gate towels thermostat parking noise window balcony kitchen neighbor cleaner stairs "
    "heating shower fridge garden remote blanket checkout pets crib router fuse drain"
)


class Seeded:
    """Makes the rows, and keeps their ids for the queries to ask about."""

    def __init__(self, share, chance, office, agents):
        self.share, self.chance, self.office, self.agents = share, chance, office, agents
        self.now = datetime.now(UTC) - timedelta(hours=1)
        self.properties = self._dated("prop", PROPERTIES)
        self.stays = self._dated("res", RESERVATIONS)
        self.sessions = self._dated("ses", SESSIONS)
        self.memories = self._dated("mem", MEMORIES)

    def _dated(self, prefix, full_size):
        """Ids with their times, spread over the history."""
        size = max(5, round(full_size * self.share))
        times = (self.now - HISTORY * (1 - number / size) for number in range(size))
        return [(self._id(prefix, at), at) for at in times]

    def _id(self, prefix, at):
        return f"{prefix}_{int(at.timestamp() * 10**6):013x}{self.chance.getrandbits(32):08x}"

    def _picker(self, shares):
        options, weights = list(shares), list(accumulate(shares.values()))
        return lambda: self.chance.choices(options, cum_weights=weights)[0]

    def _home(self, number):
        return self.properties[number % len(self.properties)][0]

    def _words(self, size):
        words = self.chance.sample(WORDS.split(), size)
        return " ".join([*words, RARE_WORD] if self.chance.random() < 0.001 else words)

    async def load(self, loader):
        async def copy(kind, changes, *conditions):
            await loader.copy(await loader.newest(kind, *conditions), changes)

        await copy(rentals.Property, self._properties())
        await copy(rentals.Reservation, self._stays())
        await copy(rentals.Task, self._tasks())
        for kind in (rentals.DeviceType.LOCK, rentals.DeviceType.THERMOSTAT):
            devices = self._dated("dev", PROPERTIES)
            await copy(rentals.Device, self._at_each_home(devices), rentals.Device.type == kind)
            if kind is rentals.DeviceType.LOCK:
                await copy(rentals.AccessCode, self._codes(devices))
        versions = [self._id("memv", at) for _, at in self.memories]
        await copy(Memory, self._memories(versions))
        await copy(MemoryVersion, self._versions(versions))
        await self._load_sessions(copy)

    def _at_each_home(self, dated):
        for number, (record_id, at) in enumerate(dated):
            yield {"id": record_id, "created_at": at, "property_id": self._home(number)}

    def _properties(self):
        cleaning = self._picker(dict(zip(rentals.CleaningStatus, (80, 15, 5), strict=True)))
        for number, (record_id, at) in enumerate(self.properties):
            home = self.chance.choice(cast.HOMES)
            yield {
                "id": record_id,
                "created_at": at,
                "name": f"{home.name} {number}",
                "address": home.address,
                "tags": [home.group.lower()],
                "cleaning_status": cleaning(),
            }

    def _stays(self):
        """Each property's stays follow one another, and the last fifth are still to come."""
        status = self._picker(dict(zip(rentals.ReservationStatus, (93, 1, 1, 5), strict=True)))
        rounds = len(self.stays) // len(self.properties)
        for number, row in enumerate(self._at_each_home(self.stays)):
            day = 5 * (number // len(self.properties) - 0.8 * rounds) + self.chance.random()
            first, last = map(self.chance.choice, (cast.FIRST_NAMES, cast.LAST_NAMES))
            yield row | {
                "guest_name": f"{first} {last}",
                "guest_email": f"{first}.{last}{number}@example.com".lower(),
                "confirmation_code": f"HM{number:07}",
                "status": status(),
                "check_in_state": "CHECKED_OUT" if day < -4 else "NOT_ARRIVED",
                "check_in_at": self.now + timedelta(days=day),
                "check_out_at": self.now + timedelta(days=day + 4),
            }

    def _tasks(self):
        status = self._picker(dict(zip(rentals.TaskStatus, (3, 1, 94, 2), strict=True)))
        priority = self._picker(dict(zip(rentals.TaskPriority, (10, 80, 9, 1), strict=True)))
        for number, row in enumerate(self._at_each_home(self._dated("task", TASKS))):
            due_at = row["created_at"] + timedelta(days=1)
            yield row | {
                "name": f"See to the {self._words(2)}",
                "reservation_id": self.stays[number][0],
                "status": status(),
                "priority": priority(),
                "due_at": due_at,
                "announced_due_at": due_at,
            }

    def _codes(self, locks):
        for row, (lock, at) in zip(self._at_each_home(locks), locks, strict=True):
            own = {"id": self._id("code", at), "name": "Cleaner", "reservation_id": None}
            yield row | own | {"device_id": lock}

    def _memories(self, versions):
        for number, (record_id, at) in enumerate(self.memories):
            row = {"id": record_id, "created_at": at, "version_id": versions[number]}
            yield row | self._scope(number)

    def _versions(self, versions):
        source = self._picker({MemorySource.HUMAN_SET: 20, MemorySource.AGENT_LEARNED: 80})
        for number, (memory_id, at) in enumerate(self.memories):
            content = f"A {COMMON_WORD} mentioned the {self._words(6)} on visit {number}."
            yield self._scope(number) | {
                "id": versions[number],
                "memory_id": memory_id,
                "content": content,
                "fingerprint": hashlib.sha256(content.encode()).hexdigest()[:32],
                "source": source(),
                "created_at": at,
            }

    def _scope(self, number):
        if number % 3:
            return {"scope": MemoryScope.RESERVATION, "scope_id": self.stays[number][0]}
        return {"scope": MemoryScope.PROPERTY, "scope_id": self._home(number // 3)}

    async def _load_sessions(self, copy):
        agent = self._picker(dict(zip(self.agents, AGENT_SHARES, strict=True)))
        shared, event_ids = [], [self._id("evt", at) for _, at in self.sessions]
        for _, at in self.sessions:
            who, home = agent(), self.chance.choice(self.properties)[0]
            place = {"agent_id": who, "property_id": home, "lane_id": f"{who}/{home}"}
            shared.append(place | {"created_at": at, "sandbox": self.chance.random() < 0.001})
        ids = [record_id for record_id, _ in self.sessions]
        has_failed = [self.chance.random() < 0.005 for _ in ids]
        await copy(Session, map(self._session, ids, shared, event_ids, has_failed))
        await copy(Event, map(self._event, event_ids, shared, ids, has_failed))
        await copy(
            Briefing, map(lambda id, event: {"id": id, "event_ids": [event]}, ids, event_ids)
        )
        for number in (1, 2):
            turns = (
                {"id": turn_id(each, number), "session_id": each, "created_at": at}
                for each, at in self.sessions
            )
            await copy(Turn, turns, Turn.number == number)
        await copy(Action, self._actions(ids, shared))

    def _session(self, session_id, shared, event_id, has_failed):
        row = shared | {"id": session_id, "chain_id": event_id, "ended_at": shared["created_at"]}
        row["version_id"] = self.agents[shared["agent_id"]]
        failure = {"status": SessionStatus.FAILED, "failure": SessionFailure.ERROR}
        return row | failure if has_failed else row

    def _event(self, event_id, shared, session_id, has_failed):
        return {
            **shared,
            **dict.fromkeys(("queued_at", "due_at", "settled_at"), shared["created_at"]),
            "id": event_id,
            "type": EVENT_TYPES[list(self.agents).index(shared["agent_id"])],
            "status": EventStatus.SKIPPED if has_failed else EventStatus.PROCESSED,
            "batch_id": session_id,
            "session_ids": [session_id],
        }

    def _actions(self, session_ids, shared):
        tool, outcome = self._picker(TOOL_SHARES), self._picker(OUTCOME_SHARES)
        for session_id, common in zip(session_ids, shared, strict=True):
            at = common["created_at"]
            for _ in range(ACTIONS_PER_SESSION):
                approval, execution = outcome()
                row = common | {
                    "id": self._id("act", at),
                    "session_id": session_id,
                    "tool_name": tool(),
                    "approval_status": approval,
                    "execution_status": execution,
                }
                if approval is not ApprovalStatus.AUTO_EXECUTED:
                    row["permission_mode"] = "ASK"
                    row["decided_at"] = None if approval is ApprovalStatus.PENDING else at
                yield row


async def seed(site, share, chance):
    api, office, agents = site.api, await staff(site.api), {}
    for event_type in EVENT_TYPES:
        own = {"name": f"Agent for {event_type}", "eventTypes": [f"custom.{event_type}"]}
        agent = await create_agent(api, auto=["getDevice"], ask=["createTask"], **own)
        found = await api.query("query($id: ID!) { agent(id: $id) { version { id } } }", id=agent)
        agents[agent] = found["agent"]["version"]["id"]
    script = play(call("getDevice", deviceId=office.lock))
    await run_session(api, site.model, script, type=f"custom.{EVENT_TYPES[0]}")
    seeded = Seeded(share, chance, office, agents)
    async with loading(site.database_url) as loader:
        await seeded.load(loader)
    return seeded
