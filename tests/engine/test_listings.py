"""Filters and paging of agents, events, sessions and actions."""

from domain.db import sqlite
from nightdesk.scripted import call, http_error, play
from tests.engine.helpers import all_settled, count, publish_all, set_status
from tests.support.app import running_app
from tests.support.client import ApiError
from tests.support.rentals import book, ids
from tests.support.scenes import create, create_agent, nodes, publish, settled

AGENT = """id status eventTypes instructions tools { name } member { name } health { ok }
    dailyUsage { tokens } monthlyUsage { tokens }"""
WIDE = {
    "agents": AGENT,
    "events": f"agent {{ {AGENT} }} property {{ name }} sessions {{ status }}",
    "sessions": """agent { name } property { name } events { type } actions { toolName }
        turns { text } briefing systemPrompt reasoning memoriesLoaded { content } retryOf { id }""",
    "actions": "agent { name } session { status } property { name } decidedBy { name } arguments",
}


async def test_each_filter_finds_exactly_its_rows(app, api, model, home):
    stay = await book(api, home.id, 1, 2)
    busy = await create_agent(api, name="Busy", auto=["getDevice"], ask=["createTask"])
    idle = await create_agent(api, name="Idle", status="PAUSED", eventTypes=["device.offline"])
    broke = await create_agent(api, name="Broke", dailyTokenLimit=0, eventTypes=[])
    model.script = play(
        [call("getDevice", deviceId=home.thermostat), call("createTask", **home.task)]
    )
    handled = await publish(api, reservationId=stay)
    [live] = (await settled(api, handled))["sessions"]
    read, proposal = (each["id"] for each in live["actions"])
    app.clock.advance(hours=2)
    since = f'createdAt: {{from: "{app.clock.now().isoformat()}"}}'
    waiting = await publish(api, "device.offline")
    model.script = lambda _: http_error(500)
    trial = {"agentId": idle, "event": {"type": "custom.trial"}}
    tried = (await api.mutate("sendSandboxEvent", "id", **trial))["id"]
    failed = {each["id"] for each in (await settled(api, tried))["sessions"]}

    for connection, filter, expected in [
        ("agents", "statuses: [ACTIVE]", {busy}),
        ("agents", "statuses: [PAUSED, BUDGET_EXCEEDED]", {idle, broke}),
        ("agents", 'eventType: "device.offline"', {idle}),
        ("agents", 'search: "brok"', {broke}),
        ("events", f'agentIds: ["{idle}"]', {waiting, tried}),
        ("events", 'types: ["custom.ping", "custom.trial"]', {handled, tried}),
        ("events", "statuses: [PENDING]", {waiting}),
        ("events", f'propertyIds: ["{home.id}"], statuses: [PROCESSED]', {handled}),
        ("events", f'reservationIds: ["{stay}"], agentIds: ["{busy}"]', {handled}),
        ("events", f"sandbox: false, {since}", {waiting}),
        ("sessions", f'agentIds: ["{busy}"]', {live["id"]}),
        ("sessions", "statuses: [FAILED]", failed),
        ("sessions", "sandbox: false", {live["id"]}),
        ("sessions", since, failed),
        ("actions", f'agentIds: ["{idle}"]', set()),
        ("actions", f'sessionIds: ["{live["id"]}"]', {read, proposal}),
        ("actions", 'toolNames: ["getDevice"]', {read}),
        ("actions", "approvalStatuses: [PENDING]", {proposal}),
        ("actions", "executionStatuses: [SUCCEEDED]", {read}),
        ("actions", f'propertyIds: ["{home.id}"], sandbox: false', {read, proposal}),
        ("actions", since, set()),
    ]:
        assert await ids(api, connection, filter) == expected, filter
        assert await count(api, f"{connection}(filter: {{{filter}}})") == len(expected)


async def test_pages_go_both_ways_and_new_rows_do_not_shift_them(api):
    async def page(arguments):
        selection = "nodes { id } pageInfo { hasNextPage hasPreviousPage startCursor endCursor }"
        found = (await api.query(f"{{ events({arguments}) {{ {selection} }} }}"))["events"]
        return [each["id"] for each in found["nodes"]], found["pageInfo"]

    newest_first = (await publish_all(api, [{}] * 7))[::-1]
    first, info = await page("first: 4")
    assert (first, info["hasNextPage"]) == (newest_first[:4], True)
    await publish(api)
    rest, info = await page(f'first: 4, after: "{info["endCursor"]}"')
    assert (rest, info["hasNextPage"]) == (newest_first[4:], False)
    back, info = await page(f'last: 2, before: "{info["startCursor"]}"')
    assert (back, info["hasPreviousPage"]) == (newest_first[2:4], True)

    for arguments, code in [
        ("first: -1", "INVALID_INPUT"),
        ('after: "nonsense"', "INVALID_INPUT"),
        ("first: 251", "LIMIT_EXCEEDED"),
    ]:
        body = await api.raw(f"{{ events({arguments}) {{ nodes {{ id }} }} }}")
        assert ApiError(body["errors"]).code == code


async def test_rare_rows_page_alike_when_sqlite_gives_up_walking_to_them(api, monkeypatch):
    monkeypatch.setattr(sqlite, "_STEPS_FOR_EACH_ROW", 1)
    rare = []
    for _ in range(3):
        rare.insert(0, await publish(api, "custom.rare"))
        await publish_all(api, [{}] * 50)

    for window, expected in [
        ("first: 2", rare[:2]),
        (f'first: 2, after: "{rare[1]}"', rare[2:]),
        ("last: 2", rare[1:]),
    ]:
        found = await nodes(api, f'events({window}, filter: {{types: ["custom.rare"]}})', "id")
        assert [each["id"] for each in found] == expected, window


async def test_a_page_costs_the_same_round_trips_however_long_it_is(app, api, model, home):
    await create(api, "Memory", scope="ORGANIZATION", content="Quiet after ten.")
    model.script = play(call("createTask", **home.task))
    for number in range(8):
        agent = await create_agent(api, ask=["createTask"], eventTypes=[f"custom.{number}"])
        place = await create(api, "Property", name=f"No. {number}")
        await publish(api, f"custom.{number}", propertyId=place)
        await all_settled(api)
        await set_status(api, agent, "PAUSED")

    # A server whose workers never sweep, so that every round trip is the request's.
    url = app.runtime.settings.database_url
    async with running_app(url, model.url, sweep_seconds=60, anthropic_api_key=None) as quiet:
        reader, database = quiet.anonymous.with_key(api.key), quiet.desk.database
        for connection, selection in WIDE.items():
            await nodes(reader, connection, selection)
            trips = []
            for size in (2, 8):
                before = database.round_trips
                assert len(await nodes(reader, f"{connection}(first: {size})", selection)) == size
                trips.append(database.round_trips - before)
            assert trips[1] <= trips[0], connection
