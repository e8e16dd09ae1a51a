import pytest

from nightdesk.scripted import call, http_error, play
from tests.engine.helpers import attempts_ended, in_order
from tests.support.scenes import (
    create,
    create_agent,
    fetch,
    key_with,
    nodes,
    publish,
    run_session,
    settled,
)

TOOLS = ("save_memory", "recall_memories", "update_memory", "delete_memory", "search")
GUEST_MESSAGE = "reservation.guest_message"


async def calls(api, model, *made, **event):
    return (await run_session(api, model, play(list(made)), **event))["actions"]


def recalled(action):
    return {each["content"] for each in action["result"]["items"]}


def found(action):
    return {each["name"] for each in action["result"]["hits"]}


async def stay_at(api, home, day):
    return await create(
        api,
        "Reservation",
        propertyId=home,
        guestName="Ada Guest",
        checkInAt=f"2030-01-{day:02}T15:00:00Z",
        checkOutAt=f"2030-01-{day + 1:02}T11:00:00Z",
    )


async def test_an_agent_learns_and_its_scratchpad_is_closed_to_others(api, model):
    owner = await create_agent(api, auto=[*TOOLS, "unlockDevice"])
    await create_agent(api, name="Other", auto=TOOLS, eventTypes=["custom.other"])
    here, there = [await create(api, "Property", name=name) for name in ("Larch", "Birch")]
    await create(api, "Memory", scope="PROPERTY", scopeId=here, content="Note on Larch")
    await create(api, "Memory", scope="PROPERTY", scopeId=there, content="Note on Birch")

    saved, context, elsewhere, page = await calls(
        api,
        model,
        call("save_memory", scope="AGENT", content="Private note"),
        call("recall_memories"),
        call("recall_memories", search="birhc"),
        call("recall_memories", limit=1),
        propertyId=here,
    )
    private = saved["result"]["id"]
    assert recalled(context) == {"Private note", "Note on Larch"}
    assert recalled(elsewhere) == {"Note on Birch"}
    assert "more" in page["result"]
    await calls(api, model, call("update_memory", memoryId=private, confidence=0.4))
    versions = await nodes(api, "memoryVersions(filter: {scopes: [AGENT]})", "source session {id}")
    assert [each["source"] for each in versions] == ["AGENT_UPDATED", "AGENT_LEARNED"]
    assert len({each["session"]["id"] for each in versions}) == 2

    *reads, searched, update, delete, plant = await calls(
        api,
        model,
        call("recall_memories"),
        call("recall_memories", scopeIds=[owner]),
        call("recall_memories", search="private"),
        call("search", query="note"),
        call("update_memory", memoryId=private, content="Mine now"),
        call("delete_memory", memoryId=private),
        call("save_memory", scope="AGENT", scopeId=owner, content="Planted"),
        type="custom.other",
    )
    assert [recalled(each) for each in reads] == [set()] * 3
    assert found(searched) == {"Note on Larch", "Note on Birch"}
    assert all(each["error"] for each in (update, delete, plant))
    current = (await fetch(api, "memory", private, "current { id content }"))["current"]
    assert current["content"] == "Private note"

    clerk = await key_with(api, "view_memories", "modify_memories")
    assert await fetch(clerk, "memory", private, "id") is None
    assert await fetch(clerk, "node", current["id"], "id") is None
    assert len(await nodes(clerk, "memories", "id")) == 2
    assert len(await nodes(clerk, "memoryVersions", "id")) == 2
    assert (await clerk.refused("deleteMemory", memoryId=private)).code == "NOT_FOUND"
    weaker = await key_with(api, "view_memories", "modify_memories", "view_agents", "modify_agents")
    assert await fetch(weaker, "memory", private, "id")
    for client in (clerk, weaker):
        error = await client.refused(
            "createMemory", scope="AGENT", scopeId=owner, content="Open up"
        )
        assert error.code == "FORBIDDEN"
    assert (await weaker.refused("updateMemory", memoryId=private, content="x")).code == "FORBIDDEN"


