import asyncio

from standardwebhooks import Webhook

from domain import feed
from domain.access.permissions import PERMISSIONS
from domain.clock import Clock
from nightdesk.scripted import call, play
from tests.access.test_standing import colleague
from tests.support.app import running_app
from tests.support.connectors import until
from tests.support.rentals import furnish, rejects
from tests.support.scenes import create_agent, fetch, key_with, nodes, run_session
from tests.support.waiting import eventually
from tests.support.websites import Website


async def subscribe(api, url, **input):
    made = await api.mutate(
        "createWebhookEndpoint", "secret endpoint { id }", name="Hook", url=url, **input
    )
    return made["endpoint"]["id"], made["secret"]


async def notify(api, *texts):
    for text in texts:
        await api.mutate("notifyTeam", text=text)


def texts_of(posts):
    return [post.json["data"]["text"] for post in posts]


async def all_delivered(api):
    return await nodes(api, "webhookDeliveries(filter: {statuses: [PENDING]})", "id") == []


async def test_every_kind_is_signed_and_holds_no_secret(api, model, site):
    rental = await furnish(api)
    _, secret = await subscribe(api, f"{site.url}/all")
    guests, _ = await subscribe(api, f"{site.url}/guests", kinds=["guest_message.sent"])
    await subscribe(api, f"{site.url}/slack", format="SLACK")
    await create_agent(api, auto=["getCode", "sendGuestMessage"], ask=["createTask"])
    place = {"departmentId": rental.department, "propertyId": rental.home}
    script = play(
        call("getCode", codeId=rental.code),
        call("sendGuestMessage", reservationId=rental.stay, text=f"Use {rental.pin}."),
        call("createTask", name="<!channel> <https://x.example|A&B> Seaview-door-secret", **place),
    )
    _, sent, proposed = (await run_session(api, model, script))["actions"]
    assert sent["result"]["deliverable"]
    await api.mutate("approveAction", actionId=proposed["id"])
    await api.mutate(
        "notifyTeam", text=f"Try {rental.pin} {'&' * 999}", propertyId=rental.home, urgent=True
    )

    await notify(api, f"Somewhere, it is {rental.pin}.")

    proposal, notice, placeless = await site.received("/slack", 3)
    assert placeless.json["blocks"][1]["text"]["text"] == "Somewhere, it is ••••."
    title, words = (block["text"] for block in proposal.json["blocks"])
    assert f"<https://desk.example/inbox/{proposed['id']}|Review it>" in title["text"]
    assert words == {
        "type": "plain_text",
        "text": "Night agent · Seaview\nCreate the task "
        "“&lt;!channel&gt; &lt;https://x.example|A&amp;B&gt; ••••” at Seaview",
    }
    assert notice.json["text"] == "*Urgent: a notice for the team*"
    cut = notice.json["blocks"][1]["text"]["text"]
    assert (len(cut) <= 3000, cut[-6:]) == (True, "&amp;…")

    everything = site.posts["/all"]
    await eventually(lambda: everything and everything[-1].json["type"] == "team.notified")
    kinds = set(feed.Kind)
    assert {Webhook(secret).verify(each.body, each.headers)["type"] for each in everything} == kinds
    for post in everything + site.posts["/slack"]:
        assert rental.pin.encode() not in post.body
        assert b"-secret" not in post.body
    [message] = await site.received("/guests", 1)
    assert message.json["data"]["text"] == f"Use {rental.pin}."
    assert message.json["data"]["guestName"] == "Seaview guest"

    views = [f"view_{area}" for area in ("connectors", "reservations", "properties")]
    clerk = await key_with(api, "modify_connectors", *views)
    log = await fetch(clerk, "webhookEndpoint", guests, "deliveries { nodes { id body } }")
    [delivery] = log["deliveries"]["nodes"]
    assert delivery["body"] is None
    here = {"url": f"{site.url}/mine"}
    for mutation, input in [
        ("createWebhookEndpoint", here | {"name": "Mine", "kinds": ["guest_message.sent"]}),
        ("updateWebhookEndpoint", here | {"endpointId": guests}),
        ("redeliverWebhook", {"deliveryId": delivery["id"]}),
    ]:
        assert (await clerk.refused(mutation, **input)).code == "FORBIDDEN"
    for input, field in [({"url": "ftp://x"}, "url"), (here | {"kinds": ["nope"]}, "kinds")]:
        refusal = await rejects(api, "createWebhookEndpoint", name="Bad", **input)
        assert refusal == ("INVALID_INPUT", field)


