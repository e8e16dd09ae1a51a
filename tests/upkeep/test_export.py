import json
from collections import defaultdict

from domain.export import export
from nightdesk.scripted import call, play, say
from tests.support.app import ENCRYPTION_KEY
from tests.support.marks import one_database
from tests.support.processes import Install
from tests.support.rentals import book, furnish
from tests.support.scenes import create, create_agent, publish, run_session


async def test_export_gives_one_organizations_history_without_its_secrets(
    app, api, model, database_url, tmp_path
):
    await create_agent(api, auto=["getProperty", "getCode", "save_memory"])
    home = await create(api, "Property", name="Larch", wifiPassword="swordfish")
    secrets = {"doorCode": "4821", "gateCode": 'a"b\\c'}
    await api.mutate("updateProperty", propertyId=home, notes="Say swordfish.", **secrets)
    await create(api, "Memory", scope="PROPERTY", scopeId=home, content="Still swordfish.")
    script = play(
        call("getProperty", propertyId=home),
        call("save_memory", scope="ORGANIZATION", content="Wi-Fi: swordfish"),
        call("save_memory", scope="ORGANIZATION", content="Has Wi-Fi"),
        say("It is swordfish."),
    )
    await run_session(api, model, script, payload={"note": "Grüße\nzwei"})
    told = {"reservationId": await book(api, home, 1, 2), "text": "Type swordfish."}
    await api.mutate("sendGuestMessage", **told)
    await api.mutate("notifyTeam", **told)
    years = list(range(2000, 2020))
    heard = ["swordfish", 4821, secrets["gateCode"], *years]
    noise = {"type": "custom.noise", "propertyId": home, "payload": heard}
    await api.mutate("publishEvents", events=[noise] * 450)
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
    assert "Rival" not in output
    lines = defaultdict(list)
    for line in map(json.loads, output.splitlines()):
        lines[line["record"]].append(line)
    kinds = """event session action guestMessage teamNotice memoryVersion auditEntry dailyUsage
        organization role member agent agentVersion stream property reservation"""
    assert list(lines) == kinds.split()
    assert (len(lines["event"]), len(lines["action"])) == (452, 3)
    event, read = lines["event"][0], lines["action"][0]
    [session], [_, memory] = lines["session"], lines["memoryVersion"]
    said = lines["guestMessage"] + lines["teamNotice"]
    assert [each["text"] for each in said] == ["Type ••••."] * 2
    assert [each["notes"] for each in lines["property"]] == ["Say ••••."]
    assert [each["guestName"] for each in lines["reservation"]] == ["Ana"]
    assert [each["actions"] for each in lines["dailyUsage"]] == [3]
    assert event["payload"] == {"note": "Grüße\nzwei"}
    assert lines["event"][-1]["payload"] == ["••••"] * 3 + years
    assert session["eventIds"] == [event["id"]]
    assert session["turns"][-1]["text"] == "It is ••••."
    assert read["result"]["wifiPassword"] == "••••"
    assert (memory["content"], memory["sessionId"]) == ("Has Wi-Fi", session["id"])


@one_database
async def test_a_propertys_codes_are_masked_in_all_that_is_written_about_it(app, api):
    site = await furnish(api, "Seaview", "4821")
    await api.mutate("deleteDevice", deviceId=site.lock)
    written = {"address": "12 Elm St (box 7391)", "tags": ["box 7391"], "postalCode": "7391"}
    await api.mutate("updateProperty", propertyId=site.home, lockboxCode="7391", **written)
    await api.mutate("updateProperty", propertyId=site.home, name="Seaview 7391")
    await api.mutate("setStayCodes", propertyId=site.home, enabled=True)
    await create(api, "Device", name="Box 7391", type="LOCK", propertyId=site.home)
    await create(api, "Memory", scope="RESERVATION", scopeId=site.stay, content="7391, then 4821")

    lines = {line["record"]: line async for line in export(app.desk, api.actor.organization_id)}
    assert [lines["property"][name] for name in written] == [
        "12 Elm St (box ••••)",
        ["box ••••"],
        "7391",
    ]
    assert lines["auditEntry"]["subjectName"] == "Seaview ••••"
    assert lines["device"]["name"] == "Box ••••"
    assert lines["memoryVersion"]["content"] == "••••, then ••••"
