"""Thermostats whose own unit, step or precision is not the instance's."""

import pytest

from domain.errors import OutsideFailure
from tests.connectors.watching import QUICK
from tests.support.home_assistant import COOLER, HEATER, HomeAssistant
from workers.connectors.home_assistant import HomeAssistantDriver
from workers.connectors.home_assistant_entities import to_celsius

pytestmark = pytest.mark.xdist_group("home_assistant")


@pytest.fixture(scope="module")
def metric_home():
    with HomeAssistant("metric") as home:
        yield home


@pytest.fixture
def metric(guard, metric_home):
    return HomeAssistantDriver(guard, metric_home.url, metric_home.token, QUICK)


@pytest.fixture
def driver(guard, home):
    return HomeAssistantDriver(guard, home.url, home.token, QUICK)


async def test_a_metric_instance(metric, metric_home):
    assert (await metric.read_state(HEATER)).temperature == 25
    assert (await metric.set_temperature(COOLER, 22.4)).target_temperature == 22.5
    assert (await metric_home.state(COOLER))["attributes"]["temperature"] == 22.5


async def test_a_whole_degree_confirms_the_half_that_was_sent(metric):
    assert (await metric.set_temperature("climate.unstated_step", 21.5)).target_temperature == 22


async def test_a_celsius_step_on_a_fahrenheit_instance(driver):
    state = await driver.set_temperature("climate.whole_celsius", to_celsius(71, "°F"))
    assert state.target_temperature == to_celsius(72, "°F")


async def test_a_fahrenheit_step_on_a_metric_instance_down_to_its_lowest_target(metric):
    for asked, held in [(22, 22.2), (22, 22.2), (7.2, 7.2)]:
        state = await metric.set_temperature("climate.whole_fahrenheit", asked)
        assert state.target_temperature == held


async def test_the_old_target_does_not_confirm_one_a_small_step_away(driver):
    for celsius in (to_celsius(70, "°F"), to_celsius(70.5, "°F")):
        state = await driver.set_temperature("climate.half_fahrenheit", celsius)
        assert state.target_temperature == celsius


@pytest.mark.parametrize("mode", ["off", "fan_only"])
async def test_a_mode_without_a_target_refuses_one(driver, home, mode):
    await home.put("climate.idle", mode, temperature=None)
    with pytest.raises(OutsideFailure, match=f"{mode} mode, which has no single target"):
        await driver.set_temperature("climate.idle", 21)


async def test_a_state_from_before_a_change_of_units_keeps_its_meaning(metric, metric_home):
    await metric_home.arrange("set_units", unit_system="us_customary")
    try:
        assert (await metric.read_state(HEATER)).temperature == 25
        assert (
            await metric.set_temperature("climate.half_fahrenheit", 25)
        ).target_temperature == 25
    finally:
        await metric_home.arrange("set_units", unit_system="metric")