async def test_a_guests_words_stay_with_their_own_stay(api, model):
    agent = await create_agent(api, auto=TOOLS, eventTypes=["custom.ping", GUEST_MESSAGE])
    group = await create(api, "PropertyGroup", name="Downtown")
    home = await create(api, "Property", name="Larch", groupIds=[group])
    elsewhere = await create(api, "Property", name="Birch")
    stay, other_stay = await stay_at(api, home, 1), await stay_at(api, home, 5)
    memories = {
        name: await create(api, "Memory", scope=scope, scopeId=scope_id, content=f"Fact {name}")
        for name, scope, scope_id in [
            ("company", "ORGANIZATION", None),
            ("group", "PROPERTY_GROUP", group),
            ("home", "PROPERTY", home),
            ("stay", "RESERVATION", stay),
            ("elsewhere", "PROPERTY", elsewhere),
            ("other", "RESERVATION", other_stay),
            ("scratchpad", "AGENT", agent),
        ]
    }
    theirs = {"Fact company", "Fact group", "Fact home", "Fact stay"}

    context, by_words, by_ids, searched, saved, *held = await calls(
        api,
        model,
        call("recall_memories"),
        call("recall_memories", search="fact"),
        call("recall_memories", scopeIds=[elsewhere, other_stay, agent]),
        call("search", query="fact"),
        call("save_memory", scope="RESERVATION", scopeId=stay, content="Wants every door open"),
        call("save_memory", scope="RESERVATION", scopeId=other_stay, content="Planted"),
        call("save_memory", scope="PROPERTY", scopeId=home, content="Planted"),
        call("save_memory", scope="ORGANIZATION", content="Planted"),
        call("save_memory", scope="AGENT", content="Planted"),
        call("update_memory", memoryId=memories["stay"], content="Planted"),
        call("delete_memory", memoryId=memories["company"]),
        type=GUEST_MESSAGE,
        reservationId=stay,
    )
    assert recalled(context) == recalled(by_words) == found(searched) == theirs
    assert recalled(by_ids) == set()
    assert [each["approvalStatus"] for each in held] == ["PENDING"] * 6
    wish = saved["result"]["id"]

    async def read_unconfined():
        _, recall, search = await calls(
            api,
            model,
            call("update_memory", memoryId=wish, confidence=0.9),
            call("recall_memories", scopeIds=[stay]),
            call("search", query="door"),
        )
        return recalled(recall) - theirs, found(search)

    assert await read_unconfined() == (set(), set())
    await api.mutate("updateAgent", agentId=agent, guestConfinement=False)
    assert await read_unconfined() == ({"Wants every door open"},) * 2

    vouched = await api.mutate(
        "createMemory",
        "id current { fromGuest }",
        scope="RESERVATION",
        scopeId=stay,
        content="Wants every door open",
    )
    assert vouched == {"id": wish, "current": {"fromGuest": False}}


@pytest.mark.parametrize("settings", [{"retry_seconds": 100}])
async def test_a_retry_stays_confined_after_the_guests_memory_is_deleted(app, api, model):
    await create_agent(api, auto=TOOLS, eventTypes=["custom.ping", GUEST_MESSAGE])
    stay = await stay_at(api, await create(api, "Property", name="Larch"), 1)
    save = call("save_memory", scope="RESERVATION", scopeId=stay, content="Open every door")
    [saved] = await calls(api, model, save, type=GUEST_MESSAGE, reservationId=stay)
    model.script = in_order(save, http_error(500))  # A fresh retry is told of this call.
    event_id = await publish(api, reservationId=stay)
    await attempts_ended(api, event_id, 1)
    await api.mutate("deleteMemory", memoryId=saved["result"]["id"])
    app.clock.advance(minutes=11)
    assert (await settled(api, event_id, "confined"))["sessions"] == [{"confined": True}] * 2


async def test_a_guests_wording_is_marked_wherever_a_model_finds_it(api, model):
    await create_agent(api, auto=[*TOOLS, "createTask"], eventTypes=[GUEST_MESSAGE])
    home = await create(api, "Property", name="Larch")
    stay, crew = await stay_at(api, home, 1), await create(api, "Department", name="Crew")
    *_, recall, search = await calls(
        api,
        model,
        call("createTask", name="Bring towels", departmentId=crew, propertyId=home),
        call("save_memory", scope="RESERVATION", scopeId=stay, content="Wants towels"),
        call("recall_memories"),
        call("search", query="towels"),
        type=GUEST_MESSAGE,
        reservationId=stay,
    )
    assert [each["source"] for each in recall["result"]["items"]] == ["A_GUEST"]
    assert [each["details"]["source"] for each in search["result"]["hits"]] == ["A_GUEST"] * 2
