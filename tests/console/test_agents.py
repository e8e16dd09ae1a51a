import asyncio
import csv

from playwright.async_api import expect

from nightdesk.scripted import call, http_error, play, say
from tests.console.support import (
    create_asker,
    fill_in,
    holding,
    press,
    propose,
    shows,
    submit,
    task_call,
    visit,
)
from tests.support.scenes import create_agent, nodes, run_session
from tests.support.waiting import eventually


async def test_an_agent_is_made_from_a_template_and_edited(page, api):
    await visit(page, "/skills")
    await submit(page, "New skill", {"Name": "Tone", "Know-how": "Be brief."}, "Add")
    await visit(page, "/agents")
    await page.get_by_role("link", name="New agent").click()
    await page.get_by_role("link", name="Climate").click()
    await press(page, "Create agent")
    await shows(page, "Healthy", "Temperature change")
    kinds = (await api.query("{ tools { name kind } }"))["tools"]
    changing = {tool["name"] for tool in kinds if tool["kind"] == "MUTATION"}
    [agent] = await nodes(api, "agents", "id tools { name mode }")
    assert {each["mode"] for each in agent["tools"] if each["name"] in changing} == {
        "ASK",
        "DISABLED",
    }

    tabs = page.get_by_role("navigation", name="Agent")
    await tabs.get_by_text("Instructions").click()
    await fill_in(page, {"Instructions": "Keep it", "Tone": True})
    async with holding(page, "updateAgent"):
        await press(page, "Save instructions")
        await fill_in(page, {"Instructions": "Keep it at 70."})
    await expect(page.locator(".toast", has_text="Saved.")).to_be_visible()
    await api.mutate("updateAgent", agentId=agent["id"], instructions="A colleague's.")
    await press(page, "Save instructions")
    await shows(page, "Someone else has changed these instructions")
    await press(page, "Save instructions")
    await press(page, "Save skills")
    await expect(page.locator("[data-unsaved]")).to_have_count(0)
    await tabs.get_by_text("Tools").click()
    await (
        page.get_by_role("radiogroup", name="Lock device", exact=True).get_by_label("Auto").check()
    )
    await tabs.get_by_text("Streams").click()
    await page.get_by_label("Device offline").check()
    await tabs.get_by_text("Settings").click()
    await fill_in(page, {"Tokens a day": "-1"})
    await press(page, "Save budget")
    await expect(page.get_by_label("Tokens a day")).to_have_attribute("aria-invalid", "true")
    await fill_in(page, {"Tokens a day": "1000", "Model": "scripted-one"})
    await press(page, "Save budget")
    await press(page, "Save")
    await expect(page.locator("[data-unsaved]")).to_have_count(0)
    await press(page, "Pause")
    await shows(page, "Resume")
    await tabs.get_by_text("Overview").click()
    await shows(page, "0 of 1K tokens", "Scripted stand-in")

    [agent] = await nodes(
        api, "agents", "status instructions eventTypes skills { name } tools { name mode }"
    )
    assert {"name": "lockDevice", "mode": "AUTO"} in agent.pop("tools")
    assert agent == {
        "status": "PAUSED",
        "instructions": "Keep it at 70.",
        "eventTypes": ["device.offline", "device.temperature_change"],
        "skills": [{"name": "Tone"}],
    }


async def test_the_sandbox_warns_and_its_timeline_grows(page, api, model, rental):
    await create_agent(api, auto=["unlockDevice"], eventTypes=["device.lock_access"])
    may_finish = asyncio.Event()

    async def finish(request):
        await may_finish.wait()
        return say("All done here.")

    model.script = play([say("Opening it."), call("unlockDevice", deviceId=rental.lock)], finish)
    await visit(page, "/sandbox")
    await shows(page, "will act for real: unlock device")
    await press(page, "Send event")
    await shows(page, "Opening it.", "Call and result", "Working…")
    await page.get_by_text("Call and result").click()
    may_finish.set()
    await shows(page, "All done here.", "Finished")
    await expect(page.get_by_text("Asked for")).to_be_visible()

    sent = (await nodes(api, "events(filter: {sandbox: true})", "entityId property { id }"))[-1]
    assert sent == {"entityId": rental.lock, "property": {"id": rental.home}}
    await page.get_by_role("link", name="Open the whole session").click()
    await page.get_by_text("System prompt").click()
    await expect(page.get_by_text("Look after the properties.")).to_be_visible()


