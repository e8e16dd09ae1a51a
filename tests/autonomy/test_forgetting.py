"""After an erasure, the decrypted database holds nothing of the guest."""

import asyncio

import pytest

from nightdesk.scripted import call, play, say
from tests.autonomy.support import actions_of, decrypted, guest_message, search_index
from tests.support.marks import one_database
from tests.support.rentals import book, days
from tests.support.scenes import create, create_agent, fetch, key_with, nodes, publish, run_session
from tests.support.waiting import eventually
from tests.support.websites import ALLOWING_LOOPBACK, Website

WORDS = 'My "insulin" is in the fridge,\nso do not unplug it'
TRACES = [
    "zsófia",
    "zsofia",
    "quillfeather",
    "zq@example",
    "555 0142",
    "5550142",
    "insulin",
    "diabet",
]
TOOLS = """getReservation listReservations listTasks createTask save_memory sendGuestMessage
    schedule_follow_up notifyTeam createCode"""


@pytest.fixture
def settings():
    return ALLOWING_LOOPBACK


@pytest.fixture
async def website(api):
    async with Website().up() as running:
        kinds = ["guest_message.sent", "action.proposed"]
        await api.mutate("createWebhookEndpoint", name="Hook", url=running.url, kinds=kinds)
        yield running


@pytest.fixture
async def stay(api, rental):
    await create_agent(
        api,
        auto=TOOLS.split(),
        ask=["updateReservation", "setDeviceTemperature"],
        eventTypes=["custom.ping", "reservation.guest_message"],
    )
    home = await create(api, "Property", name="Hillside")
    guest = {"guestEmail": "zq@example.com", "guestPhone": "+1 970 555 0142", "notes": "Diabetic."}
    return await book(api, home, -1, 2, guestName="Zsófia Quillfeather", **guest), home


async def leaks(app, api):
    tables = await decrypted(app, api) | {"search index": search_index(app)}
    return {
        (table, each) for table in tables for each in TRACES if each in str(tables[table]).lower()
    }


async def test_a_forgotten_guest_leaves_no_trace_and_others_keep_theirs(
    app, api, model, rental, stay, website
):
    stay, home = stay
    thermostat = await create(api, "Device", name="Hall", type="THERMOSTAT", propertyId=home)
    task = {"departmentId": rental.department, "propertyId": home}
    *_, change, heat = await actions_of(
        api,
        model,
        say("Zsófia keeps insulin there."),
        call("getReservation", reservationId=stay),
        call("createTask", name="Mind the insulin", description="For diabetes", **task),
        call("save_memory", scope="RESERVATION", scopeId=stay, content="She has diabetes."),
        call("sendGuestMessage", reservationId=stay, text="Your insulin is safe, Zsófia."),
        call("schedule_follow_up", delayMinutes=60, note="Check the insulin"),
        call("notifyTeam", text="Insulin in the fridge"),
        call("updateReservation", reservationId=stay, notes="Needs insulin"),
        call("setDeviceTemperature", deviceId=thermostat, temperature=68),
        **guest_message(stay, WORDS),
    )
    await api.mutate("rejectAction", actionId=change["id"], reason="Insulin is no note.")
    reads = [call("listReservations"), call("listTasks")]
    basket = call("createTask", name="Basket for Zsófia Quillfeather", **task)
    await run_session(api, model, play(reads, [say("Zsófia is in."), basket]))
    note = "Ring ZSÓFIA QUILLFEATHER on (970) 555-0142 about the gate."
    shared = await create(api, "Memory", scope="ORGANIZATION", content=note)
    await actions_of(
        api, model, say("Hello."), **guest_message(rental.stay, "Is there a hair dryer?")
    )
    await website.received("/", 4)
    assert {"briefings", "turns", "tasks", "events", "webhook_deliveries"} <= {
        table for table, _ in await leaks(app, api)
    }
    log = await nodes(api, "actions", "id toolName decidedAt")

    clerk = await key_with(api, "modify_reservations", "view_reservations")
    assert (await clerk.refused("forgetGuest", reservationId=stay)).code == "FORBIDDEN"
    shown = "guestName guestPhone status erasureCompletedAt"
    forgotten = await api.mutate("forgetGuest", shown, reservationId=stay)

    assert forgotten.pop("erasureCompletedAt")
    assert forgotten == {"guestName": None, "guestPhone": None, "status": "CONFIRMED"}
    assert await leaks(app, api) == set()
    after = await nodes(api, "actions", "id toolName approvalStatus")
    assert [each["id"] for each in after] == [each["id"] for each in log]
    waiting = {each["toolName"]: each["approvalStatus"] for each in after}
    assert (waiting["notifyTeam"], waiting["setDeviceTemperature"]) == ("EXPIRED", "PENDING")
    done = await api.mutate("approveAction", "executionStatus", actionId=heat["id"])
    assert done == {"executionStatus": "SUCCEEDED"}
    assert await nodes(api, "memories", "id current { content }") == [
        {"id": shared, "current": {"content": "Ring [erased] on [erased] about the gate."}}
    ]
    [entry] = await nodes(api, "auditEntries(first: 1)", "change subjectId")
    assert entry == {"change": "reservation.guest_forgotten", "subjectId": stay}
    kept = await decrypted(app, api)
    for table in ("events", "guest_messages", "briefings"):
        assert "hair dryer" in str(kept[table])
    assert "Seaview guest" in str(kept["turns"])


