"""Rules, replay, stale proposals, lessons, memory traces and erasure, in the browser."""

import re

from playwright.async_api import expect

from nightdesk.scripted import call, play
from tests.console.support import card, create_asker, fill_in, press, propose, shows, submit, visit
from tests.support.client import Client
from tests.support.demo import running_demo
from tests.support.scenes import create, fetch, nodes, settled


async def open_tab(page, name):
    await page.get_by_role("navigation", name="Agent").get_by_role("link", name=name).click()


async def overheat(api, home):
    """A thermostat is turned far up. Gives the call with which the agent answers."""
    here = f'devices(filter: {{propertyIds: ["{home}"], types: [THERMOSTAT]}})'
    [thermostat] = await nodes(api, here, "id")
    await api.mutate("setDeviceTemperature", deviceId=thermostat["id"], temperature=90)
    await api.mutate("simulateDevice", deviceId=thermostat["id"], temperature=89.9)
    [event] = await nodes(api, f'events(first: 1, filter: {{propertyIds: ["{home}"]}})', "id")
    return (await settled(api, event["id"]))["sessions"][-1]["actions"][-1]


async def test_in_the_demo_a_suggested_rule_quietens_the_inbox_and_a_draft_is_replayed(
    browsers, tmp_path
):
    async with running_demo(tmp_path) as demo, Client(demo.url) as anonymous:
        api, page = anonymous.with_key(demo.key), await browsers.open(demo.url)
        await page.goto(demo.link)
        await expect(page.get_by_role("heading", level=1)).to_be_visible()
        await visit(page, "/inbox")
        await expect(card(page, re.compile("Set Thermostat")).first).to_be_visible()

        await visit(page, "/agents")
        await page.get_by_role("link", name="Climate").click()
        await open_tab(page, "Rules")
        await shows(page, "temperature is between 62 and 7", "A person rejected 1 of those")
        await press(page, "Add this rule")
        await expect(page.get_by_role("button", name="Remove")).to_be_visible()

        waiting = await nodes(
            api, "actions(filter: {approvalStatuses: [PENDING]})", "property { id }"
        )
        homes = await nodes(api, "properties", "id name")
        home = next(each for each in homes if {"property": {"id": each["id"]}} not in waiting)
        await visit(page, "/inbox")
        action = await overheat(api, home["id"])
        assert (action["approvalStatus"], action["executionStatus"]) == (
            "AUTO_EXECUTED",
            "SUCCEEDED",
        )
        await expect(card(page, f"Set Thermostat at {home['name']}")).to_have_count(0)
        await visit(page, f"/actions/{action['id']}")
        await shows(page, "Ran by the rule “Run at once when temperature is between 62 and 7")

        await create(api, "Skill", name="Thrift", content="Save energy.")
        await page.get_by_role("main").get_by_role("link", name="Climate").click()
        await open_tab(page, "Replay")
        draft = page.get_by_label("Draft instructions")
        await draft.fill((await draft.input_value()).replace("at 70 °F", "at 67 °F"))
        await fill_in(page, {"Thrift": True})
        await submit(page, "Estimate the cost", {}, "Start the replay")
        await shows(page, "20 of 20 sessions", "altered")
        changed = page.get_by_role("row").filter(has_text="Changed").first
        await expect(changed).to_contain_text(re.compile("to 70°.*to 67°"))
        await submit(page, "Use this draft", {}, "Use it")
        await shows(page, "Skill: Thrift")
        await expect(page.locator("ins").first).to_contain_text("67")
        await submit(page, "Restore version 2", {}, "Restore")
        await shows(page, "Version 5")


