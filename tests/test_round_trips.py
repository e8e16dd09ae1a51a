"""Pins the statements that the common paths send, and shows that more rows add none."""

from types import SimpleNamespace

import pytest

from domain.catalog import LISTINGS
from domain.sessions.sweeping import waiting_agents
from nightdesk.scripted import call, play
from tests.support.scenes import create, create_agent, nodes, publish
from tests.support.tool_cases import staff
from tests.support.waiting import eventually
from workers.signals import Messenger
from workers.worker import Worker

PUBLISH, SESSION, APPROVAL = 8, 60, 11
LIST = 3
"""The key, the count and the page."""
WINDOW = 60


@pytest.fixture(autouse=True)
def workers(monkeypatch):
    """They run no scheduled jobs and hear no late wake-up, whose statements would be counted."""
    started = []
    monkeypatch.setattr(Messenger, "wake", lambda *_: None)
    monkeypatch.setattr(Worker, "_schedule", lambda worker, *_: started.append(worker))
    return started


@pytest.fixture
async def scene(app, api, model, workers):
    await create_agent(
        api, auto=["getProperty"], ask=["createTask"], batchBy="PROPERTY", batchWindowSeconds=WINDOW
    )
    department = await create(api, "Department", name="Maintenance")
    homes = [await create(api, "Property", name=f"No. {number}") for number in range(12)]

    def propose(request):
        [event] = request.events
        task = {"name": event["payload"]["need"], "propertyId": event["propertyId"]}
        return call("createTask", departmentId=department, **task)

    async def run_sessions():
        dispatcher = workers[0].dispatcher
        app.clock.advance(seconds=WINDOW)
        dispatcher.wake(await waiting_agents(app.desk))
        await eventually(lambda: not dispatcher._tasks)

    model.script = play(
        lambda request: call("getProperty", propertyId=request.events[0]["propertyId"]), propose
    )
    return SimpleNamespace(homes=homes, run_sessions=run_sessions)


async def trips(app, awaitable):
    before = app.desk.database.round_trips
    await awaitable
    return app.desk.database.round_trips - before


def publish_at(api, homes, need):
    events = [
        {"type": "custom.ping", "propertyId": each, "payload": {"need": need}} for each in homes
    ]
    return api.mutate("publishEvents", "id", events=events)


async def test_a_publish_a_session_and_an_approval(app, api, scene):
    async def one_of_each(need):
        published = await trips(app, publish_at(api, scene.homes[:1], need))
        ran = await trips(app, scene.run_sessions())
        [proposal] = await nodes(api, "actions(first: 1)", "id approvalStatus")
        assert proposal["approvalStatus"] == "PENDING"
        return (
            published,
            ran,
            await trips(app, api.mutate("approveAction", actionId=proposal["id"])),
        )

    await one_of_each("Fill the caches")
    assert await one_of_each("Towels") == (PUBLISH, SESSION, APPROVAL)

    assert await trips(app, publish_at(api, scene.homes, "Soap")) == PUBLISH
    assert await trips(app, scene.run_sessions()) < len(scene.homes) * SESSION / 2
    assert await one_of_each("Sheets") == (PUBLISH, SESSION, APPROVAL)


async def test_each_list_takes_the_same_statements_however_long(app, api, scene):
    nested = {
        "actions": "agent { name } session { status } property { name }",
        "sessions": "agent { name } actions { id } events { id }",
        "events": "agent { name } property { name } sessions { id }",
        "tasks": "property { name } department { name } reservation { id }",
        "reservations": "property { name }",
        "memories": "current { content }",
    }

    async def grow(name, homes):
        await staff(api, name)
        await publish_at(api, homes, name)
        await scene.run_sessions()

    async def count_nested():
        return {name: await trips(app, nodes(api, name, each)) for name, each in nested.items()}

    await grow("Alder", scene.homes[:1])
    short = await count_nested()
    await grow("Birch", scene.homes)
    await publish(api, "custom.unheld")
    assert await count_nested() == short
    assert short == dict.fromkeys(nested, 5) | {"sessions": 6, "reservations": 3, "memories": 3}

    counts = {
        name: await trips(app, api.query(f"{{ {name} {{ totalCount nodes {{ id }} }} }}"))
        for name in LISTINGS
    }
    assert counts == dict.fromkeys(LISTINGS, LIST)


async def test_a_time_range_finds_the_same_rows_as_their_times_do(app, api, scene):
    """The list narrows a range to the ids around it, which must lose nothing at its edges."""
    for hours in (3, 0.5, 3, 3):
        await publish_at(api, scene.homes[:1], f"After {app.clock.now()}")
        await scene.run_sessions()
        app.clock.advance(hours=hours)
    for name in ("actions", "sessions"):
        rows = await nodes(api, name, "id createdAt")
        times = sorted({row["createdAt"] for row in rows})
        for start, end in zip(times, times[2:], strict=False):
            ranged = f'{name}(filter: {{createdAt: {{from: "{start}", to: "{end}"}}}})'
            within = [row for row in rows if start <= row["createdAt"] < end]
            assert await nodes(api, ranged, "id createdAt") == within != []
