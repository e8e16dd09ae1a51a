import asyncio

from playwright.async_api import expect

from nightdesk.scripted import call
from tests.console.support import (
    MARKUP,
    PHONE,
    card,
    create_asker,
    fill_in,
    holding,
    invite,
    press,
    propose,
    shows,
    submit,
    task_call,
    visit,
)
from tests.support.app import running_app
from tests.support.rentals import furnish
from tests.support.scenes import create_agent, fetch, nodes, publish

PLACES = "(cards) => cards.map((each) => each.getBoundingClientRect().top)"


async def test_a_proposal_arrives_in_words_and_one_press_runs_it(page, api, model, rental):
    await page.clock.install()
    await visit(page, "/inbox")
    await shows(page, "No agents yet")
    await create_asker(api, eventTypes=["reservation.guest_message"])
    [action] = await propose(
        api,
        model,
        call("unlockDevice", deviceId=rental.lock),
        why=f"The guest wrote {MARKUP}",
        type="reservation.guest_message",
        reservationId=rental.stay,
        payload={"message": MARKUP},
    )

    unlock = card(page, "Unlock Seaview door at Seaview")
    for words in (f"The guest wrote {MARKUP}", f"“{MARKUP}”", "Yes → No", "<1 min ago"):
        await expect(unlock).to_contain_text(words)
    stay = unlock.get_by_role("link", name="· Seaview ·")
    await expect(stay).to_have_attribute("href", f"/reservations/{rental.stay}")
    assert await page.locator("main img, main b:text('Help')").count() == 0
    await expect(page.get_by_role("link", name="Inbox 1")).to_be_visible()

    await press(unlock, "Approve")
    await expect(unlock).to_contain_text("Approved by you. Done.")
    assert await fetch(api, "device", rental.lock, "locked") == {"locked": False}
    await page.clock.fast_forward("00:10")
    await expect(unlock).to_be_hidden()  # It leaves by itself.

    await page.goto(f"/inbox/{action}")
    await shows(page, "Approved by you. Done.", "Seaview door · Seaview")


async def test_the_keyboard_edits_rejects_and_decides_many(page, api, model, rental):
    await create_asker(api)
    heat = call("setDeviceTemperature", deviceId=rental.thermostat, temperature=85)
    await propose(api, model, heat, *(task_call(rental, name) for name in "ABCD"))
    await expect(page.get_by_role("article")).to_have_count(5)
    keyboard, dialog = page.keyboard, page.get_by_role("dialog")

    await keyboard.type("je")
    temperature = dialog.get_by_label("Temperature")
    await temperature.fill("200")
    await keyboard.press("Enter")
    await expect(temperature).to_have_attribute("aria-invalid", "true")
    await expect(temperature).to_be_focused()
    async with holding(page, "approveAction"):
        await keyboard.press("Enter")
        await keyboard.press("Escape")
        await expect(dialog).to_be_hidden()
    await expect(page.locator(".toast")).to_contain_text("temperature")

    await keyboard.type("e")
    await temperature.fill("72")
    await keyboard.press("Enter")
    await shows(page, "Approved with edits by you. Done.", "→ 72")
    await expect(page.get_by_role("article").first).not_to_contain_text("85")
    await expect(dialog).to_be_hidden()

    await keyboard.type("jr")
    await keyboard.type("Already done")
    for _ in range(4):  # Each asks first, and the browser answers no.
        await keyboard.press("Escape")
        await expect(dialog.get_by_role("textbox")).to_be_focused()
    await keyboard.press("Control+Enter")
    await shows(page, "Rejected by you. Already done")
    await expect(dialog).to_be_hidden()

    await keyboard.type("jxjx")
    await keyboard.press("Shift+A")
    await expect(dialog).to_contain_text("Approve 2 proposals?")
    await keyboard.press("Control+Enter")
    await expect(card(page, "“C”")).to_contain_text("Done.")

    assert {each["name"] for each in await nodes(api, "tasks", "name")} == {
        "B",
        "C",
        "Seaview towels",
    }
    assert await fetch(api, "device", rental.thermostat, "targetTemperature") == {
        "targetTemperature": 72
    }


