import asyncio
from contextlib import aclosing
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from domain.connectors.driver import DeviceKind, DoorCode, Mode
from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from domain.rentals.keypad import Keypad
from tests.connectors.watching import IMPATIENT, QUICK, next_update, summary
from tests.support.relay import Relay
from tests.support.seam import API_KEY, LOCK, NOISE_SENSOR, OTHER_LOCK, THERMOSTAT
from workers.connectors.guard import AddressRefused, Guard
from workers.connectors.seam import SeamDriver

pytestmark = pytest.mark.xdist_group("seam")

ARRIVAL = datetime(2099, 7, 1, 16, tzinfo=timezone(timedelta(hours=-6)))
STAY = DoorCode("Guest", "481516", ARRIVAL, ARRIVAL + timedelta(days=3))
CLEANER = DoorCode("Cleaner", "2342")
UNLOCK = b"POST /locks/unlock_door"


@pytest.fixture
async def relay(seam):
    async with Relay(seam.port) as relay:
        yield relay


@pytest.fixture
def driver(guard, relay):
    return SeamDriver(guard, relay.url, API_KEY, QUICK)


@pytest.fixture
def impatient(guard, relay):
    return SeamDriver(guard, relay.url, API_KEY, IMPATIENT)


async def test_discovery(driver):
    found = {device.id: device for device in await driver.discover()}
    lock, thermostat, sensor = found[LOCK], found[THERMOSTAT], found[NOISE_SENSOR]
    assert (lock.name, lock.kind, lock.state.keypad) == ("Front Door", DeviceKind.LOCK, Keypad())
    assert (lock.state.online, lock.state.locked, lock.state.battery_percent) == (True, True, 100)
    assert (thermostat.kind, thermostat.state.keypad) == (DeviceKind.THERMOSTAT, None)
    assert (thermostat.state.mode, thermostat.state.target_temperature) == (Mode.COOL, 24)
    assert (sensor.kind, sensor.state.online) == (DeviceKind.SENSOR, True)


async def test_setup_mistakes_are_named(guard, seam, monkeypatch):
    monkeypatch.setenv("SEAM_API_KEY", API_KEY)
    for key in ("", "token", "seam_pk_1"):
        with pytest.raises(InvalidInput, match="Seam API key"):
            SeamDriver(guard, seam.url, key)
    with pytest.raises(OutsideFailure, match="did not accept the API key"):
        await SeamDriver(guard, seam.url, "seam_wrong").discover()
    with pytest.raises(OutsideFailure, match="status 404"):
        await SeamDriver(guard, f"{seam.url}/elsewhere", API_KEY).discover()
    with pytest.raises(AddressRefused):
        await SeamDriver(Guard(), seam.url, API_KEY).unlock(LOCK)


async def test_unlock_and_lock(driver):
    assert (await driver.unlock(LOCK)).locked is False
    assert (await driver.read_state(OTHER_LOCK)).locked is True
    assert (await driver.lock(LOCK)).locked is True


async def test_nothing_is_sent_to_a_device_that_cannot_obey(driver, seam, relay):
    await seam.update_device(LOCK, online=False)
    await seam.update_device(OTHER_LOCK, {"can_remotely_unlock": False})
    for device_id, why in [
        (LOCK, "offline"),
        (OTHER_LOCK, "cannot be unlocked remotely"),
        (THERMOSTAT, "not a lock"),
        ("none", "not found"),
    ]:
        with pytest.raises(OutsideFailure, match=why):
            await driver.unlock(device_id)
    assert UNLOCK not in relay.sent


@pytest.mark.parametrize(
    ("cause", "kind"),
    [
        ("lock_jammed", OutsideFailure),
        ("action_attempt_expired", OutcomeUnknown),
        ("uncategorized_error", OutcomeUnknown),
    ],
)
async def test_a_failed_attempt(driver, seam, cause, kind):
    await seam.hold(attempts={"status": "error", "error": {"type": cause, "message": "It stuck."}})
    with pytest.raises(kind, match="It stuck"):
        await driver.lock(LOCK)


async def test_a_lock_that_cannot_confirm_must_be_seen_to_move(driver, seam):
    await seam.hold(attempts={"result": {"was_confirmed_by_device": False}})
    with pytest.raises(OutcomeUnknown, match="cannot confirm"):
        await driver.lock(LOCK)
    assert (await driver.unlock(LOCK)).locked is False


