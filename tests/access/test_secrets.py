"""Plants door codes and Wi-Fi passwords, and searches everywhere that they must not be."""

import asyncio
import json
import logging
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

import msgspec
import pytest
import redis.asyncio

from domain.access.permissions import PERMISSIONS
from domain.db.database import sqlite_path
from domain.export import export
from nightdesk.runtime import open_worker
from nightdesk.scripted import call, play, reply, say
from tests.access.walk import contents
from tests.access.world import populate, replay
from tests.support.mcp_server import TOKEN as MCP_TOKEN
from tests.support.scenes import key_with, nodes, publish, run_session, settled
from tests.support.waiting import eventually

DOOR, WIFI, PIN = "Seaview-door-secret", "Seaview-wifi-secret", "48151623"
CHANGED, PROPOSED, EDITED, REPEATED = "gate-by-a-person", "gate-by-a-model", "92653589", "77wifi77"
SECRETS = (DOOR, WIFI, PIN, CHANGED, PROPOSED, EDITED, REPEATED)
FEED_LINK, HOOK_LINK, SIGNING = "feed-link-token", "hook-link-token", "c2lnbmluZ3Nl" * 3
SECRETS += (FEED_LINK, HOOK_LINK, SIGNING)
HUB_TOKEN, SEAM_KEY, MCP_LINK = "rotated-hub-token", "seam_planted_key", "mcp-link-token"
SECRETS += ("Seaview-token", HUB_TOKEN, SEAM_KEY, MCP_LINK, MCP_TOKEN)
WITHHELD = {"view_codes", "view_properties"}


@pytest.fixture
def settings(request, database_url):
    """On PostgreSQL it is the production shape, with Redis between the API and the worker."""
    redis_url = None if sqlite_path(database_url) else request.getfixturevalue("redis").url
    return {"allowed_addresses": ["127.0.0.1"], "redis_url": redis_url}


def found_in(haystack):
    if not isinstance(haystack, bytes):
        haystack = json.dumps(haystack).encode()
    return [secret for secret in SECRETS if secret.encode() in haystack]


@asynccontextmanager
async def overhearing(url):
    """Collects every command that Redis is sent."""
    heard = []

    async def listen(monitor):
        async for each in monitor.listen():
            heard.append(each["command"])

    async with redis.asyncio.from_url(url) as client, client.monitor() as monitor:
        listener = asyncio.create_task(listen(monitor))
        try:
            yield heard
        finally:
            listener.cancel()
            await asyncio.wait([listener])


async def plant_in_calendars_and_webhooks(api, ids):
    feed, hook = (f"{ids.url}?key={token}" for token in (FEED_LINK, HOOK_LINK))
    await api.mutate("createCalendarFeed", propertyId=ids["Property"], url=feed)
    await api.mutate("createWebhookEndpoint", name="Texts", url=hook, kinds=["guest_message.sent"])
    await api.mutate("createWebhookEndpoint", name="Chat", url=hook, format="SLACK")
    await api.mutate("updateWebhookEndpoint", endpointId=ids["WebhookEndpoint"], url=hook)
    await api.mutate("updateWebhookSource", sourceId=ids["WebhookSource"], secret=SIGNING)
    told = {"reservationId": ids["Reservation"], "text": f"{DOOR}, {WIFI} or {PIN}"}
    await api.mutate("sendGuestMessage", **told)
    await api.mutate("notifyTeam", **told)


async def plant_in_devices_and_mcp(api, ids):
    seam = {"name": "Seam", "provider": "SEAM", "url": ids.url}
    await api.mutate("createDeviceConnector", **seam, secret=SEAM_KEY)
    await api.refused("createDeviceConnector", **seam, secret=HUB_TOKEN)
    await api.mutate("updateDeviceConnector", connectorId=ids["DeviceConnector"], secret=HUB_TOKEN)
    headers = [{"name": "Authorization", "value": f"Bearer {MCP_TOKEN}"}]
    await api.mutate("addMcpServer", name="Shop", url=f"{ids.url}?key={MCP_LINK}", headers=headers)
    await api.mutate("setMcpServerHeaders", serverId=ids["McpServer"], headers=headers)


