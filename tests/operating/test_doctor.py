import pytest

from nightdesk.commands import doctor
from nightdesk.errors import CannotStart
from nightdesk.scripted import call, http_error, play, reply, say
from tests.support.marks import one_database
from tests.support.scenes import fetch
from tests.support.servers import free_port
from tests.support.waiting import eventually


@pytest.fixture
def faults(command, capsys):
    async def run(*arguments, **env):
        with pytest.raises(CannotStart, match="to fix"):
            await command(doctor, *arguments, **env)
        lines = capsys.readouterr().out.splitlines()
        return " ".join(" ".join(each.split()) for each in lines if not each.startswith("ok"))

    return run


@pytest.mark.parametrize("settings", [{"allowed_addresses": ["127.0.0.1"]}])
async def test_a_sound_install_passes_and_each_fault_gets_its_fix(api, command, faults, redis):
    report = await command(doctor, NIGHTDESK_REDIS_URL=redis.url)
    subjects = [line.split()[1] for line in report.splitlines()]
    assert {"Settings", "Database", "Migrations", "Redis", "Workers", "Connectors"} <= set(subjects)

    nowhere = f"127.0.0.1:{free_port()}"
    for env, advice in [
        ({"NIGHTDESK_LEASE_SECONDS": "soon"}, "FAIL Settings NIGHTDESK_LEASE_SECONDS: "),
        ({"NIGHTDESK_REDIS_URI": "x"}, "Did you mean NIGHTDESK_REDIS_URL?"),
        ({"ANTHROPIC_API_KEY": ""}, "Fix: Set ANTHROPIC_API_KEY."),
        ({"NIGHTDESK_REDIS_URL": f"redis://:hunter2@{nowhere}"}, "Fix: Start Redis"),
        ({"NIGHTDESK_DATABASE_URL": f"postgresql://u:hunter2@{nowhere}/d"}, "Start the database"),
        ({"NIGHTDESK_ENCRYPTION_KEY": "hunter2" * 5}, "does not open the stored data"),
    ]:
        found = await faults(**env)
        assert advice in found and found.count("FAIL") == 1 and "hunter2" not in found

    hook = await api.mutate(
        "createWebhookEndpoint", "endpoint { id }", name="Chat", url=f"http://{nowhere}/"
    )
    await api.mutate("testWebhookEndpoint", endpointId=hook["endpoint"]["id"])

    async def has_failed():
        return (await fetch(api, "webhookEndpoint", hook["endpoint"]["id"], "lastError"))[
            "lastError"
        ]

    await eventually(has_failed)
    assert "FAIL Connectors Harbor Stays: Chat: " in await faults()


@one_database
async def test_it_sets_nothing_up(faults, tmp_path):
    assert "Start `nightdesk serve`" in await faults()
    file = tmp_path / "other.db"
    assert "Run `nightdesk init`" in await faults(NIGHTDESK_DATABASE_URL=f"sqlite:///{file}")
    assert not file.exists()
    file.touch()
    assert "Run `nightdesk migrate`" in await faults(NIGHTDESK_DATABASE_URL=f"sqlite:///{file}")


@one_database
async def test_a_live_session_reports_its_tool_call_and_the_cache(api, model, command, faults):
    model.script = play(call("listProperties"))
    report = await command(doctor, "--live")
    assert "The model called listProperties." in report
    assert f"Hit: {model.totals.cache_read_input_tokens:,} tokens" in report
    assert (await api.query("{ agents { totalCount } }"))["agents"]["totalCount"] == 0

    model.script = play(reply(say("No."), usage={"input_tokens": 9}))
    found = await faults("--live")
    assert "FAIL Tool call" in found and "FAIL Prompt cache" in found

    model.script = play(http_error(401, "invalid x-api-key"))
    assert "The provider answered 401. invalid x-api-key" in await faults("--live")