async def test_the_log_filters_by_address_and_exports_text_as_text(page, api, model, rental):
    await create_asker(api)
    first, _ = await propose(api, model, task_call(rental, "Café"), task_call(rental, "Other"))
    reason = '=HYPERLINK("x"),\nsecond line;=1+1'
    await api.mutate("rejectAction", actionId=first, reason=reason)
    await visit(page, "/actions")
    await fill_in(page, {"Approval": "Rejected", "From": "2020-01-01"})
    await page.reload()
    assert page.url.endswith("?approval=REJECTED&from=2020-01-01")
    await expect(page.locator("tbody tr")).to_have_count(1)

    async with page.expect_download() as download:
        await press(page, "Export CSV")
    with (await (await download.value).path()).open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert row["Reason"] == "'=HYPERLINK(\"x\"),\nsecond line;'=1+1"
    assert row["Summary"] == "Create the task “Café” at Seaview"

    await fill_in(page, {"To": "2020-01-02"})
    await shows(page, "Nothing matches")
    await visit(page, "/actions?from=yesterday")
    await expect(page.locator("tbody tr")).to_have_count(2)


async def test_a_skipped_event_says_why_and_is_retried(page, api, model):
    agent = await create_agent(api)
    await run_session(api, model, play(http_error(400)))
    [event] = await nodes(api, "events", "skipReason sessions { id }")
    await visit(page, "/inbox")
    await shows(page, "1 event was skipped in the last day.")
    await page.get_by_role("link", name="Review and retry").click()
    await shows(page, event["skipReason"], "Retry")
    await visit(page, f"/sessions/{event['sessions'][0]['id']}")
    await shows(page, "1 event is skipped")
    model.script = play(say("Fine now."))
    await press(page, "Retry")
    await visit(page, "/sessions")
    await shows(page, "Failed", "Fine now.", "Night agent")
    await visit(page, f"/agents/{agent}/sessions")
    await shows(page, "Fine now.")
    await expect(page.get_by_role("table")).not_to_contain_text("Night agent")

    async def is_processed():
        return await nodes(api, "events", "status") == [{"status": "PROCESSED"}]

    await eventually(is_processed)


async def test_a_memory_keeps_its_differences_and_authors(page, api, model, rental):
    await visit(page, "/memories")
    await press(page, "New memory")
    note = {"Property": "Seaview", "What to remember": "The boiler is slow in winter"}
    await submit(page, "One property", note, "Add")
    await fill_in(page, {"Search": "sauna"})
    await shows(page, "Nothing matches")
    await fill_in(page, {"Search": "boiler"})
    await page.get_by_role("link", name="The boiler").click()
    await submit(page, "Edit", {"What to remember": "The boiler is loud in winter"}, "Save")
    await shows(page, "Version 2 by owner")
    await expect(page.locator("del")).to_have_text(["slow"])
    await expect(page.locator("ins")).to_have_text(["loud"])

    [memory] = await nodes(api, "memories", "id")
    old = "The boiler is loud in winter. " * 5 + "Warn guests."
    await api.mutate("updateMemory", memoryId=memory["id"], content=old)
    await create_agent(api, ask=["save_memory", "update_memory", "delete_memory"])
    await propose(
        api,
        model,
        call("save_memory", scope="ORGANIZATION", content="No parties.", confidence=0.5),
        call("update_memory", memoryId=memory["id"], content="It is new", confidence=1),
        call("delete_memory", memoryId=memory["id"]),
    )
    await visit(page, "/inbox")
    await expect(page.locator(".changes dd")).to_have_text(
        ["No parties.", "0.5", "The whole company", f"{old} → It is new", "1", "Seaview", old]
    )

    await visit(page, f"/memories/{memory['id']}")
    await submit(page, "Delete", {}, "Delete")
    await shows(page, "Agents no longer see it.")
    assert await nodes(api, "memories", "id") == []
