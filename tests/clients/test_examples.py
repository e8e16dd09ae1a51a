"""The programs in examples/, as a reader runs them."""

import pytest

from nightdesk.scripted import call, play, reply, say
from tests.clients.conftest import EXAMPLES
from tests.support.client import Client
from tests.support.marks import one_database
from tests.support.processes import Install
from tests.support.scenes import create, create_agent, fetch, nodes, run_session
from tests.support.waiting import eventually


@pytest.mark.timeout(300)
async def test_the_dashboard_resumes_after_a_restart_and_misses_nothing(tmp_path, model, start):
    async with Install(tmp_path / "install", model_url=model.url) as install:
        key = (await install.init())["apiKey"]
        server, other = await install.serve(), await install.serve()
        async with Client(server.url, key) as api, Client(other.url, key) as aside:

            async def propose(note):
                script = play(call("updateProperty", propertyId=home, notes=note))
                return (await run_session(aside, model, script))["actions"][0]["id"]

            home = await create(api, "Property", name="Larch")
            await create_agent(api, ask=["updateProperty"])
            first = await propose("One")
            dashboard = await start("dashboard.ts", api)
            await eventually(lambda: "SYNCED" in dashboard.log, 60)
            await propose("Two")
            await eventually(lambda: "PROPOSED" in dashboard.log)

            await server.kill()
            await aside.mutate("rejectAction", actionId=first)
            await propose("Three")
            await server.start()
            await eventually(lambda: dashboard.log.count("SYNCED") == 2)
            assert [line.partition(" waiting")[0] for line in dashboard.log.splitlines()] == [
                *("RESET: 0", "CURRENT: 1", "SYNCED: 1", "PROPOSED: 2"),
                *("DECIDED: 1", "PROPOSED: 2", "SYNCED: 2"),
            ]

            stranger = await start("dashboard.ts", api.with_key("nd_wrong"))
            assert (await stranger.wait(), stranger.log) == (1, "The key was refused.\n")


@one_database
async def test_syncing_twice_adds_nothing_twice(api, start):
    for _ in range(2):
        script = await start("sync_reservations.py", api, EXAMPLES / "bookings.json")
        assert (await script.wait(), script.log) == (0, "Synced 2 reservations.\n")
    assert len(await nodes(api, "properties", "id")) == 1
    assert len(await nodes(api, "reservations", "id")) == 2
    events = await nodes(api, "events", "type payload")
    due = [each["payload"] for each in events if each["type"] == "custom.balance_due"]
    assert due == [{"balance": "260.00", "currency": "USD"}]


@one_database
async def test_the_bot_decides_by_its_policy_and_tops_up_a_budget(api, model, start):
    home = await create(api, "Property", name="Larch")
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home)
    dates = {"checkInAt": "2030-06-01T16:00:00Z", "checkOutAt": "2030-06-04T11:00:00Z"}
    stay = await create(api, "Reservation", propertyId=home, guestName="Guest", **dates)
    calls = [
        call("lockDevice", deviceId=lock),
        call("cancelReservation", reservationId=stay),
        call("unlockDevice", deviceId=lock),
    ]
    agent = await create_agent(api, ask=[each["name"] for each in calls], dailyTokenLimit=500_000)
    await run_session(
        api, model, play(reply(*calls, usage={"input_tokens": 450_000}), say("Done."))
    )
    bot = await start("approval_bot.py", api)

    async def has_acted():
        actions = await nodes(api, "actions", "toolName approvalStatus")
        assert {each["toolName"]: each["approvalStatus"] for each in actions} == {
            "lockDevice": "APPROVED",
            "cancelReservation": "REJECTED",
            "unlockDevice": "PENDING",
        }, bot.log
        usage = (await fetch(api, "agent", agent, "dailyUsage { tokenLimit }"))["dailyUsage"]
        return usage["tokenLimit"] == 1_500_000

    await eventually(has_acted, 30)
