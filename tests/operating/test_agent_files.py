import tomllib

import pytest

from domain.errors import DomainError
from nightdesk.commands import agents
from nightdesk.errors import CannotStart
from tests.support.marks import one_database
from tests.support.pages import samples
from tests.support.scenes import create_agent, key_with, nodes

[(_, SAMPLE)] = samples("agents-as-files.md", "toml")


@pytest.fixture
def apply(command, tmp_path):
    async def run(api, text, *options):
        file = tmp_path / "agents.toml"
        file.write_bytes(text.encode())
        return await command(agents, "apply", file, *options, NIGHTDESK_API_KEY=api.key)

    return run


async def audit_of(api):
    return [each["change"] for each in await nodes(api, "auditEntries", "change")]


async def test_agents_go_to_files_and_back(app, api, command, apply):
    preview = await apply(api, SAMPLE, "--preview")
    assert '+createTask = "AUTO"' in preview
    with pytest.raises(CannotStart, match="--yes"):
        await apply(api, SAMPLE)
    assert await nodes(api, "agents", "id") == await audit_of(api) == []

    assert await apply(api, SAMPLE, "--yes") == f"{preview}Applied.\n"
    assert {"agent.created", "skill.created", "agent.rule_added"} <= set(await audit_of(api))
    [agent] = await nodes(api, "agents", "id")
    await api.mutate("updateAgent", agentId=agent["id"], status="PAUSED")
    await create_agent(
        api, name="Früh", instructions='One\r\n"""two"""\\', model="claude-haiku-5-5"
    )
    exported = await command(agents, "export", NIGHTDESK_API_KEY=api.key)
    written = tomllib.loads(SAMPLE)["agents"]["Night desk"]
    found = tomllib.loads(exported)["agents"]["Night desk"]
    assert all(found[name] == written[name] for name in ("tools", "rules", "skills", "eventTypes"))
    entries = await audit_of(api)
    for text in (exported, SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")):
        assert await apply(api, text, "--yes") == "No changes.\n"
    assert await audit_of(api) == entries

    other = await app.new_organization("Other", "other@example.com")
    await apply(other, exported, "--yes")
    assert await command(agents, "export", NIGHTDESK_API_KEY=other.key) == exported

    changed = (
        SAMPLE.replace('createTask = "AUTO"\n', "")
        .replace("device.offline", "custom.ping")
        .replace("hour >= 9", "hour >= 10")
        .replace("2_000_000", "3_000_000")
        .replace("short", "brief")
    )
    with pytest.raises(DomainError, match=r"agents.Night desk: custom.ping goes to Früh"):
        await apply(api, changed, "--yes")
    assert await audit_of(api) == entries
    difference = await apply(api, changed, "--yes", "--prune")
    for line in ('-createTask = "AUTO"', "+dailyTokenLimit = 3000000", '-[agents."Früh"]', "brief"):
        assert line in difference
    assert await apply(api, changed, "--preview", "--prune") == "No changes.\n"
    assert await nodes(api, "agents", "id status") == [{"id": agent["id"], "status": "PAUSED"}]


@one_database
async def test_a_bad_file_or_a_weak_key_changes_nothing(api, command, apply):
    narrow = await key_with(api, "modify_agents", "view_agents")
    for client, text, cause in [
        (narrow, SAMPLE, "permissions that you lack"),
        (await key_with(api, "view_agents"), SAMPLE, "modify_agents"),
        (api.with_key("nd_wrong"), SAMPLE, "NIGHTDESK_API_KEY: The key is unknown"),
        (api, SAMPLE.replace("createTask", "makeTask"), "'makeTask' is not a tool"),
        (api, SAMPLE.replace("dailyToken", "weeklyToken"), "Night desk.weeklyTokenLimit"),
        (api, SAMPLE.replace('["House style"]', '["Tone"]'), "no skill called Tone"),
        (api, SAMPLE.replace("hour >= 9", "hour >="), "agents.Night desk: condition"),
        (api, SAMPLE.replace("createTask", "listDevices"), r"agents.toml: .*\(at line"),
        (api, "", "no agent and no skill"),
    ]:
        with pytest.raises((CannotStart, DomainError), match=cause):
            await apply(client, text, "--yes", "--prune")
    assert await nodes(api, "agents", "id") == await nodes(api, "skills", "id") == []

    await create_agent(api)
    await create_agent(api, eventTypes=[])
    with pytest.raises(DomainError, match="Two agents are called Night agent"):
        await command(agents, "export", NIGHTDESK_API_KEY=api.key)