async def test_an_opener_with_no_bolt_is_taken_at_its_word(driver, seam):
    opener = {"device_id": LOCK, "properties": {"locked": None}}
    await seam.hold(device=opener, attempts={"result": {"was_confirmed_by_device": True}})
    assert (await driver.unlock(LOCK)).locked is None


@pytest.mark.parametrize(
    "fault",
    [
        lambda seam: seam.hold(device={"device_id": LOCK, "properties": {"locked": True}}),
        lambda seam: seam.hold(attempts={"status": "pending"}),
        lambda seam: seam.outage("/locks/unlock_door"),
        lambda seam: seam.outage("/action_attempts/get"),
    ],
    ids=["bolt stays", "attempt pending", "503 to the command", "503 afterwards"],
)
async def test_an_unconfirmed_unlock_is_unknown_and_sent_once(impatient, seam, relay, fault):
    await fault(seam)
    with pytest.raises(OutcomeUnknown):
        await impatient.unlock(LOCK)
    assert relay.sent.count(UNLOCK) == 1


@pytest.mark.parametrize("hang", [False, True])
async def test_an_unlock_whose_reply_is_lost_is_unknown_and_sent_once(impatient, relay, hang):
    relay.lose_reply(UNLOCK, hang=hang)
    with pytest.raises(OutcomeUnknown):
        await impatient.unlock(LOCK)
    assert relay.sent.count(UNLOCK) == 1


async def test_a_target_follows_the_mode_and_never_changes_it(driver):
    cooling = await driver.set_temperature(THERMOSTAT, 25.5)
    assert (cooling.mode, cooling.target_temperature) == (Mode.COOL, 25.5)
    assert (await driver.set_mode(THERMOSTAT, Mode.HEAT)).target_temperature == 18
    assert (await driver.set_temperature(THERMOSTAT, 20)).target_temperature == 20
    with pytest.raises(OutsideFailure, match="takes targets from"):
        await driver.set_temperature(THERMOSTAT, 68)
    assert (await driver.set_mode(THERMOSTAT, Mode.HEAT_COOL)).target_range == (20, 25.5)
    assert (await driver.set_mode(THERMOSTAT, Mode.OFF)).mode == Mode.OFF
    with pytest.raises(OutsideFailure, match="Set its mode to heat or cool first"):
        await driver.set_temperature(THERMOSTAT, 20)


@pytest.mark.parametrize(("warmest", "targets"), [(33, (24, 27)), (25, (22, 25))])
async def test_heating_and_cooling_are_kept_far_enough_apart(driver, seam, warmest, targets):
    await driver.set_mode(THERMOSTAT, Mode.HEAT)
    await driver.set_temperature(THERMOSTAT, 24)
    await seam.update_device(THERMOSTAT, max_cooling_set_point_celsius=warmest)
    assert (await driver.set_mode(THERMOSTAT, Mode.HEAT_COOL)).target_range == targets


@pytest.mark.parametrize(
    ("rules", "lengths", "keypad"),
    [
        (["no_zeros", "name_length"], [6], Keypad("123456789", 6)),
        (["cannot_contain_089"], [4, 5], Keypad("1234567", 5)),
        ([], [7, 8], Keypad(pin_length=7)),
        (["cannot_specify_pin_code"], [6], None),
    ],
)
async def test_a_keypad_is_read_from_the_constraints(driver, seam, rules, lengths, keypad):
    await seam.constrain_codes(*rules, lengths=lengths)
    assert (await driver.read_state(LOCK)).keypad == keypad


async def test_a_lock_that_takes_no_past_start_is_given_one_just_ahead_once(guard, seam, relay):
    await seam.constrain_codes("start_date_in_future")
    now = datetime.now(UTC)
    slot = SeamDriver(guard, relay.url, API_KEY, replace(QUICK, patience=4.5)).slot(LOCK, "stay-1")
    under_way = replace(STAY, starts_at=now - timedelta(days=1))
    await slot.create(under_way)
    [code] = await seam.table("access_codes")
    assert now < datetime.fromisoformat(code["starts_at"]) <= datetime.now(UTC)
    await slot.update(under_way)
    assert b"POST /access_codes/update" not in relay.sent


async def test_a_code_without_a_status_is_judged_by_its_pending_mutations(driver, seam):
    slot, now = driver.slot(LOCK, "cleaner"), datetime.now(UTC)
    await seam.hold(codes={"status": None})
    await slot.create(CLEANER)
    for step in ("creating", "deferring_creation"):
        await seam.hold(codes={"status": None, "pending_mutations": [{"mutation_code": step}]})
        with pytest.raises(OutsideFailure, match="not put this code on the lock"):
            await slot.check(CLEANER, now)


