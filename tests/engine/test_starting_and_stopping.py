"""Bad settings, two first starts, an impatient stop, and a database that is away."""

import asyncio
import time

import pytest

from domain.sessions.sweeping import waiting_agents
from nightdesk.errors import CannotStart
from nightdesk.providers import open_model
from nightdesk.scripted import call, hang, play
from tests.engine.helpers import Gate, in_order
from tests.support.app import running_app, settings_for
from tests.support.processes import Install
from tests.support.scenes import create, create_agent, fetch, publish, settled
from tests.support.servers import Postgres, free_port
from tests.support.waiting import eventually
from workers.dispatcher import Dispatcher


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("database_url", "mysql://127.0.0.1/nightdesk"),
        ("redis_url", "127.0.0.1"),
        ("redis_url", "redis://127.0.0.1:port"),
        ("encryption_key", "short secret"),
        ("retry_seconds", "-1"),
        ("lease_seconds", "nan"),
        ("log_level", "loud"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(name, value):
    given = {"database_url": "sqlite:///unused.db", name: value}
    with pytest.raises(CannotStart, match=f"^NIGHTDESK_{name.upper()}: ") as raised:
        settings_for(model_url="http://127.0.0.1:1", **given)
    assert value not in str(raised.value)


async def test_the_program_stops_with_one_line_that_names_the_setting(tmp_path, model):
    async with Install(tmp_path, model_url=model.url) as install:
        await install.init()
        nowhere = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/nightdesk"
        settings = {
            "NIGHTDESK_LEASE_SECONDS": "soon",
            "NIGHTDESK_DATABASE_URL": nowhere,
            "NIGHTDESK_ENCRYPTION_KEY": "another key, which is also long enough",
        }
        runs = [
            install.run("serve", "--port", "0", env={name: value}, check=False)
            for name, value in settings.items()
        ]
        for name, done in zip(settings, await asyncio.gather(*runs), strict=True):
            [line] = done.stderr.splitlines()
            assert (done.returncode, name in line, "hunter2" in line) == (1, True, False)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_two_processes_can_migrate_a_new_database_at_once(kind, request, tmp_path, model):
    where = {"env": {"NIGHTDESK_ENCRYPTION_KEY": None}}  # They must agree on a new key, too.
    if kind == "postgres":
        server = request.getfixturevalue("postgres")
        where = {"database_url": server.url(server.create_database())}
    async with Install(tmp_path, model_url=model.url, **where) as install:
        owners = await asyncio.gather(*(install.init(email=f"{n}@example.com") for n in "ab"))
    assert len({each["organizationId"] for each in owners}) == 2


async def test_a_call_that_outlasts_the_stop_is_handed_back_at_no_charge(database_url, model):
    model.script = in_order(hang())
    async with running_app(database_url, model.url) as app:
        api = await app.new_organization()
        await create_agent(api)
        event_id = await publish(api)
        await eventually(lambda: model.requests)
    async with running_app(database_url, model.url) as app:
        event = await settled(app.anonymous.with_key(api.key), event_id)
    assert [each["failure"] for each in event["sessions"]] == ["SHUTDOWN", None]
    assert event["failedAttempts"] == 0


async def test_with_the_database_away_requests_fail_fast_and_then_all_recovers(model):
    inbox_query = "subscription { pendingActions { kind } }"
    with Postgres() as postgres:
        async with running_app(postgres.url(), model.url) as app:
            api = await app.new_organization()
            await create_agent(api, ask=["createTask"])
            task = {
                "propertyId": await create(api, "Property", name="Larch 4B"),
                "departmentId": await create(api, "Department", name="Maintenance"),
            }
            gate = Gate(call("createTask", name="Inspect the heater", **task))
            model.script = play(gate)
            async with api.subscribe(inbox_query) as inbox:
                await inbox.until("SYNCED")
                event_id = await publish(api)
                await gate.reached()
                await asyncio.to_thread(postgres.stop)
                gate.open()

                began = time.monotonic()
                error = await api.refused("publishEvents", events=[{"type": "custom.ping"}])
                assert (error.code, time.monotonic() - began < 5) == ("UNAVAILABLE", True)
                async with api.http.get(f"{app.url}/healthz") as health:
                    assert health.status == 503
                async with api.subscribe(inbox_query) as refused:
                    assert (await refused.rest(), refused.close_code) == ([], 1013)

                await asyncio.to_thread(postgres.start)
                assert (await inbox.next())["kind"] == "PROPOSED"
            [session] = (await settled(api, event_id))["sessions"]
            assert (session["totalTokens"], model.request_count) == (model.totals.total_tokens, 2)


@pytest.mark.parametrize("settings", [{"anthropic_api_key": None}])
async def test_a_batch_claimed_while_stopping_costs_no_model_call(app, api, model, database_url):
    await create_agent(api)
    event_id = await publish(api)
    claude = await open_model(settings_for(database_url, model.url))
    dispatcher = Dispatcher(app.desk, claude, max_sessions=1)

    dispatcher.wake(await waiting_agents(app.desk))
    await asyncio.sleep(0)  # The claim has begun, and has not been answered.
    await dispatcher.stop(grace_seconds=10)
    await claude.close()

    event = await fetch(api, "event", event_id, "status failedAttempts sessions { failure }")
    assert event == {
        "status": "PENDING",
        "failedAttempts": 0,
        "sessions": [{"failure": "SHUTDOWN"}],
    }
    assert model.request_count == 0