async def test_nothing_moves_under_a_finger_and_failures_stay(page, api, model, rental):
    await page.set_viewport_size(PHONE)
    await page.clock.install()
    await page.reload()
    agent = await create_asker(api)
    unlock = call("unlockDevice", deviceId=rental.lock)
    tasks = [task_call(rental, name) for name in "ABC"]
    first, second, *_ = await propose(api, model, *tasks, unlock)
    cards = page.get_by_role("article")
    await expect(cards).to_have_count(4)
    before = await cards.evaluate_all(PLACES)

    await api.mutate("rejectAction", actionId=first, reason="A long reason. " * 40)
    edits = {"name": "A long name. " * 10, "description": "More. " * 40}
    await api.mutate("approveAction", actionId=second, editedArguments=edits)
    await expect(cards.nth(1)).to_contain_text("More. More.")
    await propose(api, model, task_call(rental, "Late"))
    await expect(cards.first).to_contain_text("Rejected")
    await expect(page.get_by_role("button", name="New: Create the task “Late”")).to_be_visible()
    await api.mutate("updateAgentBudget", agentId=agent, dailyTokenLimit=1)
    await publish(api)
    await page.clock.fast_forward("20:00")
    await expect(page.locator(".toast")).to_contain_text("Events wait for Night agent.")
    await expect(cards.last).to_contain_text("20 min ago")
    assert (await cards.evaluate_all(PLACES))[:4] == before

    await api.mutate("deleteDevice", deviceId=rental.lock)
    await press(card(page, "Unlock"), "Approve")
    await expect(card(page, "Unlock")).to_contain_text("Approved by you. Failed:")
    await page.clock.fast_forward("01:00")
    await expect(card(page, "Unlock")).to_be_visible()
    await press(page, "Clear decided")
    await expect(cards).to_have_count(2)
    await visit(page, "/inbox")
    await shows(page, "Events wait for Night agent. The agent has used its daily or monthly tokens")
    before = await cards.evaluate_all(PLACES)
    other = await create_agent(api, name="Other", eventTypes=["custom.other"])
    await api.mutate("updateAgentBudget", agentId=other, dailyTokenLimit=0)
    await publish(api, "custom.other")
    await page.clock.fast_forward("00:05")
    await expect(page.get_by_role("main").get_by_text("Events wait for 2 agents")).to_be_visible()
    assert await cards.evaluate_all(PLACES) == before


async def test_two_browsers_race_on_one_card(app, page, browsers, api, model, rental):
    await create_asker(api)
    dana = await browsers.sign_in(app, api.actor, await invite(api, "Dana", "Manager"))
    await propose(api, model, task_call(rental, "Mop"))
    pages = {"owner": page, "Dana": dana}

    # Each press is held on its way until both have been made.
    both = asyncio.Barrier(2)

    async def hold(route):
        if "approveAction" in route.request.post_data:
            await both.wait()
        await route.continue_()

    for each in pages.values():
        await each.route("**/graphql", hold)
    await asyncio.gather(*(press(card(each, "Mop"), "Approve") for each in pages.values()))
    await shows(page, "Approved by")

    [action] = await nodes(api, "actions", "decidedBy { name }")
    winner = action["decidedBy"]["name"]
    await shows(pages.pop(winner), "Approved by you. Done.")
    [loser] = pages.values()
    await expect(loser.get_by_text(f"Already decided. Approved by {winner}.")).to_be_visible()
    assert [each["name"] for each in await nodes(api, "tasks", "name")].count("Mop") == 1


