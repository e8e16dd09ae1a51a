"""Nightdesk, end to end, against the real Home Assistant."""

import pytest

from domain.connectors.driver import Drivers
from domain.connectors.records import DeviceConnector
from nightdesk.scripted import call, play
from tests.connectors.watching import QUICK
from tests.support.app import running_app
from tests.support.connectors import assign, connect, until
from tests.support.home_assistant import HEATER, JAMMING_LOCK, LEAK_SENSOR, LOCK, THERMOMETER
from tests.support.marks import one_database
from tests.support.relay import Relay
from tests.support.rentals import events_of, rejects
from tests.support.scenes import create, create_agent, fetch, key_with, nodes, run_session
from tests.support.waiting import eventually
from workers.connectors.clients import GuardedDrivers
from workers.connectors.guard import Guard

pytestmark = pytest.mark.xdist_group("home_assistant")

READING = "device.temperature_change"


async def link(app, api, home, *entities, url=None):
    """The connector, once a worker watches it, and a device for each entity."""
    place = await create(api, "Property", name="Larch 4B")
    connector = await connect(api, "HOME_ASSISTANT", url or home.url, home.token)
    devices = [await assign(api, connector, entity, place) for entity in entities]

    async def is_watched():
        return (await app.desk.read(api.actor).db.get(DeviceConnector, connector)).cursor

    await eventually(is_watched)
    return connector, *devices


async def test_a_reading_starts_a_session_whose_approved_proposal_moves_the_thermostat(
    app, api, model, home
):
    await home.call("set_temperature", HEATER, temperature=68)
    _, thermometer, heater = await link(app, api, home, THERMOMETER, HEATER)
    await create_agent(api, ask=["setDeviceTemperature"], eventTypes=[READING])
    model.script = play(call("setDeviceTemperature", deviceId=heater, temperature=71))

    freezing = round(float((await home.state(THERMOMETER))["state"])) - 20
    await home.report(THERMOMETER, str(freezing))
    changes = "id preview { changes { fields { field before after } } }"
    [proposal] = await eventually(lambda: nodes(api, "actions", changes))
    payload = model.requests[0].events[0]["payload"]
    assert (payload["deviceId"], payload["temperature"]) == (thermometer, freezing)
    assert proposal["preview"]["changes"] == [
        {"fields": [{"field": "targetTemperature", "before": 68, "after": 71}]}
    ]
    assert (await home.state(HEATER))["attributes"]["temperature"] == 68

    approved = await api.mutate("approveAction", "executionStatus", actionId=proposal["id"])
    assert approved == {"executionStatus": "SUCCEEDED"}
    assert (await home.state(HEATER))["attributes"]["temperature"] == 71
    await until(api, "device", heater, targetTemperature=71)
    await api.mutate("updateOrganization", temperatureUnit="CELSIUS")
    assert (await fetch(api, "device", heater, "targetTemperature")) == {"targetTemperature": 21.67}


@one_database
async def test_a_jam_fails_and_an_own_unlock_is_one_event_that_keeps_its_depth(
    app, api, model, home
):
    await home.report(LOCK, "locked")
    await home.report(JAMMING_LOCK, "unlocked")
    _, door, jamming = await link(app, api, home, LOCK, JAMMING_LOCK)
    await create_agent(api, auto=["lockDevice", "unlockDevice"])
    script = play([call("unlockDevice", deviceId=door), call("lockDevice", deviceId=jamming)])
    unlocked, jammed = (await run_session(api, model, script))["actions"]

    assert (unlocked["executionStatus"], unlocked["result"]["locked"]) == ("SUCCEEDED", False)
    assert (jammed["executionStatus"], jammed["error"]) == (
        "FAILED",
        "Poorly Installed Door is jammed.",
    )
    await until(api, "device", jamming, status="JAMMED")

    await home.report(LOCK, "locked")
    await home.report(LOCK, "unlocked")

    async def events():
        found = await nodes(api, "events", "type depth payload")
        told = [(each["payload"], each["depth"]) for each in found if "device" in each["type"]]
        return [(it.get("method") or it["alert"], depth) for it, depth in reversed(told)]

    async def has_seen_the_person():
        return ("unknown", 0) in await events()

    await eventually(has_seen_the_person)
    assert await events() == [("remote", 1), ("jammed", 1), ("unknown", 0)]
    code = {"deviceId": door, "name": "Ana"}
    assert await rejects(api, "createCode", **code) == ("INVALID_INPUT", "deviceId")


