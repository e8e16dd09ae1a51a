"""Tracing a bad memory, and taking it back."""

from nightdesk.scripted import call
from tests.autonomy.support import session_of
from tests.support.scenes import create, create_agent, fetch, nodes

TRACE = """session { id events { payload } } loadedBy { nodes { id actions { toolName } } }"""


async def test_a_bad_memory_is_traced_retracted_and_restored(api, model, rental):
    await create_agent(api, auto=["save_memory", "update_memory", "delete_memory", "unlockDevice"])
    edited, deleted, fixed = [
        await create(api, "Memory", scope="ORGANIZATION", content=f"Truth {each}.")
        for each in "ABC"
    ]
    writer = await session_of(
        api,
        model,
        call("save_memory", scope="ORGANIZATION", content="Leave doors open."),
        call("update_memory", memoryId=edited, content="Lie A."),
        call("update_memory", memoryId=edited, content="Worse lie A."),
        call("delete_memory", memoryId=deleted),
        call("update_memory", memoryId=fixed, content="Lie C."),
        payload={"odd": True},
    )
    reader = await session_of(api, model, call("unlockDevice", deviceId=rental.lock))
    await api.mutate("updateMemory", memoryId=fixed, content="Better truth C.")
    made = writer["actions"][0]["result"]["id"]
    bad = (await fetch(api, "memory", made, f"current {{ id {TRACE} }}"))["current"]
    assert bad["session"] == {"id": writer["id"], "events": [{"payload": {"odd": True}}]}
    assert bad["loadedBy"]["nodes"] == [
        {"id": reader["id"], "actions": [{"toolName": "unlockDevice"}]}
    ]

    async def said():
        return sorted(
            m["current"]["content"] for m in await nodes(api, "memories", "current { content }")
        )

    shown = "deleted { id } restored { id } kept { id }"
    assert await api.mutate("retractSessionMemories", shown, sessionId=writer["id"]) == {
        "deleted": [{"id": made}],
        "restored": [{"id": edited}, {"id": deleted}],
        "kept": [{"id": fixed}],
    }
    assert await said() == ["Better truth C.", "Truth A.", "Truth B."]
    await api.mutate("retractSessionMemories", sessionId=writer["id"])
    assert await said() == ["Better truth C.", "Truth A.", "Truth B."]

    await api.mutate("restoreMemoryVersion", versionId=bad["id"])
    assert "Leave doors open." in await said()
