import re

from playwright.async_api import expect

from tests.console.support import fill_in, press, shows, shows_later, submit, visit
from tests.support.scenes import create, nodes


async def test_a_property_is_set_up_and_run(page, api):
    await page.clock.install()
    await visit(page, "/settings/organization")
    departments = page.locator("section", has_text="Departments")
    await press(departments, "Add")
    await fill_in(page.get_by_role("dialog"), {"Name": "Cleaning"})
    await page.keyboard.press("Enter")
    await shows(page, "Cleaning")

    await visit(page, "/properties")
    await submit(page, "New property", {"Name": "Larch 4B", "Time zone": "America/Denver"}, "Add")
    await shows(page, "America/Denver")

    await visit(page, "/reservations")
    await press(page, "New reservation")
    dialog = page.get_by_role("dialog")
    stay = {"Property": "Larch 4B", "Guest name": "Ana", "Check-in": "2031-03-08T15:00"}
    await fill_in(dialog, stay | {"Check-out": "2031-03-01T11:00"})
    await press(dialog, "Add")
    await expect(dialog.get_by_label("Check-out")).to_have_attribute("aria-invalid", "true")
    await fill_in(dialog, {"Check-out": "2031-03-09T11:00"})  # The clocks change that night.
    await press(dialog, "Add")
    await shows(page, re.compile(r"Mar 8, 2031, 3:00\sPM MST"), re.compile(r"11:00\sAM MDT"))
    [stored] = await nodes(api, "reservations", "checkInAt checkOutAt")
    assert [each[:16] for each in stored.values()] == ["2031-03-08T22:00", "2031-03-09T17:00"]

    # The second half of a double click lands on the button that has taken the first one's place.
    await fill_in(page, {"Message to the guest": "Half a thought"})
    await page.get_by_role("button", name="Check in").hover()
    await page.mouse.down()
    await page.mouse.up()
    await page.get_by_role("button", name="Check out").wait_for()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await submit(page, "Edit", {"Guests": "2"}, "Save")
    assert await nodes(api, "reservations", "checkInState") == [{"checkInState": "CHECKED_IN"}]

    # The open page follows what happens elsewhere, and keeps what is typed.
    [stay] = await nodes(api, "reservations", "id")
    wrote = {"type": "reservation.guest_message", "reservationId": stay["id"]}
    await api.mutate("publishEvents", events=[wrote | {"payload": {"message": "Any towels?"}}])
    await shows_later(page, "Any towels?")
    await api.mutate("cancelReservation", reservationId=stay["id"], reason="Snowed in")
    await shows_later(page, "Snowed in")
    await expect(page.get_by_label("Message to the guest")).to_have_value("Half a thought")

    await visit(page, "/tasks")
    await create(api, "Property", name="Added since", timezone="Europe/Lisbon")
    task = {"Property": "Added since", "Task": "Mop", "Department": "Cleaning"}
    await submit(page, "New task", task | {"Due": "2031-07-01T09:30"}, "Add")
    [mop] = await nodes(api, "tasks", "property { id } department { id }")
    place = {f"{name}Id": record["id"] for name, record in mop.items()}
    await page.clock.pause_at(await page.evaluate("Date.now() / 1000") + 60)
    newer = await create(api, "Task", name="Sweep", **place)
    await shows_later(page, "Sweep")
    await page.get_by_role("button", name="Done").first.click()  # Mop's was here a moment ago.
    await expect(page.locator(".toast")).to_contain_text("The page has just changed")
    await page.clock.run_for(1000)
    await page.clock.resume()
    await api.mutate("deleteTask", taskId=newer)
    await press(page.get_by_role("row", name="Mop"), "Done")
    await shows(page, "No open tasks")
    [stored] = await nodes(api, "tasks", "status dueAt")
    assert (stored["status"], stored["dueAt"][:16]) == ("COMPLETED", "2031-07-01T08:30")

    await visit(page, "/devices")
    lock = {"Name": "Door", "Property": "Larch 4B", "Type": "Lock"}
    await submit(page, "New device", lock, "Add")
    await submit(page, "Unlock", {}, "Unlock")
    await shows(page, "Unlocked")
    await page.get_by_role("button", name="Door").click()
    await submit(page, "Simulate", {"Locked": True}, "Simulate")
    await expect(page.get_by_role("button", name="Unlock")).to_be_visible()

    await visit(page, "/codes")
    code = {"Lock": "Door · Larch 4B", "Whose code": "Ana", "Ends": "2031-03-09T11:00"}
    await press(page, "New code")
    await fill_in(dialog, code)
    await press(dialog, "Add")
    await expect(dialog).to_contain_text("Give both Starts and Ends, or neither.")
    await fill_in(dialog, {"Starts": "2031-03-08T15:00"})
    await press(dialog, "Add")
    await expect(dialog).to_be_hidden()
    [stored] = await nodes(api, "accessCodes", "pin endsAt")
    assert stored["endsAt"].startswith("2031-03-09T17:00")
    await expect(page.get_by_role("main")).not_to_contain_text(stored["pin"])
    await press(page, "Show the PIN of Ana")
    await shows(page, stored["pin"])

    await visit(page, "/settings/keys")
    await submit(page, "New key", {"What it is for": "PMS"}, "Make key")
    program = api.with_key(await page.get_by_role("textbox").input_value())
    answer = await program.query("{ viewer { permissions } }")
    assert answer["viewer"]["permissions"] == ["publish_events"]


async def test_an_invited_member_joins_and_sees_only_their_role(app, page, browsers):
    await visit(page, "/settings/roles")
    role = {"Name": "Cleaner", "View tasks": True, "Modify properties": True}
    await submit(page, "New role", role | {"Modify devices": True, "View devices": False}, "Add")
    await shows(page, "Change devices (cannot view), properties. View tasks")
    await visit(page, "/settings/members")
    invitation = {"Email": "sam@example.com", "Role": "Cleaner"}
    await submit(page, "Invite", invitation, "Make their link")
    link = await page.get_by_role("dialog").get_by_role("textbox").input_value()
    link = link.removeprefix(app.desk.policy.public_url)

    sam = await browsers.open(app.url)
    await sam.goto(link)
    menu = sam.get_by_role("navigation", name="Main")
    await expect(menu).to_contain_text("Properties")
    await expect(menu).not_to_contain_text(re.compile("Inbox|Agents|Reservations|Door codes"))
    await expect(sam.get_by_role("button", name="New task")).to_be_hidden()
    assert await sam.evaluate("document.cookie") == ""
    await menu.get_by_text("Choose a password").click()
    await fill_in(sam, {"New password": "a long enough one"})
    await press(sam, "Save password")
    await shows(sam, "Change your password")
    await press(sam, "Sign out")
    await shows(sam, "Sign in to Nightdesk")

    await sam.goto(link)
    await shows(sam, "This link has been used")
    await sam.goto("/agents")
    await fill_in(sam, {"Email": "Sam@example.com", "Password": "not the password"})
    await press(sam, "Sign in")
    await expect(sam.get_by_label("Password")).to_have_accessible_description(re.compile("match"))
    await fill_in(sam, {"Password": "a long enough one"})
    await press(sam, "Sign in")
    await shows(sam, "Not part of your role", "Ask an owner for “View agents”.")

    await page.keyboard.press("Escape")
    await submit(page, "Suspend", {}, "Suspend")
    await menu.get_by_text("Tasks").click()
    await shows(sam, "Sign in to Nightdesk")