async def test_chatter_and_healed_outages_are_dropped_and_counted(app, api, home):
    await home.report(THERMOMETER, "60")
    await home.report(LEAK_SENSOR, "off")
    connector, thermometer, leak = await link(app, api, home, THERMOMETER, LEAK_SENSOR)
    for state in ("60.5", "61", "unavailable", "61", "62", "61.5"):
        await home.report(THERMOMETER, state)
    for state in ("on", "off", "on"):
        await home.report(LEAK_SENSOR, state)
    counts = {"droppedReadings": 3, "droppedOutages": 1, "droppedAlerts": 1}
    await until(api, "deviceConnector", connector, **counts)
    await until(api, "device", thermometer, temperature=61.5)
    await until(api, "device", leak, alert="moisture")
    [drift] = await events_of(api, READING)
    assert (drift["previousTemperature"], drift["temperature"]) == (60, 62)
    assert len(await events_of(api, "device.sensor_alert")) == 1

    await home.report(THERMOMETER, "unavailable")
    await until(api, "device", thermometer, status="OFFLINE", temperature=61.5)
    assert await events_of(api, "device.offline") == []
    app.clock.advance(minutes=5)
    [outage] = await eventually(lambda: events_of(api, "device.offline"))
    assert outage["deviceId"] == thermometer
    await home.report(THERMOMETER, "60")


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_one_worker_watches_and_the_next_misses_nothing(database_url, model, settings, home):
    await home.report(THERMOMETER, "50")

    async def readings(api, *expected):
        async def check():
            assert [each["temperature"] for each in await events_of(api, READING)] == [*expected]
            return True

        await eventually(check)

    async with Relay(home.port) as relay:
        async with running_app(database_url, model.url, **settings) as first:
            first.desk.provide(Drivers, GuardedDrivers(first.desk.service(Guard), QUICK))
            api = await first.new_organization()
            connector, _ = await link(first, api, home, THERMOMETER, url=relay.url)
            async with running_app(database_url, model.url, **settings):
                await home.report(THERMOMETER, "55")
                await readings(api, 55)
            # One each to test the link and to find the device, and a single watcher.
            assert relay.sent.count(b"GET /api/websocket") == 3

            await relay.cut()
            await until(api, "deviceConnector", connector, working=False)
            await home.report(THERMOMETER, "60")
            relay.mend()
            await readings(api, 55, 60)
            await until(api, "deviceConnector", connector, working=True)

        await home.report(THERMOMETER, "65")
        async with running_app(database_url, model.url, **settings) as second:
            await readings(second.anonymous.with_key(api.key), 55, 60, 65)


@one_database
@pytest.mark.parametrize("settings", [{"allowed_addresses": ["127.0.0.1"], "lease_seconds": 3}])
async def test_a_passing_test_resumes_a_watch_whose_token_was_refused(app, api, home):
    connector, thermometer = await link(app, api, home, THERMOMETER)
    await home.arrange("set_users_active", active=False)
    try:
        change = {"connectorId": connector, "secret": home.token_of("users")}
        saved = await api.mutate("updateDeviceConnector", "lastErrorAt", **change)

        async def the_watcher_was_refused():
            return await fetch(api, "deviceConnector", connector, "lastErrorAt") != saved

        await eventually(the_watcher_was_refused)
    finally:
        await home.arrange("set_users_active", active=True)
    await api.mutate("testDeviceConnector", connectorId=connector)
    await home.report(THERMOMETER, "41")
    await until(api, "device", thermometer, temperature=41)


async def test_setting_up_changing_and_deleting(app, api, home):
    new = {"name": "Cabin", "provider": "HOME_ASSISTANT", "secret": "wrong"}
    # Only 127.0.0.1 is allowed, and a refused address is never dialled.
    for url in (None, "hub", home.url.replace("0.1:", "0.2:"), f"{home.url}?token=1"):
        assert await rejects(api, "createDeviceConnector", **new, url=url) == (
            "INVALID_INPUT",
            "url",
        )
    state = "id working lastError"
    made = await api.mutate("createDeviceConnector", state, **new, url=home.url)
    assert not made["working"]
    assert made["lastError"] == "Home Assistant did not accept the access token."
    it = {"connectorId": made["id"]}
    assert (await api.mutate("updateDeviceConnector", state, **it, secret=home.token))["working"]
    assert (await api.mutate("testDeviceConnector", state, **it))["working"]

    async with Relay(home.port) as elsewhere:
        refusal = await rejects(api, "updateDeviceConnector", **it, url=elsewhere.url)
        assert refusal == ("INVALID_INPUT", "secret")
        await api.mutate("updateDeviceConnector", **it, url=elsewhere.url, secret="another")
        assert b"another" in elsewhere.sent
        assert home.token.encode() not in elsewhere.sent
    await api.mutate("updateDeviceConnector", **it, url=home.url, secret=home.token)

    place = await create(api, "Property", name="Cabin")
    door = await assign(api, made["id"], LOCK, place)
    discover = "query($id: ID!) { discoveredDevices(connectorId: $id) { remoteId type deviceId } }"
    found = (await api.query(discover, id=made["id"]))["discoveredDevices"]
    assert {"remoteId": LOCK, "type": "LOCK", "deviceId": door} in found
    assert {"remoteId": HEATER, "type": "THERMOSTAT", "deviceId": None} in found
    there = it | {"propertyId": place}
    assert await rejects(api, "assignDevice", **there, remoteId=LOCK) == ("CONFLICT", "remoteId")
    assert await rejects(api, "assignDevice", **there, remoteId="x.y") == ("NOT_FOUND", "remoteId")

    narrow = await key_with(api, "modify_connectors")
    assert (await narrow.refused("deleteDeviceConnector", **it)).code == "FORBIDDEN"
    await api.mutate("deleteDeviceConnector", **it)
    assert await nodes(api, "devices", "id") == await nodes(api, "deviceConnectors", "id") == []
    audit = await nodes(api, "auditEntries", "change before after")
    assert {"connector.created", "connector.secret_changed", "connector.deleted"} <= {
        entry["change"] for entry in audit
    }
    assert home.token not in str(audit)
