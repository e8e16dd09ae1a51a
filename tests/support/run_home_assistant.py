"""Boots the Home Assistant core with its API and demo devices only, in the current folder.

It runs under Home Assistant's own Python. Usage: run_home_assistant.py PORT UNIT_SYSTEM
"""

import asyncio
import os
import sys
from datetime import timedelta
from pathlib import Path

from homeassistant import bootstrap, config_entries, core, core_config, loader, setup
from homeassistant.auth.const import GROUP_ID_ADMIN
from homeassistant.auth.models import TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN
from homeassistant.components import demo
from homeassistant.components.demo import lock as demo_lock
from homeassistant.components.http.config import HTTPConfigStore, async_get_and_load_store
from homeassistant.components.network import util as network


async def give_up(_store, error):
    raise error


def adjust_for_tests():
    # If the port is taken, it would fall back to its default port on every interface.
    HTTPConfigStore.async_get_fallback_config = give_up
    # It would find its own address by opening a socket towards a public one.
    network.async_get_source_ip = lambda _target: "127.0.0.1"
    demo.COMPONENTS_WITH_CONFIG_ENTRY_DEMO_PLATFORM = ["binary_sensor", "climate", "lock", "sensor"]
    demo_lock.LOCK_UNLOCK_DELAY = 0.1


async def boot(port, unit_system):
    hass = core.HomeAssistant(str(Path.cwd()))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    settings = {"http": {"server_host": ["127.0.0.1"], "server_port": port}}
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
    return hass


async def issue_token(auth):
    owner = await auth.async_create_user("Nightdesk", group_ids=[GROUP_ID_ADMIN])
    grant = await auth.async_create_refresh_token(
        owner,
        client_name="Nightdesk",
        token_type=TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
        access_token_expiration=timedelta(hours=12),
    )
    return auth.async_create_access_token(grant)


if __name__ == "__main__":
    adjust_for_tests()
    loop = asyncio.new_event_loop()
    instance = loop.run_until_complete(boot(int(sys.argv[1]), sys.argv[2]))
    Path("token").write_text(loop.run_until_complete(issue_token(instance.auth)))
    print(f"ready {os.getpid()}", flush=True)
    loop.run_forever()
