"""Boots the Home Assistant core with its API and made-up devices only, in the current folder.

It runs under Home Assistant's own Python. Usage: run_home_assistant.py PORT UNIT_SYSTEM BAN_AFTER
"""

import asyncio
import os
import sys
from datetime import timedelta
from pathlib import Path

from homeassistant import bootstrap, config_entries, core, core_config, loader, setup
from homeassistant.auth.const import GROUP_ID_ADMIN, GROUP_ID_READ_ONLY, GROUP_ID_USER
from homeassistant.auth.models import TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN
from homeassistant.components import climate, demo, lock
from homeassistant.components.demo import lock as demo_lock
from homeassistant.components.group.lock import LockGroup
from homeassistant.components.http.config import HTTPConfigStore, async_get_and_load_store
from homeassistant.components.network import util as network

DEVICE_DELAY = 0.05


class Thermostat(climate.ClimateEntity):
    """Takes a target a moment after the call, to its own `resolution` in its own `unit`."""

    _attr_should_poll = False
    _attr_supported_features = climate.ClimateEntityFeature.TARGET_TEMPERATURE
    _attr_hvac_mode = climate.HVACMode.HEAT
    _attr_hvac_modes = (climate.HVACMode.HEAT,)

    def __init__(self, name, unit, resolution, **traits):
        self._attr_name = name
        self._attr_native_temperature_unit = unit
        self._attr_native_target_temperature = {"°C": 18, "°F": 64}[unit]
        self._resolution = resolution
        for trait, value in traits.items():
            setattr(self, f"_attr_{trait}", value)

    async def async_set_temperature(self, temperature, **_):
        self.hass.loop.call_later(DEVICE_DELAY, self._take, temperature)

    def _take(self, target):
        self._attr_native_target_temperature = round(target / self._resolution) * self._resolution
        self.async_write_ha_state()


class StuckLock(lock.LockEntity):
    """Jammed at first. It answers an unlock with its battery level, and moves a moment later."""

    _attr_name = "Stuck"
    _attr_should_poll = False
    _attr_is_jammed = True

    async def async_unlock(self, **_):
        self._attr_extra_state_attributes = {"battery_level": 80}
        self.async_write_ha_state()
        self.hass.loop.call_later(DEVICE_DELAY, self._move)

    def _move(self):
        self._attr_is_jammed = self._attr_is_locked = False
        self.async_write_ha_state()


class KeypadLock(lock.LockEntity):
    _attr_name = "Keypad"
    _attr_is_locked = True
    _attr_code_format = r"\d{4}"


async def add_awkward_devices(hass):
    """They behave as vendors' integrations do, and the demo's do not."""
    await hass.data[climate.DATA_COMPONENT].async_add_entities(
        [
            Thermostat("Unstated step", "°C", 1, precision=1),
            Thermostat("Whole Celsius", "°C", 1, target_temperature_step=1),
            Thermostat("Whole Fahrenheit", "°F", 1, target_temperature_step=1, min_temp=45),
            Thermostat("Half Fahrenheit", "°F", 0.5, target_temperature_step=0.5, precision=0.1),
        ]
    )
    both = LockGroup(None, "Both doors", ["lock.openable_lock", "lock.keypad"])
    await hass.data[lock.DATA_COMPONENT].async_add_entities([StuckLock(), KeypadLock(), both])


def add_test_services(hass):
    async def set_units(call):
        await hass.config.async_update(unit_system=call.data["unit_system"])

    async def write_unencodable_state(call):
        hass.states.async_set(call.data["entity_id"], "on", {"handle": object()})

    async def write_huge_state(call):
        hass.states.async_set(call.data["entity_id"], "on", {"text": "x" * call.data["size"]})

    async def set_users_active(call):
        """Ordinary users only. Unlike Home Assistant's own switch, it keeps their tokens."""
        for user in await hass.auth.async_get_users():
            if [group.id for group in user.groups] == [GROUP_ID_USER]:
                user.is_active = call.data["active"]

    for service in (set_units, write_unencodable_state, write_huge_state, set_users_active):
        hass.services.async_register("test", service.__name__, service)


async def give_up(_store, error):
    raise error


def adjust_for_tests():
    # If the port is taken, it would fall back to its default port on every interface.
    HTTPConfigStore.async_get_fallback_config = give_up
    # It would find its own address by opening a socket towards a public one.
    network.async_get_source_ip = lambda _target: "127.0.0.1"
    demo.COMPONENTS_WITH_CONFIG_ENTRY_DEMO_PLATFORM = ["binary_sensor", "climate", "lock", "sensor"]
    demo_lock.LOCK_UNLOCK_DELAY = 0.1


async def boot(port, unit_system, ban_after):
    hass = core.HomeAssistant(str(Path.cwd()))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    http = {"server_host": ["127.0.0.1"], "server_port": port}
    settings = {"http": http | {"login_attempts_threshold": ban_after}}
    hass.config_entries = config_entries.ConfigEntries(hass, settings)
    await bootstrap.async_load_base_functionality(hass)
    await core_config.async_process_ha_core_config(hass, {"unit_system": unit_system})
    # The demo lists the voice assistant as a dependency, and works without it.
    hass.config.components.add("conversation")
    for component in ("homeassistant", "api", "websocket_api", "auth", "demo"):
        if not await setup.async_setup_component(hass, component, settings):
            sys.exit(f"{component} did not start")
    # Left unconfirmed, the loopback address would be undone after five minutes.
    await (await async_get_and_load_store(hass)).async_promote_pending()
    await hass.async_start()
    await hass.async_block_till_done()
    await add_awkward_devices(hass)
    add_test_services(hass)
    return hass


async def issue_token(auth, group):
    user = await auth.async_create_user("Nightdesk", group_ids=[group])
    grant = await auth.async_create_refresh_token(
        user,
        client_name="Nightdesk",
        token_type=TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
        access_token_expiration=timedelta(hours=12),
    )
    return auth.async_create_access_token(grant)


if __name__ == "__main__":
    adjust_for_tests()
    loop = asyncio.new_event_loop()
    instance = loop.run_until_complete(boot(int(sys.argv[1]), sys.argv[2], int(sys.argv[3])))
    # The first user becomes the owner.
    for group in (GROUP_ID_ADMIN, GROUP_ID_USER, GROUP_ID_READ_ONLY):
        token = loop.run_until_complete(issue_token(instance.auth, group))
        Path(f"{group}.token").write_text(token)
    print(f"ready {os.getpid()}", flush=True)
    loop.run_forever()
