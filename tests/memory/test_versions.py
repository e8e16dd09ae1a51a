import asyncio

from tests.support.scenes import create, fetch, nodes

VERSION = "version content confidence source status createdAt supersededAt author { name }"


async def contents(api, filter):
    return [v["content"] for v in await nodes(api, f"memoryVersions(filter: {filter})", "content")]


async def test_a_memory_keeps_its_history_through_edits_and_deletion(api):
    home = await create(api, "Property", name="Larch 4B")
    rule = await api.mutate(
        "createMemory", "id scopeId", scope="ORGANIZATION", content="Checkout is at 11."
    )
    assert rule["scopeId"] is None
    memory = await create(api, "Memory", scope="PROPERTY", scopeId=home, content="Reads 3 high")
    await api.mutate("updateMemory", memoryId=memory, content="Reads 2 high", expectedVersion=1)
    stale = await api.refused("updateMemory", memoryId=memory, content="x", expectedVersion=1)
    assert stale.code == "CONFLICT"
    await api.mutate("updateMemory", memoryId=memory, confidence=0.5)

    found = await fetch(api, "memory", memory, f"scopeName versions {{ nodes {{ {VERSION} }} }}")
    third, second, first = found["versions"]["nodes"]
    assert found["scopeName"] == "Larch 4B"
    assert [(v["version"], v["content"], v["confidence"], v["status"]) for v in (first, third)] == [
        (1, "Reads 3 high", 1, "SUPERSEDED"),
        (3, "Reads 2 high", 0.5, "ACTIVE"),
    ]
    assert (first["source"], first["author"]["name"]) == ("HUMAN_SET", "owner")
    for version in (first, second):
        known = f'{{scopes: [PROPERTY], activeAt: "{version["createdAt"]}"}}'
        assert await contents(api, known) == [version["content"]]
    assert await contents(api, '{statuses: [SUPERSEDED], search: "3 high"}') == ["Reads 3 high"]
    assert len(await contents(api, f'{{scopeIds: ["{home}"]}}')) == 3
    assert await contents(api, "{sources: [AGENT_LEARNED]}") == []
    for filter, expected in [
        ('{search: "3 high"}', []),
        ('{search: "2 HIGH"}', [memory]),
        ('{search: "chekout"}', [rule["id"]]),
        ('{search: "%"}', []),
        (f'{{scopeIds: ["{home}"]}}', [memory]),
        ("{scopes: [ORGANIZATION, AGENT]}", [rule["id"]]),
    ]:
        assert [m["id"] for m in await nodes(api, f"memories(filter: {filter})", "id")] == expected

    gone = await api.mutate("deleteMemory", "current { id } deletedAt", memoryId=memory)
    assert gone["current"] is None
    assert await nodes(api, "memories", "id") == [{"id": rule["id"]}]
    assert await contents(api, f'{{activeAt: "{gone["deletedAt"]}"}}') == ["Checkout is at 11."]
    assert len(await contents(api, f'{{memoryIds: ["{memory}"], statuses: [SUPERSEDED]}}')) == 3
    assert (await api.refused("updateMemory", memoryId=memory, content="x")).code == "NOT_FOUND"
    again = await create(api, "Memory", scope="PROPERTY", scopeId=home, content="Reads 2 high")
    assert again != memory

    for changes, code, field in [
        ({"scope": "PROPERTY"}, "INVALID_INPUT", "scopeId"),
        ({"scope": "AGENT"}, "INVALID_INPUT", "scopeId"),
        ({"scopeId": home}, "INVALID_INPUT", "scopeId"),
        ({"scope": "RESERVATION", "scopeId": home}, "NOT_FOUND", "scopeId"),
        ({"content": "  "}, "INVALID_INPUT", "content"),
        ({"content": "x" * 2001}, "LIMIT_EXCEEDED", "content"),
        ({"confidence": 1.1}, "INVALID_INPUT", "confidence"),
    ]:
        input = {"scope": "ORGANIZATION", "content": "Fine"} | changes
        error = await api.refused("createMemory", **input)
        assert (error.code, error.field) == (code, field)
    error = await api.refused("updateMemory", memoryId=again, content=None)
    assert (error.code, error.field) == ("INVALID_INPUT", "content")


async def test_racing_saves_make_one_memory_and_racing_edits_each_get_a_version(api):
    spellings = ["Quiet after ten.", "quiet  after TEN."] * 10
    saved = await asyncio.gather(
        *(create(api, "Memory", scope="ORGANIZATION", content=each) for each in spellings)
    )
    [memory] = set(saved)

    await asyncio.gather(
        *(api.mutate("updateMemory", memoryId=memory, content=f"Edit {n}") for n in range(20))
    )

    versions = (await nodes(api, "memoryVersions", VERSION))[::-1]
    assert [each["version"] for each in versions] == list(range(1, 22))
    assert [each["status"] for each in versions] == ["SUPERSEDED"] * 20 + ["ACTIVE"]
    assert [v["supersededAt"] for v in versions[:-1]] == [v["createdAt"] for v in versions[1:]]
    other = await create(api, "Memory", scope="ORGANIZATION", content="Something else")
    twin = await api.refused("updateMemory", memoryId=other, content=versions[-1]["content"])
    assert twin.code == "CONFLICT"
    assert memory in twin.message