async def test_a_code_is_made_moved_and_removed(driver, seam):
    code_id = await driver.slot(LOCK, "stay-1").create(STAY)
    [made] = await seam.table("access_codes")
    assert (made["access_code_id"], made["code"]) == (code_id, "481516")
    assert made["starts_at"] == "2099-07-01T22:00:00.000Z"

    await driver.slot(LOCK, "stay-1").update(replace(STAY, ends_at=ARRIVAL + timedelta(days=5)))
    [moved] = await seam.table("access_codes")
    assert moved["ends_at"] == "2099-07-06T22:00:00.000Z"
    await driver.slot(LOCK, "stay-1").update(CLEANER)
    [changed] = await seam.table("access_codes")
    assert (changed["type"], changed["code"]) == ("ongoing", "2342")

    for _ in range(2):
        await driver.slot(LOCK, "stay-1").delete()
        assert await seam.table("access_codes") == []
    with pytest.raises(OutsideFailure, match="no longer has"):
        await driver.slot(LOCK, "stay-1").update(STAY)


async def test_a_retry_after_a_crash_finds_the_first_code(driver, seam, relay):
    relay.lose_reply(b"POST /access_codes/create", hang=True)
    crashed = asyncio.create_task(driver.slot(LOCK, "stay-1").create(STAY))
    await relay.reply_lost.wait()
    crashed.cancel()

    code_id = await driver.slot(LOCK, "stay-1").create(replace(STAY, pin="999111"))
    [code] = await seam.table("access_codes")
    assert (code["access_code_id"], code["code"]) == (code_id, "999111")


async def test_overlapping_attempts_make_one_code(driver, seam):
    ids = await asyncio.gather(*(driver.slot(LOCK, "stay-1").create(STAY) for _ in range(4)))
    [code] = await seam.table("access_codes")
    assert set(ids) == {code["access_code_id"]}


async def test_one_key_on_two_locks_is_two_codes(driver, seam):
    for lock in (LOCK, OTHER_LOCK):
        await driver.slot(lock, "stay-1").create(STAY)
    await driver.slot(OTHER_LOCK, "stay-1").delete()
    assert [code["device_id"] for code in await seam.table("access_codes")] == [LOCK]


async def test_a_renamed_code_is_found_by_its_id(driver, seam):
    code_id = await driver.slot(LOCK, "stay-1").create(STAY)
    await seam.update_code(code_id, name="Renamed by hand")
    await driver.slot(LOCK, "stay-1", code_id).delete()
    assert await seam.table("access_codes") == []


async def test_a_check_finds_a_code_that_was_changed_or_deleted_in_seam(driver, seam):
    slot, now = driver.slot(LOCK, "stay-1"), datetime.now(UTC)
    await seam.update_code(await slot.create(STAY), code="999111")
    with pytest.raises(OutsideFailure, match="changed in Seam"):
        await slot.check(STAY, now)
    await slot.delete()
    with pytest.raises(OutsideFailure, match="no longer has"):
        await slot.check(STAY, now)


async def test_a_taken_pin_is_refused_without_being_repeated(driver):
    await driver.slot(LOCK, "stay-1").create(STAY)
    with pytest.raises(OutsideFailure, match="duplicate") as failure:
        await driver.slot(LOCK, "stay-2").create(STAY)
    assert STAY.pin not in failure.value.message


async def test_a_code_counts_only_once_it_is_on_the_lock(impatient, driver, seam):
    await seam.hold(codes={"status": "setting"})
    with pytest.raises(OutcomeUnknown):
        await impatient.slot(LOCK, "cleaner").create(CLEANER)
    await seam.hold()
    await driver.slot(LOCK, "cleaner").create(CLEANER)
    assert [code["status"] for code in await seam.table("access_codes")] == ["set"]


async def test_a_code_that_the_lock_rejects_is_withdrawn(driver, seam):
    error = {"error_code": "no_space_for_access_code_on_device", "message": "The lock is full."}
    await seam.hold(codes={"errors": [error | {"is_access_code_error": True}]})
    with pytest.raises(OutsideFailure, match="The lock is full"):
        await driver.slot(LOCK, "cleaner").create(CLEANER)
    assert await seam.table("access_codes") == []


async def test_an_old_rejection_does_not_fail_a_new_pin(impatient, seam):
    code_id = await impatient.slot(LOCK, "cleaner").create(CLEANER)
    error = {"error_code": "duplicate_code_on_device", "message": "Taken."}
    await seam.update_code(code_id, errors=[error | {"is_access_code_error": True}])
    with pytest.raises(OutcomeUnknown):
        await impatient.slot(LOCK, "cleaner").update(replace(CLEANER, pin="8642"))


