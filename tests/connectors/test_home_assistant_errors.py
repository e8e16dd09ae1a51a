"""What Home Assistant's refusals, permissions and limits mean for a command or a link."""

from contextlib import aclosing

import pytest

from domain.errors import OutcomeUnknown, OutsideFailure
from tests.connectors.watching import QUICK, next_update, summary
from tests.support.home_assistant import LOCK, HomeAssistant
from workers.connectors.guard import MAX_BYTES
from workers.connectors.home_assistant import HomeAssistantDriver

pytestmark = pytest.mark.xdist_group("home_assistant")


@pytest.fixture
def driver(guard, home):
    return HomeAssistantDriver(guard, home.url, home.token, QUICK)


async def test_a_lock_that_needs_a_code_refuses(driver):
    with pytest.raises(OutsideFailure, match=r"code for lock\.keypad"):
        await driver.unlock("lock.keypad")


async def test_a_validation_error_after_a_door_opened_is_no_refusal(driver, home):
    with pytest.raises(OutcomeUnknown, match=r"code for lock\.keypad"):
        await driver.unlock("lock.both_doors")
    assert (await home.state("lock.openable_lock"))["state"] == "unlocked"


async def test_a_new_battery_level_does_not_make_an_old_jam_new(driver):
    assert (await driver.unlock("lock.stuck")).locked is False


async def test_an_ordinary_user_can_do_it_all_and_a_reader_opens_nothing(guard, home):
    await home.report(LOCK, "locked")
    user, reader = (
        HomeAssistantDriver(guard, home.url, home.token_of(group), QUICK)
        for group in ("users", "read-only")
    )
    assert LOCK in {device.id for device in await user.discover()}
    async with aclosing(user.watch()) as updates:
        await anext(updates)
        # A lock's script can raise the same error halfway through.
        with pytest.raises(OutcomeUnknown, match="Unauthorized"):
            await reader.unlock(LOCK)
        assert (await user.read_state(LOCK)).locked
        assert (await user.unlock(LOCK)).locked is False
        unlocked = (LOCK, "device.lock_access", {"action": "unlocked"})
        assert summary(await next_update(updates)) == [unlocked]


async def test_a_bad_token_is_tried_once_and_a_ban_is_named(guard):
    with HomeAssistant(ban_after=2) as home:
        good, bad, another = (
            HomeAssistantDriver(guard, home.url, token, QUICK)
            for token in (home.token, "revoked", "mistyped")
        )
        async with aclosing(bad.watch()) as updates:
            for _ in range(4):
                assert "did not accept the access token" in (await anext(updates)).problem
        assert (await good.read_state(LOCK)).locked

        with pytest.raises(OutsideFailure, match="did not accept the access token"):
            await another.discover()
        with pytest.raises(OutsideFailure, match=r"ip_bans\.yaml"):
            await good.discover()


async def test_one_unencodable_entity_hides_no_other(driver, home):
    await home.report(LOCK, "locked")
    async with aclosing(driver.watch()) as updates:
        await anext(updates)
        try:
            await home.arrange("write_unencodable_state", entity_id="sensor.faulty")
            assert LOCK in {device.id for device in await driver.discover()}
        finally:
            await home.remove("sensor.faulty")
        await home.report(LOCK, "unlocked")
        update = await anext(updates)
    assert summary(update) == [(LOCK, "device.lock_access", {"action": "unlocked"})]


async def test_states_over_the_size_limit_are_named(driver, home):
    await home.arrange("write_huge_state", entity_id="sensor.huge", size=MAX_BYTES)
    try:
        async with aclosing(driver.watch()) as updates:
            assert "more than 10,000,000 bytes" in (await anext(updates)).problem
    finally:
        await home.remove("sensor.huge")
