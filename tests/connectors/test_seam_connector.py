"""Nightdesk, end to end, against Seam's fake server."""

import asyncio
import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from nightdesk.scripted import call, play
from tests.imports.support import calendar, entry
from tests.support.app import running_app
from tests.support.client import Client
from tests.support.connectors import assign, connect, until
from tests.support.marks import one_database
from tests.support.processes import ENCRYPTION_KEY, Install
from tests.support.relay import Relay
from tests.support.rentals import book, days, events_of, rejects
from tests.support.scenes import create, create_agent, fetch, nodes, run_session
from tests.support.seam import API_KEY, LOCK
from tests.support.waiting import eventually
from tests.support.websites import Website

pytestmark = pytest.mark.xdist_group("seam")

CREATE, UNLOCK = b"POST /access_codes/create", b"POST /locks/unlock_door"


@pytest.fixture
async def relay(seam):
    async with Relay(seam.port) as relay:
        yield relay


async def link(api, relay):
    home = await create(api, "Property", name="Larch 4B")
    connector = await connect(api, "SEAM", relay.url, API_KEY)
    return SimpleNamespace(
        home=home, connector=connector, lock=await assign(api, connector, LOCK, home)
    )


async def on_the_lock(seam):
    """The PIN and end of each code that Nightdesk has put there."""
    return [
        (code["code"], code.get("ends_at") and datetime.fromisoformat(code["ends_at"]))
        for code in await seam.table("access_codes")
        if code["name"].startswith("nd")
    ]


async def settle(app, api, seam, expected):
    """Waits until the lock holds these codes, and Nightdesk knows that it does."""
    app.clock.advance(seconds=5)

    async def check():
        assert await on_the_lock(seam) == expected
        known = await nodes(api, "accessCodes", "pin status")
        return known == [{"pin": pin, "status": "SCHEDULED"} for pin, _ in expected]

    await eventually(check)


async def notices_in_time(app, api, selection):
    def the_team_is_told():
        app.clock.advance(seconds=10)
        return nodes(api, "teamNotices", selection)

    return await eventually(the_team_is_told)


@pytest.fixture
async def website():
    async with Website().up() as running:
        yield running


async def test_a_stay_in_a_feed_gets_one_code_though_its_worker_is_killed_mid_call(
    tmp_path, model, settings, seam, relay, website
):
    def publish(last_day, *more):
        stay = entry("ana", "20980301T160000Z", f"209803{last_day:02}T100000Z", "Reserved", *more)
        website.pages["/stays.ics"] = calendar(stay)
        return datetime(2098, 3, last_day, 10, tzinfo=UTC)

    database_url = f"sqlite:///{tmp_path}/killed.db"
    settings |= {"encryption_key": ENCRYPTION_KEY}
    async with running_app(database_url, model.url, **settings) as app:
        owner = await app.new_organization()
        site = await link(owner, relay)
        await owner.mutate("setStayCodes", propertyId=site.home, enabled=True)

    check_out = publish(4)
    relay.lose_reply(CREATE, hang=True)
    env = {"NIGHTDESK_ALLOWED_ADDRESSES": "127.0.0.1"}
    install = Install(tmp_path, model_url=model.url, database_url=database_url, env=env)
    async with install, Client((await install.serve()).url, owner.key) as api:
        url = f"{website.url}/stays.ics"
        feed = await create(api, "CalendarFeed", propertyId=site.home, url=url)
        await asyncio.wait_for(relay.reply_lost.wait(), 60)
        await install.processes[0].kill()
    [(pin, _)] = await on_the_lock(seam)

    async with running_app(database_url, model.url, **settings) as app:
        api = app.anonymous.with_key(owner.key)
        assert await nodes(api, "accessCodes", "pin status") == [{"pin": pin, "status": "PENDING"}]
        app.clock.advance(minutes=2)
        await settle(app, api, seam, [(pin, check_out)])

        check_out = publish(6)
        await api.mutate("pollCalendarFeed", feedId=feed)
        await settle(app, api, seam, [(pin, check_out)])

        publish(6, "STATUS:CANCELLED")
        await api.mutate("pollCalendarFeed", feedId=feed)
        await settle(app, api, seam, [])
    assert relay.sent.count(CREATE) == 1


async def test_codes_are_confirmed_taken_back_or_retried(app, api, seam, relay):
    site = await link(api, relay)
    new = {"deviceId": site.lock, "name": "Cleaner"}
    made = await api.mutate("createCode", "id status", **new, pin="2342")
    it = {"codeId": made["id"]}
    assert (made["status"], await on_the_lock(seam)) == ("ACTIVE", [("2342", None)])

    await seam.outage("/access_codes/list")
    for mutation, input in (
        ("createCode", new),
        ("updateCode", it | {"pin": "1111"}),
        ("deleteCode", it),
    ):
        assert (await api.refused(mutation, **input)).code == "UNAVAILABLE"
        assert await nodes(api, "accessCodes", "pin status") == [
            {"pin": "2342", "status": "ACTIVE"}
        ]
    await seam.outage()

    relay.lose_reply(b"POST /access_codes/update")
    assert "keeps trying" in (await api.refused("updateCode", **it, pin="9876")).message
    [code] = await nodes(api, "accessCodes(filter: {statuses: [PENDING]})", "pin problem")
    assert (code["pin"], "broke off" in code["problem"]) == ("9876", True)
    await seam.outage("/access_codes/list")
    [notice] = await notices_in_time(app, api, "text urgent")
    assert (notice["urgent"], "may not work" in notice["text"]) == (True, True)
    await seam.outage()
    app.clock.advance(minutes=15)
    await until(api, "accessCode", made["id"], status="ACTIVE", problem=None)
    assert await on_the_lock(seam) == [("9876", None)]

    for mutation, input in (
        ("deleteDevice", {"deviceId": site.lock}),
        ("deleteDeviceConnector", {"connectorId": site.connector}),
    ):
        assert await rejects(api, mutation, **input) == ("CONFLICT", "abandonCodes")
    await api.mutate("deleteCode", **it)
    assert await on_the_lock(seam) == await nodes(api, "accessCodes", "id") == []


