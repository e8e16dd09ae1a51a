"""Ways to hold a model call open, and to be sure that nothing is about to happen."""

import asyncio

import pytest

from domain.sessions.engine import advance
from domain.sessions.steps import Claim
from nightdesk.scripted import reply, say
from tests.support.scenes import ACTION, fetch, nodes
from tests.support.waiting import eventually

# For rules that involve no SQL of their own.
on_one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Gate:
    """A script whose answers wait until `open` is called."""

    def __init__(self, answer=None):
        self.requests = []
        self._answer = answer or say("Done.")
        self._opened = asyncio.Event()
        self.open = self._opened.set

    async def __call__(self, request):
        self.requests.append(request)
        await self._opened.wait()
        return self._answer(request) if callable(self._answer) else self._answer

    async def reached(self, times=1):
        await eventually(lambda: len(self.requests) >= times)


def in_order(*answers):
    """A script that gives these answers one after another, whoever asks, and then "Done."."""
    rest = iter(answers)

    def script(request):
        answer = next(rest, say("Done."))
        return answer(request) if callable(answer) else answer

    return script


def costing(tokens, *blocks):
    return reply(*blocks or [say("Done.")], usage={"output_tokens": tokens})


async def assert_nothing_starts(app, api, agent_id):
    """Asks for the agent's work as a worker would, so that no test has to sleep."""
    claimed = await advance(app.desk, api.actor.organization_id, agent_id, Claim(100))
    assert claimed.runs == []


async def assert_waits(app, api, event_id):
    event = await fetch(api, "event", event_id, "agent { id }")
    await assert_nothing_starts(app, api, event["agent"]["id"])
    assert await fetch(api, "event", event_id, "status") == {"status": "PENDING"}


async def publish_all(api, events):
    events = [{"type": "custom.ping"} | each for each in events]
    return [each["id"] for each in await api.mutate("publishEvents", "id", events=events)]


async def count(api, connection):
    return (await api.query(f"{{ page: {connection} {{ totalCount }} }}"))["page"]["totalCount"]


async def all_settled(api, timeout=30):
    async def check():
        return not await count(api, "events(filter: {statuses: [PENDING, PROCESSING]})")

    await eventually(check, timeout)


async def attempts_ended(api, event_id, number):
    """Waits until this many of the event's sessions have ended, and gives the event."""

    async def check():
        selection = "status failedAttempts dueAt sessions { id status failure totalTokens }"
        event = await fetch(api, "event", event_id, selection)
        ended = sum(each["status"] != "RUNNING" for each in event["sessions"])
        return ended >= number and event["status"] != "PROCESSING" and event

    return await eventually(check)


async def pending(api, number=1):
    """Waits for this many pending actions, and gives them oldest first."""

    async def check():
        found = await nodes(api, "actions(filter: {approvalStatuses: [PENDING]})", ACTION)
        return len(found) >= number and found[::-1]

    return await eventually(check)


def batches(model):
    """The ids of the events in each session's first request."""
    return [[event["id"] for event in each.events] for each in model.requests if each.turn == 0]


async def set_status(api, agent_id, status):
    return (await api.mutate("updateAgent", "status", agentId=agent_id, status=status))["status"]
