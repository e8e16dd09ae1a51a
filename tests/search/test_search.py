from domain.db import sqlite
from domain.operations.listing import Window
from domain.rentals.departments import departments
from domain.rentals.records import Department
from domain.search import matching
from nightdesk.scripted import call, play
from tests.support.scenes import create, create_agent, key_with, nodes, run_session

SEARCH = """query($query: String!, $limit: Int, $kinds: [SearchKind!]) {
    search(query: $query, limit: $limit, kinds: $kinds) { hasMore hits { kind id name } }
}"""


async def search(api, query, **options):
    return (await api.query(SEARCH, query=query, **options))["search"]


async def ids(api, query, **options):
    return [hit["id"] for hit in (await search(api, query, **options))["hits"]]


async def stay_of(api, guest, home, day=1):
    return await create(
        api,
        "Reservation",
        propertyId=home,
        guestName=guest,
        checkInAt=f"2030-01-{day:02}T15:00:00Z",
        checkOutAt=f"2030-01-{day + 1:02}T11:00:00Z",
    )


async def test_search_forgives_slips_follows_changes_and_keeps_to_what_one_may_view(app, api):
    annex = await create(api, "Property", name="Larch 4B annex", wifiPassword="swordfish")
    home = await create(api, "Property", name="Larch 4B", address="9 Rue d'Été")
    stay = await stay_of(api, "Søren O'Müller", home)
    cleaning = await create(api, "Department", name="Cleaning")
    task = await create(
        api, "Task", name="Fix the larch gate", departmentId=cleaning, propertyId=home
    )
    lock = await create(api, "Device", name="北京门锁", type="LOCK", propertyId=home)
    await create(api, "Code", deviceId=lock, name="Plumber", pin="482913")
    memory = await create(api, "Memory", scope="ORGANIZATION", content="Larch")
    stranger = await app.new_organization("Rival", "rival@example.com")
    await create(stranger, "Property", name="Larch 4B")

    assert await ids(api, "larch") == [home, annex, task, memory]
    for spelling in ("LARCH 4b", "lar 4b", "lrach 4b", "lach 4b", "larsh 4b", "làrchh, (4B)*"):
        assert await ids(api, spelling) == [home, annex], spelling
    for spelling in ("soren omuller", "Sören", "müller", "o'muler"):
        assert await ids(api, spelling) == [stay], spelling
    assert await ids(api, "rue d'ete") == [home]
    assert await ids(api, "门锁") == [lock]
    for unknown in ("swordfish", "482913", "larch 4c", "prop", "org", "larch OR NOT"):
        assert await ids(api, unknown) == [], unknown
    assert (await search(api, "larch", limit=3))["hasMore"]
    assert await ids(api, "larch", kinds=["TASK"]) == [task]
    assert await ids(await key_with(api, "view_tasks"), "larch") == [task]
    assert len(await ids(stranger, "larch")) == 1

    await api.mutate("updateProperty", propertyId=annex, name="Birch cottage")
    await api.mutate("deleteTask", taskId=task)
    await api.mutate("updateMemory", memoryId=memory, content="Birch")
    assert await ids(api, "larch") == [home]
    assert await ids(api, "birch") == [annex, memory]


async def test_a_word_in_thousands_of_rows_still_gives_the_newest(app, api, monkeypatch):
    monkeypatch.setattr(sqlite, "_STEPS_FOR_EACH_ROW", 1)

    async def fill(work):
        made = [
            work.db.insert(Department, name=f"Crew {n}", created_at=work.now).id
            for n in range(2_100)
        ]
        # SQLite gives up its walk to this row, which must not undo the transaction.
        page = await departments.page(work, [Department.name == "Crew 0"], Window())
        assert [each.id for each in page.nodes] == made[:1]
        return made

    crews = await app.desk.transact(api.actor, fill)
    await create(api, "Department", name="Screw loose")

    for spelling in ("crew", "cre", "crwe"):
        assert await ids(api, spelling, limit=2) == [crews[-1], crews[-2]]
    assert await ids(api, "crew 7") == [crews[7]]


async def test_memories_can_be_filtered_by_a_word_that_most_of_them_have(app, api, monkeypatch):
    monkeypatch.setattr(matching, "_COMMON", 2)
    made = [await create(api, "Memory", scope="ORGANIZATION", content=f"Gate {n}") for n in "abcd"]
    await api.mutate("updateMemory", memoryId=made[0], content="Floodgate")
    await api.mutate("deleteMemory", memoryId=made[1])

    for spelling in ("gate", "gaet"):
        found = await nodes(api, f'memories(filter: {{search: "{spelling}"}})', "id")
        assert [each["id"] for each in found] == [made[3], made[2]]
    for window in ("last: 1", f'after: "{made[3]}"'):
        found = await nodes(api, f'memories({window}, filter: {{search: "gate"}})', "id")
        assert found == [{"id": made[2]}], window


async def test_a_typo_finds_its_rare_readings_beside_a_common_one(api, monkeypatch):
    monkeypatch.setattr(matching, "_COMMON", 2)
    monkeypatch.setattr(matching, "_GROUP", 1_000)
    monkeypatch.setattr(matching, "_RECENT_ROWS", 2)
    for number, word in enumerate(["gate"] * 3 + ["game", "gaze", "goat"]):
        await create(api, "Memory", scope="ORGANIZATION", content=f"Side {word} {number}")

    for typed in ("gaxe", "side gaxe"):
        found = await api.query(f'{{ memories(filter: {{search: "{typed}"}}) {{ totalCount }} }}')
        assert found["memories"]["totalCount"] == 5, typed


async def test_a_guests_session_finds_only_their_stay_and_property(api, model):
    tools = ["search", "getReservation", "getProperty", "getMember", "getDevice"]
    await create_agent(api, auto=tools, eventTypes=["reservation.guest_message"])
    await create(api, "PropertyGroup", name="Oak group")
    home, next_door = [await create(api, "Property", name=f"Oak {n}") for n in (1, 2)]
    stay = await stay_of(api, "Ann Oak", home)
    await stay_of(api, "Bob Oak", home, day=5)
    await create(api, "Device", name="Oak door", type="LOCK", propertyId=next_door)
    await api.mutate("updateMember", memberId=api.actor.member_id, name="Olive Oak")

    script = play(call("search", query="oak"))
    session = await run_session(
        api, model, script, type="reservation.guest_message", reservationId=stay
    )

    assert [hit["id"] for hit in session["actions"][0]["result"]["hits"]] == [home, stay]