async def test_an_erasure_outlasts_a_session_that_is_running(app, api, model, rental, stay):
    stay, home = stay
    released = asyncio.Event()

    async def slow(request):
        await released.wait()
        task = {"departmentId": rental.department, "propertyId": home}
        return [say("Zsófia has diabetes."), call("createTask", name="Mind the insulin", **task)]

    model.script = play(slow)
    event = await publish(api, **guest_message(stay, WORDS))
    await eventually(lambda: model.requests)
    unfinished = await api.mutate("forgetGuest", "erasureCompletedAt", reservationId=stay)
    assert unfinished == {"erasureCompletedAt": None}
    released.set()

    async def is_so(kind, record_id, field, wanted=bool):
        return wanted((await fetch(api, kind, record_id, field))[field])

    await eventually(lambda: is_so("event", event, "status", "PROCESSED".__eq__))
    app.clock.advance(minutes=2)
    await eventually(lambda: is_so("reservation", stay, "erasureCompletedAt"))
    assert await leaks(app, api) == set()


@one_database
async def test_an_import_does_not_bring_the_name_back(api):
    await create(api, "Property", name="Hillside")
    content = "Code,Guest,Listing,Arrival,Nights\nC1,Zsófia Quillfeather,Hillside,2031-03-25,{}"
    await api.mutate("importReservations", content=content.format(2))
    [stay] = await nodes(api, "reservations", "id checkOutAt")
    await api.mutate("forgetGuest", reservationId=stay["id"])
    await api.mutate("importReservations", content=content.format(3))
    [again] = await nodes(api, "reservations", "guestName checkOutAt")
    assert (again["guestName"], again["checkOutAt"] > stay["checkOutAt"]) == (None, True)


async def test_neither_a_kept_answer_nor_a_sync_brings_a_guest_back(app, api):
    home = await create(api, "Property", name="Hillside")
    dates = {"checkInAt": days(1), "checkOutAt": days(2)}
    booking = {"propertyId": home, "externalId": "pms-1", "guestName": "Zsófia", **dates}
    stay = (await api.mutate("upsertReservation", "id", **booking))["id"]
    guests = "reservations { nodes { guestName } }"
    mutations = [
        f'sendGuestMessage(input: {{reservationId: "{stay}", text: "Insulin"}}) {{ text }}',
        f'updateReservation(input: {{reservationId: "{stay}", guestCount: 2}}) {{ guestName }}',
        f'updateProperty(input: {{propertyId: "{home}"}}) {{ {guests} }}',
        f'forgetGuest(input: {{reservationId: "{stay}"}}) {{ id }}',
    ]

    async def send_all():
        return [
            await api.raw(f"mutation {{ it: {each} }}", headers={"Idempotency-Key": str(key)})
            for key, each in enumerate(mutations)
        ]

    first = await send_all()
    assert first[1] == {"data": {"it": {"guestName": "Zsófia"}}}
    await api.mutate("upsertReservation", **booking)
    assert await leaks(app, api) == set()

    *erased, listed, forgotten = await send_all()
    assert [each["errors"][0]["extensions"]["code"] for each in erased] == ["NOT_FOUND"] * 2
    assert listed == {"data": {"it": {"reservations": {"nodes": [{"guestName": None}]}}}}
    assert forgotten == first[-1]
    assert len(await nodes(api, "guestMessages", "id")) == 1
