"""The steps of docs/backup.md: copying and restoring each database, and changing the key."""

import asyncio
import stat
from secrets import token_hex

import pytest

from domain import encryption
from domain.errors import Conflict
from domain.rentals.records import Property
from nightdesk.errors import CannotStart
from nightdesk.runtime import open_runtime
from nightdesk.scripted import call, play, reply, say
from tests.access.world import rows_of
from tests.support.app import ENCRYPTION_KEY, running_app, settings_for
from tests.support.marks import one_database
from tests.support.processes import Install
from tests.support.rentals import furnish
from tests.support.scenes import create, create_agent, fetch, publish, run_session

NEW_KEY = "another key for tests, thirty-two characters or more"
BOTH = {"encryption_key": NEW_KEY, "former_encryption_keys": [ENCRYPTION_KEY]}
DOOR = {"doorCode": "Seaview-door-secret"}


async def propose(api, model, rental):
    script = play(reply(call("unlockDevice", deviceId=rental.lock)), say("Done."))
    return (await run_session(api, model, script))["actions"][0]


async def require_whole(api, rental, action):
    """Secrets open, the search index came along, and work goes on where it stood."""
    assert await fetch(api, "property", rental.home, "doorCode") == DOOR
    found = await api.query('{ search(query: "Seaview", kinds: [PROPERTY]) { hits { id } } }')
    assert found["search"]["hits"] == [{"id": rental.home}]
    async with api.subscribe("subscription { pendingActions { kind } }") as inbox:
        await inbox.until("SYNCED")
        approved = await api.mutate("approveAction", "executionStatus", actionId=action["id"])
        assert approved == {"executionStatus": "SUCCEEDED"}
        await inbox.until("EXECUTED")


async def test_a_running_embedded_install_is_copied_restored_and_given_a_new_key(tmp_path, model):
    url, copy = f"sqlite:///{tmp_path / 'nightdesk.db'}", tmp_path / "saved" / "monday.db"
    copy.parent.mkdir()
    install = Install(tmp_path, model_url=model.url, env={"NIGHTDESK_ENCRYPTION_KEY": None})
    async with running_app(url, model.url, encryption_key=None) as app:
        api = await app.new_organization()
        rental = await furnish(api)
        await create_agent(api, ask=["unlockDevice"])
        action = await propose(api, model, rental)
        before = await publish(api, "custom.before")
        backup = asyncio.create_task(install.run("backup", str(copy)))
        while not backup.done():
            await publish(api, "custom.meanwhile")
            await asyncio.wait([backup], timeout=0.01)
        await backup
    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in copy.parent.iterdir()}
    assert modes == {"monday.db": 0o600, "monday.db.key": 0o600}
    again = await install.run("backup", str(copy), check=False)
    assert again.returncode == 1 and "exists already" in again.stderr

    async with running_app(f"sqlite:///{copy}", model.url, encryption_key=None) as app:
        restored = app.anonymous.with_key(api.key)
        assert await fetch(restored, "event", before, "type") == {"type": "custom.before"}
        await require_whole(restored, rental, action)

    wrong = await install.run(
        "serve", "--port", "0", env={"NIGHTDESK_ENCRYPTION_KEY": NEW_KEY}, check=False
    )
    [line] = wrong.stderr.splitlines()
    assert wrong.returncode == 1 and "NIGHTDESK_ENCRYPTION_KEY: is not the key" in line

    old = (
        f"an older key, with commas and spaces in it\n{(tmp_path / 'nightdesk.db.key').read_text()}"
    )
    keys = {"NIGHTDESK_ENCRYPTION_KEY": NEW_KEY, "NIGHTDESK_FORMER_ENCRYPTION_KEYS": old}
    assert "no longer needed" in (await install.run("rotate-key", env=keys)).stdout
    async with running_app(url, model.url, encryption_key=NEW_KEY) as app:
        await require_whole(app.anonymous.with_key(api.key), rental, action)


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_a_postgres_dump_is_restored(app, api, model, postgres, database_url):
    rental = await furnish(api)
    await create_agent(api, ask=["unlockDevice"])
    action = await propose(api, model, rental)
    empty = postgres.create_database()
    await asyncio.to_thread(postgres.copy, database_url, postgres.url(empty))
    async with running_app(postgres.url(empty), model.url) as restored:
        await require_whole(restored.anonymous.with_key(api.key), rental, action)
    postgres.drop_database(empty)


async def test_the_key_is_rotated_while_the_service_runs(database_url, model, monkeypatch):
    monkeypatch.setattr(encryption, "BATCH", 3)

    async def require_no_start(key):
        with pytest.raises(CannotStart, match="is not the key"):
            async with running_app(database_url, model.url, encryption_key=key):
                pass

    async with running_app(database_url, model.url) as app:
        owners = [await app.new_organization() for _ in range(2)]
        rental, _ = [await furnish(each) for each in owners]
        await create_agent(owners[0], ask=["unlockDevice"])
        action = await propose(owners[0], model, rental)
        annex = await create(owners[0], "Property", name="Annex", doorCode="0")
    await require_no_start(NEW_KEY)

    async with running_app(database_url, model.url, **BOTH) as app:
        api = app.anonymous.with_key(owners[0].key)
        await require_no_start(NEW_KEY)
        await require_no_start(ENCRYPTION_KEY)
        assert "already waiting" in (await propose(api, model, rental))["error"]
        rotation, code = asyncio.create_task(encryption.rotate(app.desk)), 0
        while not rotation.done():
            await api.mutate("updateProperty", propertyId=annex, doorCode=str(code := code + 1))
        assert await rotation > 10
        assert await encryption.rotate(app.desk) == 0
    await require_no_start(ENCRYPTION_KEY)

    async with running_app(database_url, model.url, encryption_key=NEW_KEY) as app:
        api = app.anonymous.with_key(owners[0].key)
        for each in owners:
            assert (await rows_of(app, each))["Property"], "Reading a row opens all its secrets."
        assert await fetch(api, "property", annex, "doorCode") == {"doorCode": str(code)}
        assert "already waiting" in (await propose(api, model, rental))["error"]
        await require_whole(api, rental, action)


@one_database
@pytest.mark.parametrize("settings", [{"former_encryption_keys": [NEW_KEY]}])
async def test_a_rotation_does_not_finish_while_a_process_keeps_the_old_key(
    app, api, database_url, model, monkeypatch
):
    home, reseal = await create(api, "Property", name="Annex", doorCode="0"), encryption._reseal

    async def racing(desk, kind):
        if kind is Property:
            await api.mutate("updateProperty", propertyId=home, doorCode=token_hex(4))
        return await reseal(desk, kind)

    monkeypatch.setattr(encryption, "_reseal", racing)
    async with open_runtime(settings_for(database_url, model.url, **BOTH)) as runtime:
        with pytest.raises(Conflict, match="still writes with a former key"):
            await encryption.rotate(runtime.desk)
