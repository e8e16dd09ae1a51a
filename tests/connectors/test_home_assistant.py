from contextlib import aclosing

import pytest

from domain.connectors.driver import DeviceKind, Mode
from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from tests.connectors.watching import IMPATIENT, QUICK, next_update, summary
from tests.support.home_assistant import (
    COOLER,
    HEATER,
    JAMMING_LOCK,
    LEAK_SENSOR,
    LOCK,
    RANGE_THERMOSTAT,
    THERMOMETER,
)
from tests.support.relay import Relay
from workers.connectors.guard import AddressRefused, Guard
from workers.connectors.home_assistant import HomeAssistantDriver

pytestmark = pytest.mark.xdist_group("home_assistant")

SERVICE_RESULT = b'"result":{"context"'


@pytest.fixture
async def relay(home):
    async with Relay(home.port) as relay:
        yield relay


@pytest.fixture
def driver(guard, home, relay):
    return HomeAssistantDriver(guard, relay.url, home.token, QUICK)


@pytest.fixture
def impatient(guard, home, relay):
    return HomeAssistantDriver(guard, relay.url, home.token, IMPATIENT)


async def test_discovery_keeps_the_entities_that_matter(driver, home):
    await home.report(THERMOMETER, "59")
    await home.put("sensor.cellar", "12.5", device_class="temperature", unit_of_measurement="°C")
    found = {device.id: device for device in await driver.discover()}
    assert (found[LOCK].name, found[LOCK].kind) == ("Front Door", DeviceKind.LOCK)
    assert found[HEATER].kind == DeviceKind.THERMOSTAT
    assert found[LEAK_SENSOR].kind == DeviceKind.SENSOR
    assert found[THERMOMETER].state.temperature == 15
    assert found["sensor.cellar"].state.temperature == 12.5
    assert found[RANGE_THERMOSTAT].state.target_range == (21.11, 23.89)
    assert await home.state("sensor.outside_humidity")
    assert "sensor.outside_humidity" not in found


async def test_setup_mistakes_are_named(guard, home):
    with pytest.raises(InvalidInput, match="access token"):
        HomeAssistantDriver(guard, home.url, " ")
    with pytest.raises(OutsideFailure, match="did not accept the access token"):
        await HomeAssistantDriver(guard, home.url, "wrong").discover()
    with pytest.raises(OutsideFailure, match="Check the address"):
        await HomeAssistantDriver(guard, f"{home.url}/lovelace/0", home.token).discover()
    with pytest.raises(AddressRefused):
        await HomeAssistantDriver(Guard(), home.url, home.token).discover()
    assert await HomeAssistantDriver(guard, f" {home.url}/ ", f"{home.token}\n").discover()


async def test_unlock_and_lock(driver, home):
    assert (await driver.unlock(LOCK)).locked is False
    assert (await home.state(LOCK))["state"] == "unlocked"
    assert (await driver.lock(LOCK)).locked is True
    assert (await home.state(LOCK))["state"] == "locked"


async def test_a_jam_fails_each_time_and_unlocking_clears_it(driver):
    for _ in range(2):
        with pytest.raises(OutsideFailure, match="Poorly Installed Door is jammed"):
            await driver.lock(JAMMING_LOCK)
    assert (await driver.read_state(JAMMING_LOCK)).jammed
    assert (await driver.unlock(JAMMING_LOCK)).locked is False


async def test_nothing_is_sent_to_an_entity_that_cannot_obey(driver, home, relay):
    await home.put("lock.shed", "unavailable")
    for device_id, why in [
        ("lock.shed", "offline"),
        ("lock.none", "has no entity"),
        ("all", "has no entity"),
        ("../config", "has no entity"),
        (HEATER, "not a lock"),
    ]:
        with pytest.raises(OutsideFailure, match=why):
            await driver.unlock(device_id)
    with pytest.raises(OutsideFailure, match="door codes"):
        driver.slot(LOCK, "stay-1")
    assert b"websocket" not in relay.sent