async def test_a_stale_proposal_is_confirmed_and_a_rejection_teaches(page, api, model, rental):
    async def turn_to(temperature):
        await api.mutate(
            "setDeviceTemperature", deviceId=rental.thermostat, temperature=temperature
        )

    await create_asker(api)
    heat = call("setDeviceTemperature", deviceId=rental.thermostat, temperature=72)
    stale, _ = await propose(api, model, heat, call("unlockDevice", deviceId=rental.lock))
    await visit(page, f"/inbox/{stale}")  # Its own page does not poll, so each step is certain.
    thermostat, dialog = card(page, "Set Seaview hall"), page.get_by_role("dialog")

    await turn_to(65)
    await thermostat.locator("[data-key=a]").click()
    await expect(dialog).to_contain_text("was 70 and is now 65")
    await turn_to(60)  # A confirmation covers only what the person has seen.
    await press(dialog, "Approve anyway")
    await expect(dialog).to_contain_text("was 70 and is now 60")
    await press(dialog, "Cancel")

    await turn_to(70)  # It is fresh again, but a button that says Review runs nothing.
    await press(thermostat, "Review change")
    await press(dialog, "Cancel")

    await press(thermostat, "Edit")
    await fill_in(dialog, {"Temperature": "68"})
    await turn_to(62)
    await press(dialog, "Approve with edits")
    await expect(dialog).to_contain_text("was 70 and is now 62")
    await press(dialog, "Approve with edits")
    await expect(thermostat).to_contain_text("Approved with edits by you. Done.")
    assert await fetch(api, "device", rental.thermostat, "targetTemperature") == {
        "targetTemperature": 68
    }

    await visit(page, "/inbox")
    await press(card(page, "Unlock"), "Reject")
    lesson = {"Reason (optional)": "Ring first.", "Keep it as a memory": "For this property"}
    await fill_in(dialog, lesson)
    await press(dialog, "Reject")
    await expect(card(page, "Unlock")).to_contain_text("Rejected by you")
    assert await nodes(api, "memories", "scopeId") == [{"scopeId": rental.home}]


async def test_a_rule_is_built_and_tried_and_the_sandbox_runs_dry(page, api, model, rental):
    agent = await create_asker(api)
    calls = [
        call("setDeviceTemperature", deviceId=rental.thermostat, temperature=t) for t in (70, 85)
    ]
    await propose(api, model, *calls)
    await visit(page, f"/agents/{agent}/rules")
    await press(page, "New rule")
    dialog = page.get_by_role("dialog")
    choices = {
        "Tool": "Set device temperature",
        "Temperature from": "62",
        "Temperature up to": "78",
    }
    await fill_in(dialog, choices | {"The home is": "Occupied", "Most runs an hour": "5"})
    await press(dialog, "Try it on the log")
    await expect(dialog).to_contain_text("Would have run 1 of the last 2 calls")
    await press(dialog, "Add this rule")
    await shows(page, "between 62 and 78 and the home is occupied and fewer than 5 have run")

    model.script = play(call("setDeviceTemperature", deviceId=rental.thermostat, temperature=64))
    await visit(page, f"/sandbox?agent={agent}")
    await shows(page, "will act for real: set device temperature")
    await fill_in(page, {"Dry run": True})
    await press(page, "Send event")
    await shows(page, "Would run")
    assert await fetch(api, "device", rental.thermostat, "targetTemperature") == {
        "targetTemperature": 70
    }


async def test_a_memory_is_traced_and_a_guest_forgotten(page, api, model, rental):
    await create_asker(api, auto=["save_memory"])
    await propose(
        api, model, call("save_memory", scope="ORGANIZATION", content="Leave doors open.")
    )
    await propose(api, model, call("unlockDevice", deviceId=rental.lock))
    [memory] = await nodes(api, "memories", "id")
    await visit(page, f"/memories/{memory['id']}")
    await press(page, "Trace")
    await expect(page.get_by_role("dialog")).to_contain_text("Unlock Seaview door")
    await submit(page, "Retract all it wrote", {}, "Retract all it wrote")
    await shows(page, "Agents no longer see it")
    await press(page, "Restore")
    await shows(page, "Version 2")

    await visit(page, f"/reservations/{rental.stay}")
    await submit(page, "Forget guest", {}, "Forget guest")
    await shows(page, "Unnamed guest", "Guest forgotten")
