"""A dry run reaches no device, MCP server or webhook."""

import pytest

from nightdesk.scripted import call, play
from tests.autonomy.support import dry_run
from tests.support.connectors import add_mcp_server, assign, connect
from tests.support.marks import one_database
from tests.support.mcp_server import McpServer
from tests.support.relay import Relay
from tests.support.rentals import book
from tests.support.scenes import create, create_agent, run_session
from tests.support.seam import API_KEY, LOCK, THERMOSTAT
from tests.support.websites import Website

pytestmark = pytest.mark.xdist_group("seam")

COMMANDS = (b"POST /locks/", b"POST /thermostats/", b"POST /access_codes/create")


@one_database
async def test_every_connector_is_untouched(api, model, seam):
    async with Relay(seam.port) as relay, McpServer() as mcp, Website().up() as website:
        home = await create(api, "Property", name="Larch 4B")
        connector = await connect(api, "SEAM", relay.url, API_KEY)
        lock, thermostat = [await assign(api, connector, each, home) for each in (LOCK, THERMOSTAT)]
        await add_mcp_server(api, mcp)
        calls = [
            call("unlockDevice", deviceId=lock),
            call("refreshDeviceStatus", deviceId=lock),
            call("createCode", deviceId=lock, name="Cleaner"),
            call("setDeviceTemperature", deviceId=thermostat, temperature=66),
            call("mcp_supplies_order_supplies", item="soap"),
            call("sendGuestMessage", reservationId=await book(api, home, 30, 32), text="Hello"),
            call("notifyTeam", text="Hello"),
        ]
        agent = await create_agent(api, auto=[each["name"] for each in calls])
        kinds = ["session.action", "session.finished", "team.notified", "guest_message.sent"]
        await api.mutate(
            "createWebhookEndpoint", name="Hook", url=f"{website.url}/hook", kinds=kinds
        )

        session = await dry_run(api, model, agent, play(calls))

        assert [each["error"] for each in session["actions"]] == [None] * len(calls)
        assert mcp.calls == []
        assert not any(each in relay.sent for each in COMMANDS)
        live = await run_session(api, model, play(calls[0]))
        assert COMMANDS[0] in relay.sent
        first, *_ = await website.received("/hook", 1)
        assert first.json["data"]["sessionId"] == live["id"]