async def test_an_endpoint_stops_while_its_owner_could_not_add_it(app, api, site):
    rental = await furnish(api)
    ana, her = await colleague(app, api, "ana", PERMISSIONS)
    endpoint, _ = await subscribe(ana, f"{site.url}/ana", kinds=["guest_message.sent"])
    it, member = {"endpointId": endpoint}, {"memberId": her["memberId"]}

    async def is_deliverable(text):
        message = {"reservationId": rental.stay, "text": text}
        return (await api.mutate("sendGuestMessage", "deliverable", **message))["deliverable"]

    await api.mutate(
        "updateRole", roleId=her["roleId"], permissions=[*PERMISSIONS - {"view_tasks"}]
    )
    widened = await rejects(api, "updateWebhookEndpoint", **it, kinds=["team.notified"])
    assert widened == ("CONFLICT", "kinds")

    await api.mutate("suspendMember", **member)
    await is_deliverable("First")
    await until(api, "webhookEndpoint", endpoint, working=False)
    assert not await is_deliverable("Second")
    await api.mutate("testWebhookEndpoint", **it)
    await api.mutate("updateWebhookEndpoint", **it, name="Renamed")

    async def all_wait():
        return await nodes(api, "webhookDeliveries", "attempts") == [{"attempts": 0}] * 3

    await eventually(all_wait)
    [notice] = await nodes(api, "teamNotices", "text urgent")
    assert (notice["urgent"], "ana is suspended" in notice["text"]) == (True, True)
    assert site.requests["/ana"] == 0
    await api.mutate("reinstateMember", **member)
    await site.received("/ana", 3)

    await api.mutate("updateRole", roleId=her["roleId"], permissions=["modify_connectors"])
    await is_deliverable("Third")
    await until(api, "webhookEndpoint", endpoint, stopped=True)
    assert "view_codes" in (await fetch(api, "webhookEndpoint", endpoint, "lastError"))["lastError"]
    owned = await api.mutate("updateWebhookEndpoint", "owner { id }", **it, url=f"{site.url}/mine")
    assert owned == {"owner": {"id": api.actor.member_id}}
    assert texts_of(await site.received("/mine", 1)) == ["Third"]
    assert site.requests["/ana"] == 3


async def test_a_receiver_that_is_down_for_ten_minutes_gets_everything(
    database_url, model, settings
):
    clock, site = Clock(), Website()
    async with running_app(database_url, model.url, clock=clock, **settings) as app:
        api = await app.new_organization()
        async with site.up():
            endpoint, _ = await subscribe(api, site.url, kinds=["team.notified"])

        async def is_backing_off():
            state = await fetch(api, "webhookEndpoint", endpoint, "resumesAt")
            return (state["resumesAt"] or "") > clock.now().isoformat()

        for minute in range(10):
            await notify(api, f"Minute {minute}")
            await eventually(is_backing_off)
            clock.advance(minutes=1)
        await eventually(is_backing_off)

    async with running_app(database_url, model.url, clock=clock, **settings) as app, site.up():
        api = app.anonymous.with_key(api.key)
        clock.advance(minutes=5)
        assert texts_of(await site.received("/", 10)) == [f"Minute {n}" for n in range(10)]
        await eventually(lambda: all_delivered(api))
        attempts = [each["attempts"] for each in await nodes(api, "webhookDeliveries", "attempts")]
        assert attempts[:-1] == [1] * 9
        assert 5 < attempts[-1] < 10
        state = await fetch(api, "webhookEndpoint", endpoint, "lastSuccessAt lastErrorAt lastError")
        assert state["lastSuccessAt"] > state["lastErrorAt"]
        assert "127.0.0.1" in state["lastError"]


async def test_neither_a_slow_receiver_nor_a_rejected_delivery_delays_another(app, api, site):
    release = asyncio.Event()

    async def answer(request):
        if request.path == "/slow":
            await release.wait()
        return 400 if request.path == "/quick" and b"Poison" in await request.read() else 200

    site.answer = answer
    slow, _ = await subscribe(api, f"{site.url}/slow", kinds=["team.notified"])
    await subscribe(api, f"{site.url}/quick", kinds=["team.notified"])
    await notify(api, "Poison")
    await eventually(lambda: site.requests["/slow"])
    await notify(api, "One", "Two")
    assert texts_of(await site.received("/quick", 2)) == ["One", "Two"]
    assert (site.posts["/slow"], site.requests["/slow"]) == ([], 1)
    release.set()
    assert texts_of(await site.received("/slow", 3)) == ["Poison", "One", "Two"]

    changed = await api.mutate(
        "updateWebhookEndpoint", "kinds", endpointId=slow, kinds=["action.proposed"]
    )
    assert changed == {"kinds": ["action.proposed"]}

    app.clock.advance(days=3)
    given_up = "webhookDeliveries(filter: {statuses: [FAILED]})"
    [failed] = await eventually(lambda: nodes(api, given_up, "id responseStatus error"))
    assert (failed["responseStatus"], failed["error"]) == (400, "127.0.0.1 answered 400.")
    site.answer = None
    await api.mutate("redeliverWebhook", deliveryId=failed["id"])
    assert (await site.received("/quick", 3))[-1].headers["webhook-id"] == failed["id"]
    await api.mutate("testWebhookEndpoint", endpointId=slow)
    assert (await site.received("/slow", 4))[-1].json["type"] == "webhook.test"
    await api.mutate("deleteWebhookEndpoint", endpointId=slow)

    async def log_holds(count):
        return len(await nodes(api, "webhookDeliveries", "id")) == count

    assert await log_holds(3)
    app.clock.advance(days=15)
    await eventually(lambda: log_holds(0))