async def test_it_says_when_the_server_is_away_and_catches_up(database_url, model, browsers):
    async with running_app(database_url, model.url) as app:
        api = await app.new_organization()
        rental = await furnish(api)
        await create_asker(api)
        [gone, _] = await propose(api, model, task_call(rental, "Gone"), task_call(rental, "Kept"))
        page = await browsers.sign_in(app, api.actor)
        await shows(page, "Gone")
    lost = page.get_by_text("Connection lost")
    await expect(lost).to_be_visible()
    await press(card(page, "Kept"), "Approve")
    await expect(page.get_by_text("Nightdesk cannot be reached")).to_be_visible()

    async with running_app(database_url, model.url) as elsewhere:
        other = elsewhere.anonymous.with_key(api.key)
        await other.mutate("rejectAction", actionId=gone)
        await propose(other, model, task_call(rental, "Missed"))

    async with running_app(database_url, model.url, port=int(app.url.rpartition(":")[2])):
        await expect(card(page, "Gone")).to_contain_text("Rejected")
        await expect(card(page, "Missed")).to_have_count(1)
        await expect(lost).to_be_hidden()
        await press(card(page, "Kept"), "Approve")
        await expect(card(page, "Kept")).to_contain_text("Done.")


async def test_a_long_inbox_pages_and_an_edit_keeps_the_propertys_time(page, api, model, rental):
    await api.mutate("updateProperty", propertyId=rental.home, timezone="America/Denver")
    await create_asker(api)
    await propose(api, model, *(task_call(rental, f"Job {number}") for number in range(25)))
    await visit(page, "/inbox")
    titles = page.get_by_role("article").get_by_role("heading")
    await expect(titles).to_have_count(20)
    await propose(api, model, task_call(rental, "Job 25"))
    await press(page, "Show more")
    await expect(titles).to_have_text(
        [f"Create the task “Job {number}” at Seaview" for number in range(26)]
    )

    # A key brings a card that is out of sight into view, and does not decide it.
    await card(page, "“Job 0”").focus()
    await card(page, "“Job 25”").scroll_into_view_if_needed()
    await page.keyboard.press("a")
    await expect(card(page, "“Job 0”")).to_be_in_viewport()

    await press(card(page, "“Job 0”"), "Edit")
    dialog = page.get_by_role("dialog")
    await fill_in(dialog, {"Due": "2031-07-01T09:30", "Priority": "High"})
    await press(dialog, "Approve with edits")
    await expect(card(page, "“Job 0”")).to_contain_text("Done.")
    [task] = await nodes(api, "tasks(first: 1)", "name priority dueAt")
    assert (task["name"], task["priority"]) == ("Job 0", "HIGH")
    assert task["dueAt"].startswith("2031-07-01T15:30")


async def test_an_inbox_whose_socket_comes_late_misses_nothing(page, api, model, rental):
    await create_asker(api)
    [gone] = await propose(api, model, task_call(rental, "Gone"))
    is_open = asyncio.Event()

    async def gate(socket):
        if is_open.is_set():
            socket.connect_to_server()
        else:
            await socket.close()

    await page.route_web_socket("**/graphql", gate)
    await page.reload()
    await expect(card(page, "Gone")).to_contain_text("Approve")
    await api.mutate("rejectAction", actionId=gone)
    await propose(api, model, task_call(rental, "Missed"))
    is_open.set()
    await shows(page, "Rejected by you", "Missed")


async def test_an_approved_reply_that_nothing_carries_is_not_called_done(page, api, model, rental):
    await page.clock.install()
    await create_agent(api, ask=["sendGuestMessage"])
    await propose(api, model, call("sendGuestMessage", reservationId=rental.stay, text="Hello"))
    await visit(page, "/inbox")
    await submit(page, "Edit", {"Text": "Good evening"}, "Approve with edits")
    await shows(page, "Approved with edits by you. The guest will not see it", "Good evening")
    await page.clock.fast_forward("01:00")
    await expect(page.get_by_role("article")).to_be_visible()
