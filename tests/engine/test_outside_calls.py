"""A call to another system is sent once at most, whatever the model or the worker does next."""

import pytest

from domain.errors import OutcomeUnknown
from domain.operations.definition import Outside
from nightdesk.scripted import call, http_error
from tests.engine.helpers import in_order, on_one_database
from tests.support.scenes import create, create_agent, nodes, run_session

pytestmark = on_one_database


@pytest.fixture
def sent(monkeypatch):
    """Makes every lock one that takes a command and never confirms it."""
    keys = []

    async def send(idempotency_key):
        keys.append(idempotency_key)
        raise OutcomeUnknown("The lock did not answer.")

    async def unlock(work, device):
        return Outside(send, device)

    monkeypatch.setattr("domain.rentals.commands.unlock", unlock)
    return keys


@pytest.fixture
async def unlock(api, home):
    await create_agent(api, auto=["unlockDevice"])
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home.id)
    return call("unlockDevice", deviceId=lock)


async def test_an_unknown_unlock_is_never_sent_again(api, model, sent, unlock):
    await run_session(api, model, in_order([unlock, unlock], unlock, http_error(500), unlock))
    first, *repeats = reversed(await nodes(api, "actions", "id executionStatus error"))
    assert (first["executionStatus"], sent) == ("UNKNOWN", [first["id"]])
    assert len(repeats) == 3
    assert all("again" in each["error"] for each in repeats)


async def test_a_call_that_waited_too_long_is_not_sent(app, api, model, unlock, monkeypatch):
    async def send(idempotency_key):
        raise AssertionError("The call was sent.")

    async def unlock_and_freeze(work, device):
        app.clock.advance(minutes=10)
        return Outside(send, device)

    monkeypatch.setattr("domain.rentals.commands.unlock", unlock_and_freeze)
    [action] = (await run_session(api, model, in_order(unlock)))["actions"]
    assert (action["executionStatus"], "not sent" in action["error"]) == ("FAILED", True)