async def plant(api, model, served, ids):
    home, lock = {"propertyId": ids["Property"]}, {"deviceId": ids["Device"]}
    await api.mutate("updateProperty", **home, gateCode=CHANGED)
    await api.raw(
        "mutation($input: CreatePropertyInput!) { createProperty(input: $input) { wifiPassword } }",
        {"input": {"name": "Annex", "wifiPassword": REPEATED}},
        {"idempotency-key": "annex"},
    )
    await api.refused("updateProperty", **home, doorCode=DOOR, maxGuests=-1)
    asked = ("updateProperty", "createCode")
    modes = [{"name": t.name, "mode": "ASK" if t.name in asked else "AUTO"} for t in served.tools]
    await api.mutate("setToolModes", agentId=ids["Agent"], tools=modes)

    told = f"The door is {DOOR}, the Wi-Fi {WIFI}, the gate {CHANGED} and the PIN {PIN}."
    everywhere = [
        call(tool.name, **tool.arguments(ids, path, told))
        for tool in served.tools
        for path, slot in tool.paths()
        if slot.type == "String" and not slot.options
    ]
    script = play(
        reply(call("getProperty", **home), call("getCode", codeId=ids["AccessCode"])),
        *(reply(*everywhere[first : first + 50]) for first in range(0, len(everywhere), 50)),
        reply(
            say(told),
            call("getProperty", propertyId=DOOR),
            call("getProperty", **{WIFI: 1}),
            call(DOOR),
            call("updateProperty", **home, gateCode=PROPOSED),
            call("createCode", **lock, name="Plumber"),
        ),
        say(f"{told} I proposed {PROPOSED}."),
    )
    session = await run_session(api, model, script)
    assert set(found_in(session)) == {DOOR, WIFI, PIN, CHANGED, PROPOSED}
    approval = {"actionId": session["actions"][-1]["id"], "editedArguments": {"pin": EDITED}}
    approval["reason"] = f"Use {EDITED}, not {PIN}."
    for secret in (PIN, EDITED):
        lesson = approval | {"reason": f"Mind {secret}.", "remember": {"scope": "ORGANIZATION"}}
        refusal = await api.refused("approveAction", **lesson)
        assert (refusal.code, refusal.field) == ("INVALID_INPUT", "reason")
    # A request that fails anyway must not tell whether its reason holds the PIN.
    nowhere = {"scope": "PROPERTY", "scopeId": "prop_000000000000000000000"}
    assert (await api.refused("approveAction", **approval, remember=nowhere)).field == "scopeId"
    await api.mutate("approveAction", **approval)
    await replay(api, ids["Agent"], sessionIds=[session["id"]])

    # The next session is told of these proposals, and repeats all that it is told.
    model.script = lambda request: reply(say(json.dumps(request.body["messages"])))
    await settled(api, await publish(api))


async def all_that_is_shown(reader, served, ids):
    """Yields each field of each record, each query's answer, and each session's messages."""
    for field in served.queries:
        yield await reader.raw(field.document(contents(field.gives)), field.arguments(ids))
        kind = field.gives.name.removesuffix("Connection")
        if kind != field.gives.name:
            # Each field has a list of its own, since a refusal blanks the rows around it.
            lists = (
                f"{each.name}: {field.name} {{ nodes {{ {each.name} {contents(each.gives)} }} }}"
                for each in served.fields(kind)
                if not each.arguments(ids)
            )
            for each in lists:
                yield await reader.raw(f"{{ {each} }}")
    for secret in SECRETS:
        hits = await reader.query(
            "query($q: String!) { search(query: $q) { hits { id } } }", q=secret
        )
        assert hits == {"search": {"hits": []}}
    progress = """subscription($id: ID) { sessionProgress(sessionId: $id) {
        kind text action { arguments result error } session { reasoning } } }"""
    for session in await nodes(reader, "sessions", "id"):
        async with reader.subscribe(progress, id=session["id"]) as stream:
            yield await stream.rest()


def database_files(request, database_url):
    if path := sqlite_path(database_url):
        return list(path.parent.glob(f"{path.name}*"))
    server, name = request.getfixturevalue("postgres"), database_url.rpartition("/")[2]
    server.sql("CHECKPOINT")
    oid = server.sql(f"SELECT oid FROM pg_database WHERE datname = '{name}'").strip()
    folder = Path(server.data_folder)
    return [*(folder / "base" / oid).iterdir(), *(folder / "pg_wal").glob("0*")]


async def test_a_planted_secret_is_found_nowhere(
    request, app, api, model, mock, served, settings, database_url, caplog
):
    for package in ("nightdesk", "schema", "resolvers", "workers", "domain"):
        caplog.set_level(logging.DEBUG, package)
    redis_url = settings.get("redis_url")
    async with (
        overhearing(redis_url) if redis_url else nullcontext([""]) as heard,
        open_worker(app.runtime) if redis_url else nullcontext(),
    ):
        ids = await populate(api, model, mock)
        await plant_in_calendars_and_webhooks(api, ids)
        await plant_in_devices_and_mcp(api, ids)
        await plant(api, model, served, ids)
        await eventually(lambda: heard)
        await eventually(
            lambda: nodes(api, 'webhookDeliveries(filter: {kinds: ["action.decided"]})', "id")
        )
    assert not found_in(heard)

    reader = await key_with(api, *PERMISSIONS - WITHHELD)
    async for answer in all_that_is_shown(reader, served, ids):
        assert not found_in(answer), answer
    async for line in export(app.desk, api.actor.organization_id):
        assert not found_in(msgspec.json.encode(line)), line
    assert not found_in(caplog.text)
    stored = [path.read_bytes() for path in database_files(request, database_url)]
    assert any(b"Seaview-team-notes" in each for each in stored), "The search must be able to find."
    assert not [secret for each in stored for secret in found_in(each)]
