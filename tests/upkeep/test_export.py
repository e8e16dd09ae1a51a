import json

from nightdesk.scripted import call, play, say
from tests.support.app import ENCRYPTION_KEY
from tests.support.processes import Install
from tests.support.scenes import create, create_agent, publish, run_session


async def test_export_gives_one_organizations_history_without_its_secrets(
    app, api, model, database_url, tmp_path
):
    await create_agent(api, auto=["getProperty", "getCode", "save_memory"])
    home = await create(api, "Property", name="Larch", wifiPassword="swordfish")
    script = play(
        call("getProperty", propertyId=home),
        call("save_memory", scope="ORGANIZATION", content="Wi-Fi: swordfish"),
        call("save_memory", scope="ORGANIZATION", content="Has Wi-Fi"),
        say("It is swordfish."),
    )
    await run_session(api, model, script, payload={"note": "Grüße\nzwei"})
    await api.mutate("publishEvents", events=[{"type": "custom.noise"}] * 450)
    await publish(await app.new_organization("Rival", "rival@example.com"))

    env = {"NIGHTDESK_ENCRYPTION_KEY": ENCRYPTION_KEY}
    async with Install(
        tmp_path, model_url=model.url, database_url=database_url, env=env
    ) as install:
        unsure = await install.run("export", check=False)
        output = (await install.run("export", "--organization", "Harbor Stays")).stdout

    assert unsure.returncode == 1
    assert api.actor.organization_id in unsure.stderr
    assert "swordfish" not in output
    lines = [json.loads(line) for line in output.splitlines()]
    kinds = ["event"] * 451 + ["session", *["action"] * 3, "memoryVersion"]
    assert [line["record"] for line in lines] == kinds
    event, *_, session, read, _, _, memory = lines
    assert event["payload"] == {"note": "Grüße\nzwei"}
    assert session["eventIds"] == [event["id"]]
    assert session["turns"][-1]["text"] == "It is ••••."
    assert read["result"]["wifiPassword"] == "••••"
    assert (memory["content"], memory["sessionId"]) == ("Has Wi-Fi", session["id"])
