"""The steps of the how-to pages for Home Assistant and MCP, as a person takes them."""

import pytest

from nightdesk.scripted import call
from tests.console.support import MARKUP, press, propose, shows, submit, visit
from tests.support.mcp_server import McpServer, tool
from tests.support.scenes import create, create_agent, nodes

ITEM = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "rush": {"type": "boolean"},
        "lines": {"type": "array", "items": {"type": "object"}},
    },
}


@pytest.fixture
def settings():
    return {"allowed_addresses": ["127.0.0.1"]}


async def test_a_host_connects_devices_and_tools(home_assistant, page, api, model):
    place = await create(api, "Property", name="Larch 4B")
    await visit(page, "/connectors/devices")
    link = {"Address": home_assistant.url, "Access token": "mistyped"}
    await submit(page, "Connect Home Assistant", link, "Connect")
    await shows(page, "Failing", "did not accept the access token")
    await submit(page, "Edit", {"Access token": home_assistant.token}, "Save")
    await shows(page, "Working")
    await press(page, "Find devices")
    await submit(page, "Assign Front Door", {"Property": "Larch 4B"}, "Assign")
    await press(page, "Close")
    await shows(page, "Front Door")
    assert await nodes(api, "devices", "provider") == [{"provider": "home_assistant"}]
    await visit(page, f"/properties/{place}")
    await press(page, "Turn on")
    await shows(page, "Each confirmed stay gets a code")

    async with McpServer() as server:
        await visit(page, "/connectors/mcp")
        new = {"Name": "Shop", "Address": server.url, "Its value": server.headers["Authorization"]}
        await submit(page, "Add MCP server", new, "Add")
        await shows(page, "Working", "mcp_shop_order_supplies")
        server.tools[0] = tool("order_supplies", f"Orders {MARKUP}", item=ITEM)
        await press(page, "Refresh")
        await shows(page, "Changed: review it")
        await page.get_by_role("button", name="mcp_shop_order_supplies").click()
        review = page.get_by_role("dialog")
        assert await review.locator("ins").first.inner_text() == MARKUP
        await press(review, "Accept the change")
        await review.wait_for(state="hidden")

        # The approver sees every argument, and an edit keeps those that the form cannot hold.
        item = {"id": "PO-7", "name": "Soap", "lines": [{"sku": "A1"}]}
        await create_agent(api, ask=["mcp_shop_order_supplies"])
        await propose(api, model, call("mcp_shop_order_supplies", item=item))
        await visit(page, "/inbox")
        await shows(page, "PO-7", "A1")
        await submit(page, "Edit", {"Name": "Towels"}, "Approve with edits")
        await shows(page, "Approved with edits by you. Done.")
        assert server.calls == [("order_supplies", {"item": item | {"name": "Towels"}})]