async def test_lists_are_read_to_their_last_page(guard, seam):
    """The fake has no pages, so a server of this test's own deals out its devices."""
    devices = await seam.table("devices")

    async def one_device(request):
        at = int(request.query.get("page_cursor", 0))
        paging = {"has_next_page": at + 1 < len(devices), "next_page_cursor": str(at + 1)}
        return web.json_response({"devices": [devices[at]], "pagination": paging})

    async with RawTestServer(one_device, host="127.0.0.1") as server:
        found = await SeamDriver(guard, str(server.make_url("")), API_KEY).discover()
    assert [device.id for device in found] == [device["device_id"] for device in devices]


@pytest.mark.parametrize(
    "change",
    [
        {"pin": "x"},
        {"pin": "123"},
        {"ends_at": None},
        {"ends_at": ARRIVAL},
        {"starts_at": ARRIVAL.replace(tzinfo=None)},
    ],
)
def test_a_code_that_no_lock_could_take_is_invalid(change):
    with pytest.raises(InvalidInput, match="door code"):
        replace(STAY, **change)


async def test_events_resume_from_the_cursor_once_each(driver, seam):
    earlier = (datetime.now(UTC) - timedelta(seconds=5)).isoformat()
    await seam.add_event("lock.locked", LOCK, created_at=earlier)
    async with aclosing(driver.watch()) as updates:
        first = await anext(updates)
        assert (first.events, first.states[LOCK].locked) == ([], True)
        await driver.unlock(LOCK)
        unlocked = await next_update(updates)
    assert summary(unlocked) == [(LOCK, "device.lock_access", {"action": "unlocked"})]
    assert unlocked.states[LOCK].locked is False

    await seam.add_event("lock.unlocked", LOCK, method="keycode", code="481516")
    await seam.add_event("access_code.created", LOCK)
    await seam.add_event("thermostat.temperature_changed", THERMOSTAT, temperature_celsius=31)
    noise = "noise_sensor.noise_threshold_triggered"
    await seam.add_event(noise, NOISE_SENSOR, noise_level_decibels=88)
    await seam.add_event("access_code.failed_to_remove_from_device", LOCK)
    await seam.add_event("device.disconnected", LOCK)
    async with aclosing(driver.watch(unlocked.cursor)) as updates:
        assert summary(await anext(updates)) == [
            (LOCK, "device.lock_access", {"action": "unlocked", "method": "keycode"}),
            (THERMOSTAT, "device.temperature_change", {"celsius": 31}),
            (NOISE_SENSOR, "device.sensor_alert", {"alert": "noise", "decibels": 88}),
            (LOCK, "device.sensor_alert", {"alert": "code_not_removed"}),
            (LOCK, "device.offline", {}),
        ]


async def test_a_lock_that_is_cut_off_or_gone_is_reported_offline(driver, seam):
    flags = dict.fromkeys(["can_remotely_unlock", "can_program_online_access_codes"], False)
    async with aclosing(driver.watch()) as updates:
        await anext(updates)
        await seam.update_device(LOCK, flags, online=False, locked=None)
        await seam.update_device(OTHER_LOCK, {"workspace_id": "elsewhere"})
        await seam.add_event("device.deleted", OTHER_LOCK)
        update = await next_update(updates)
    assert summary(update) == [(OTHER_LOCK, "device.offline", {})]
    assert [update.states[each].online for each in (LOCK, OTHER_LOCK)] == [False, False]


async def test_an_event_that_appears_after_a_younger_one_is_not_missed(driver, seam):
    now = datetime.now(UTC)
    async with aclosing(driver.watch()) as updates:
        await anext(updates)
        for event_type, seconds in [("lock.locked", 30), ("lock.unlocked", 20)]:
            created_at = (now + timedelta(seconds=seconds)).isoformat()
            await seam.add_event(event_type, LOCK, created_at=created_at)
            [event] = (await next_update(updates)).events
            assert f"lock.{event.details['action']}" == event_type


async def test_an_outage_is_reported_and_its_backlog_follows(driver, seam):
    async with aclosing(driver.watch()) as updates:
        await anext(updates)
        await seam.outage("/events/list")
        await seam.add_event("lock.unlocked", LOCK, times=501)
        assert "Seam answered" in (await anext(updates)).problem
        await seam.outage()
        backlog = await next_update(updates)
    assert (len(backlog.events), backlog.problem) == (501, None)