@pytest.mark.parametrize(
    ("state", "attributes"),
    [("locked", {}), ("jammed", {}), ("unlocked", {"assumed_state": True})],
    ids=["no movement", "an old jam", "a guessed state"],
)
async def test_an_accepted_call_is_no_confirmation(impatient, home, state, attributes):
    await home.put("lock.silent", state, **attributes)
    with pytest.raises(OutcomeUnknown, match="was sent"):
        await impatient.unlock("lock.silent")


@pytest.mark.parametrize("hang", [False, True])
async def test_an_unlock_whose_reply_is_lost_is_unknown_and_sent_once(impatient, home, relay, hang):
    await home.call("lock", LOCK)
    relay.lose_reply(SERVICE_RESULT, hang=hang)
    with pytest.raises(OutcomeUnknown):
        await impatient.unlock(LOCK)
    assert (await home.state(LOCK))["state"] == "unlocked"
    assert relay.sent.count(b"GET /api/websocket") == 1


@pytest.mark.parametrize("thermostat", [HEATER, COOLER])
async def test_a_target_is_sent_in_the_instances_unit(driver, home, thermostat):
    for celsius, fahrenheit, reported in [(25, 77, 25), (22, 72, 22.22)]:
        assert (await driver.set_temperature(thermostat, celsius)).target_temperature == reported
        assert (await home.state(thermostat))["attributes"]["temperature"] == fahrenheit


async def test_modes(driver):
    for mode in (Mode.OFF, Mode.HEAT):
        assert (await driver.set_mode(HEATER, mode)).mode == mode
    with pytest.raises(OutsideFailure, match="HeatPump has no cool mode"):
        await driver.set_mode(HEATER, Mode.COOL)


async def test_a_refused_target_says_why(driver, home):
    with pytest.raises(OutsideFailure, match="no single target"):
        await driver.set_temperature(RANGE_THERMOSTAT, 22)
    with pytest.raises(OutsideFailure, match=r"to 35\.0 °C \(95 °F\)"):
        await driver.set_temperature(HEATER, 68)
    await home.report(HEATER, max_temp=200)
    with pytest.raises(OutsideFailure, match="Home Assistant answered: Validation error"):
        await driver.set_temperature(HEATER, 68)
    await home.report(HEATER, max_temp=95)


async def test_changes_arrive_as_events(driver, home):
    await home.call("lock", LOCK)
    await home.report(HEATER, current_temperature=77)
    await home.report(LEAK_SENSOR, "off")
    async with aclosing(driver.watch()) as updates:
        first = await anext(updates)
        assert (first.events, first.states[LOCK].locked) == ([], True)

        async def next_events():
            return summary(await next_update(updates))

        await home.report("sensor.outside_humidity", "80")
        await home.report(HEATER, temperature=60)
        await home.report(HEATER, current_temperature=86)
        assert await next_events() == [(HEATER, "device.temperature_change", {"celsius": 30})]
        await home.report(LOCK, "unavailable")
        assert await next_events() == [(LOCK, "device.offline", {})]
        await home.report(LOCK, "locked")
        assert await next_events() == [(LOCK, "device.online", {})]
        await home.call("unlock", LOCK)
        assert await next_events() == [(LOCK, "device.lock_access", {"action": "unlocked"})]
        await home.report(LEAK_SENSOR, "on")
        assert await next_events() == [(LEAK_SENSOR, "device.sensor_alert", {"alert": "moisture"})]


async def test_what_changed_during_a_lost_connection_follows_it(driver, home, relay):
    await home.call("lock", LOCK)
    await home.put("lock.gate", "locked")
    async with aclosing(driver.watch()) as updates:
        first = await anext(updates)
        await relay.cut()
        lost = await next_update(updates, lambda update: update.problem)
        assert lost.problem == "The connection to Home Assistant was lost."
        await home.call("unlock", LOCK)
        await home.remove("lock.gate")
        relay.mend()
        resynced = await next_update(updates)
    assert resynced.problem is None
    assert summary(resynced) == [
        (LOCK, "device.lock_access", {"action": "unlocked"}),
        ("lock.gate", "device.offline", {}),
    ]

    # A worker that died before it stored the cursor is told again.
    async with aclosing(driver.watch(first.cursor)) as updates:
        assert (await anext(updates)).events[0] == resynced.events[0]
    async with aclosing(driver.watch(resynced.cursor)) as updates:
        assert (await anext(updates)).events == []
