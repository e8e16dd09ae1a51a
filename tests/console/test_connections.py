import json

import pytest
from playwright.async_api import expect

from tests.console.support import MARKUP, fill_in, press, shows, submit, visit
from tests.imports.support import sample
from tests.support.scenes import nodes
from tests.support.websites import ALLOWING_LOOPBACK, post_signed


@pytest.fixture
def settings():
    return ALLOWING_LOOPBACK


async def choose(page, content):
    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": content}
    await page.get_by_label("File", exact=True).set_input_files(file)


async def shown_secret(page):
    secret = await page.get_by_role("textbox", name="Signing secret", exact=True).input_value()
    await page.keyboard.press("Escape")
    return secret


async def test_a_host_connects_everything_in_the_browser(app, api, page, site):
    await visit(page, "/properties/import")
    homes = "Name,Time zone\nLarch 4B,America/Denver\nÄhre 2,\nLarch 10,"
    await choose(page, f"\ufeff{homes}".encode())
    await press(page, "Import")
    await shows(page, "3 created")
    await visit(page, "/properties")
    await expect(page.locator("td .title")).to_have_text(["Ähre 2", "Larch 4B", "Larch 10"])

    site.pages["/larch.ics"] = sample(1)
    await visit(page, "/connectors/calendars")
    feed = {"Property": "Larch 4B", "iCal link": f"{site.url}/larch.ics"}
    await submit(page, "Add calendar", feed, "Add")
    await shows(page, "Working")
    site.pages["/larch.ics"] = sample(5)
    await press(page, "Poll now")
    await shows(page, "Failing", "it is a web page")
    await expect(page.locator(".toast")).to_contain_text("it is a web page")
    await page.get_by_role("button", name="Larch 4B").click()
    await expect(page.get_by_role("dialog", name="Larch 4B")).to_contain_text("it is a web page")

    await visit(page, "/reservations/import")
    export = "Code;Guest;Listing;Ab;Bis;Status\nK1;Zoë;Am Bach;3/6/2031;5/6/2031;Fest"
    await choose(page, export.encode("cp1252"))
    await shows(page, "choose “Western (Windows)”")
    await fill_in(page, {"Encoding": "Western (Windows)"})
    await shows(page, "No column was recognized")
    await fill_in(page, {"Check-in": "Ab"})
    await shows(page, "No column was recognized as the check-out")
    await fill_in(page, {"Check-out": "Bis"})
    await shows(page, "3/6/2031")
    await fill_in(page, {"Date order": "Day first: 3/4 is 3 April"})
    await shows(page, "is unknown")
    await fill_in(page, {"Fest": "Confirmed"})
    await shows(page, "does not match")
    await fill_in(page, {"Am Bach": "Larch 4B"})
    await shows(page, "Zoë", "Jun 3, 2031")
    await press(page, "Import 1 row")
    await shows(page, "1 created", "1 of 1 stay")

    await visit(page, "/connectors/endpoints")
    endpoint = {"Name": "Texts", "Address": f"{site.url}/sms", "Format": "Signed JSON"}
    await submit(page, "Add endpoint", endpoint | {"A message to a guest": True}, "Add")
    assert (await shown_secret(page)).startswith("whsec_")
    await press(page, "Send test")
    await shows(page, "Working")

    await visit(page, "/connectors/sources")
    await submit(page, "Add source", {"Name": "PMS"}, "Add")
    secret, message = await shown_secret(page), {"booking": {"code": "K1"}, "text": MARKUP}
    await press(page, "Try")
    await fill_in(page.get_by_role("dialog"), {"Sample JSON": json.dumps(message)})
    await press(page, "Try it")
    await page.get_by_role("dialog").get_by_text("Zoë · Larch 4B").wait_for()
    [source] = await nodes(api, "webhookSources", "id")
    assert (await post_signed(app, source["id"], secret, message))[0] == 200

    [stay] = await nodes(api, "reservations(first: 1)", "id")
    await visit(page, f"/reservations/{stay['id']}")
    await fill_in(page, {"Message to the guest": "On my way."})
    await press(page, "Send")
    await shows(page, MARKUP, "to the guest", "On my way.")
    assert (await site.received("/sms", 2))[-1].json["data"]["text"] == "On my way."
    await visit(page, "/connectors/deliveries")
    await shows(page, "Guest message sent", "Delivered")
