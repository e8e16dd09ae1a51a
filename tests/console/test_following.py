"""An open screen catches up by itself, and takes nothing from the person who is using it."""

from playwright.async_api import expect

from tests.console.support import PHONE, fill_in, holding, press, shows, shows_later, visit
from tests.support.scenes import create, create_agent, fetch

SCROLLED = "(tabs) => tabs.scrollLeft"


async def test_a_list_keeps_what_is_revealed_focused_and_asked_for(page, api, rental):
    await page.clock.install()
    await visit(page, "/codes")
    await press(page, "Show the PIN of Seaview guest")
    await create(api, "Code", deviceId=rental.lock, name="Cleaner")
    await shows_later(page, "Cleaner", rental.pin)
    edit = page.get_by_role("row", name="Seaview guest").get_by_role("button", name="Edit")
    await edit.focus()
    await create(api, "Code", deviceId=rental.lock, name="Plumber")
    await api.mutate("updateCode", codeId=rental.code, pin="27182818")
    await shows_later(page, "Plumber")
    await expect(edit).to_be_focused()
    await expect(page.get_by_role("main")).not_to_contain_text("27182818")

    for number in range(50):
        await create(api, "Property", name=f"Flat {number}")
    await visit(page, "/properties")
    row = page.get_by_role("row", name="Flat 9")
    await row.scroll_into_view_if_needed()
    place = await row.bounding_box()
    await create(api, "Property", name="Newest")
    await shows_later(page, "Newest")
    assert abs((await row.bounding_box())["y"] - place["y"]) < 1

    async with holding(page, '"after":'):
        await press(page, "Show more")
        await page.clock.fast_forward("00:05")
    await shows(page, "Seaview")


async def test_a_page_keeps_its_state_guards_presses_and_says_when_it_is_behind(page, api, rental):
    await page.set_viewport_size(PHONE)
    await page.clock.install()
    await visit(page, f"/properties/{rental.home}")
    await press(page, "Show Door code")
    await api.mutate("updateProperty", propertyId=rental.home, name="Bayview")
    await shows_later(page, "Bayview", "Seaview-door-secret")
    await expect(page).to_have_title("Bayview · Nightdesk")

    agent = await create_agent(api)
    await visit(page, f"/agents/{agent}")
    tabs = page.get_by_role("navigation", name="Agent")
    await tabs.evaluate("(tabs) => tabs.scrollTo(200, 0)")
    await api.mutate("updateAgent", agentId=agent, name="Day agent")
    await shows_later(page, "Day agent")
    assert await tabs.evaluate(SCROLLED) == 200

    wrote = {"type": "reservation.guest_message", "reservationId": rental.stay}
    words = ["The very first", *["Hello"] * 50]
    await api.mutate("publishEvents", events=[wrote | {"payload": {"message": x}} for x in words])
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000") + 60)
    await visit(page, f"/reservations/{rental.stay}")
    await press(page, "Show older")
    await shows(page, "The very first")
    await fill_in(page, {"Message to the guest": "Half a thought"})
    await api.mutate("updateCheckInState", reservationId=rental.stay, checkInState="CHECKED_IN")
    await shows_later(page, "Check out", "The very first")
    await expect(page.get_by_label("Message to the guest")).to_be_focused()
    await press(page, "Check out")  # "Check in" was here a moment ago.
    await expect(page.locator(".toast")).to_contain_text("has just changed")
    stay = await fetch(api, "reservation", rental.stay, "checkInState")
    assert stay == {"checkInState": "CHECKED_IN"}

    await page.clock.resume()
    await api.mutate("forgetGuest", reservationId=rental.stay)
    await shows_later(page, "Guest forgotten")
    await expect(page.get_by_role("main")).not_to_contain_text("Hello")
    await expect(page.get_by_label("Message to the guest")).to_have_value("Half a thought")

    behind = page.get_by_text("This page may be out of date.")
    await page.route("**/graphql", lambda route: route.abort())
    await page.clock.fast_forward("00:05")
    await expect(behind).to_contain_text("cannot be reached")
    await page.unroute("**/graphql")
    await page.clock.fast_forward("00:05")
    await expect(behind).to_be_hidden()

    asked = []
    page.on("dialog", lambda question: asked.append(question.type) or question.dismiss())
    await page.context.clear_cookies()  # The page and its messages each find that out.
    await page.clock.fast_forward("00:05")
    await expect(behind).to_be_visible()
    async with page.expect_response("**/graphql"):
        await page.clock.fast_forward("00:05")
    await expect(page.get_by_label("Message to the guest")).to_have_value("Half a thought")
    assert asked == ["beforeunload"]