async def test_a_code_that_starts_later_is_checked_as_its_time_comes(app, api, seam, relay):
    site = await link(api, relay)
    window = {"startsAt": days(3), "endsAt": days(5)}
    code = await create(api, "Code", deviceId=site.lock, name="Ana", pin="2342", **window)

    def shows(status, problem=None):
        return until(api, "accessCode", code, status=status, problem=problem)

    await seam.outage("/access_codes/list")
    await api.refused("updateCode", codeId=code, pin="1111")
    await seam.outage()
    await shows("SCHEDULED")

    error = {"error_code": "failed_to_set_on_device", "message": "2342 did not take."}
    await seam.hold(codes={"errors": [error | {"is_access_code_error": True}]})
    app.clock.advance(days=2)
    await shows("PENDING", "Seam reports: **** did not take.")
    await seam.hold(codes={"errors": []})
    app.clock.advance(hours=1)
    await shows("SCHEDULED")

    app.clock.advance(hours=23)
    await shows("PENDING", "Seam has not put this code on the lock.")
    [notice] = await notices_in_time(app, api, "text urgent")
    assert (notice["urgent"], "may not work" in notice["text"]) == (True, True)
    await seam.hold(codes={"status": "set"})
    app.clock.advance(minutes=15)
    await shows("ACTIVE")
    assert relay.sent.count(b"POST /access_codes/") == 1


@one_database
async def test_a_lock_assigned_while_offline_gets_pins_that_fit_its_keypad(api, seam, relay):
    await seam.update_device(LOCK, {"can_program_online_access_codes": False}, online=False)
    site = await link(api, relay)
    await until(api, "device", site.lock, status="OFFLINE", supportsCodes=False)
    await seam.update_device(LOCK, {"can_program_online_access_codes": True}, online=True)
    await seam.constrain_codes("cannot_contain_0789", lengths=[4])

    async def has_a_keypad():
        await seam.add_event("device.connected", LOCK)
        return (await fetch(api, "device", site.lock, "supportsCodes"))["supportsCodes"]

    await eventually(has_a_keypad)
    for number in range(4):
        await create(api, "Code", deviceId=site.lock, name=f"Cleaner {number}")
    assert [bool(re.fullmatch("[1-6]{4}", pin)) for pin, _ in await on_the_lock(seam)] == [True] * 4


@one_database
async def test_a_rate_limit_alarms_the_team_only_when_the_guest_is_near(app, api, seam, relay):
    site = await link(api, relay)
    await seam.throttle("/access_codes/create")
    await api.mutate("setStayCodes", propertyId=site.home, enabled=True)
    await book(api, site.home, 3, 5)

    def tried_five_times():
        app.clock.advance(seconds=15)
        return relay.sent.count(CREATE) >= 5

    await eventually(tried_five_times)
    assert await nodes(api, "teamNotices", "text") == []
    app.clock.advance(days=2, hours=12)
    assert await notices_in_time(app, api, "urgent") == [{"urgent": True}]


@one_database
async def test_proposals_touch_nothing_and_an_unknown_unlock_is_sent_once(api, model, seam, relay):
    site = await link(api, relay)
    stay = await book(api, site.home, -1, 2)
    code = await create(api, "Code", deviceId=site.lock, name="Ana", reservationId=stay)
    before = await on_the_lock(seam)
    await create_agent(api, auto=["unlockDevice"], ask=["createCode", "deleteCode"])
    unlock = call("unlockDevice", deviceId=site.lock)
    proposals = [call("createCode", deviceId=site.lock, name="Bo"), call("deleteCode", codeId=code)]
    relay.lose_reply(UNLOCK)
    session = await run_session(api, model, play(proposals, unlock, unlock))

    statuses = [(each["approvalStatus"], each["executionStatus"]) for each in session["actions"]]
    assert statuses[2:] == [("AUTO_EXECUTED", "UNKNOWN"), ("REFUSED", "NOT_RUN")]
    assert relay.sent.count(UNLOCK) == 1
    previews = [
        (await fetch(api, "action", each["id"], "preview { changes { verb label } }"))["preview"]
        for each in session["actions"][:2]
    ]
    assert [each["changes"] for each in previews] == [
        [{"verb": "create", "label": "Bo"}],
        [{"verb": "delete", "label": "Ana"}],
    ]
    assert await on_the_lock(seam) == before

    # The door did open, and Seam's report of it is still the agent's doing.
    [opened] = await eventually(
        lambda: nodes(api, 'events(filter: {types: ["device.lock_access"]})', "depth")
    )
    assert opened == {"depth": 1}
    [typed] = [each for each in await seam.table("access_codes") if each["code"] == before[0][0]]
    await seam.add_event(
        "lock.unlocked", LOCK, method="keycode", access_code_id=typed["access_code_id"]
    )

    async def the_guest_came():
        return (await events_of(api, "device.lock_access"))[1:]

    [arrival] = await eventually(the_guest_came)
    assert (arrival["method"], arrival["reservationId"]) == ("keycode", stay)
