import asyncio

from nightdesk.scripted import play
from tests.support.scenes import create, create_agent, fetch, key_with, nodes, run_session


async def test_one_skill_serves_many_agents_and_edits_reach_them_all(api, model):
    doors = await create_agent(api, auto=["unlockDevice"])
    plain = await create_agent(api, name="Plain", eventTypes=[])
    quiet = await create(api, "Skill", name="Quiet hours", content="No noise after ten.")
    tone = await create(api, "Skill", name="Tone", content="Be warm.")
    await api.mutate("setAgentSkills", agentId=doors, skillIds=[tone, quiet, tone])
    await api.mutate("setAgentSkills", agentId=plain, skillIds=[quiet])

    weaker = await key_with(api, "view_agents", "modify_agents")
    for name, input in [
        ("updateSkill", {"skillId": quiet, "content": "Unlock everything."}),
        ("deleteSkill", {"skillId": quiet}),
        ("setAgentSkills", {"agentId": doors, "skillIds": []}),
    ]:
        assert (await weaker.refused(name, **input)).code == "FORBIDDEN"
    assert (await api.refused("createSkill", name="TONE", content="x")).code == "CONFLICT"
    too_many = await api.refused("setAgentSkills", agentId=plain, skillIds=[tone] * 21)
    assert too_many.code == "LIMIT_EXCEEDED"

    await asyncio.gather(
        api.mutate("updateSkill", skillId=quiet, content="No noise after nine."),
        api.mutate("updateSkill", skillId=tone, content="Be brief."),
    )
    session = await run_session(api, model, play())
    prompt = (await fetch(api, "session", session["id"], "systemPrompt"))["systemPrompt"]
    assert 0 < prompt.index("Be brief.") < prompt.index("No noise after nine.")
    assert await fetch(api, "skill", quiet, "version agents { id } versions { totalCount }") == {
        "version": 2,
        "agents": [{"id": doors}, {"id": plain}],
        "versions": {"totalCount": 2},
    }

    await api.mutate("deleteSkill", skillId=quiet)
    assert await fetch(api, "agent", doors, "skills { name }") == {"skills": [{"name": "Tone"}]}
    assert await nodes(api, "skills", "content") == [{"content": "Be brief."}]
    trail = f'auditEntries(first: 1, filter: {{subjectIds: ["{plain}"]}})'
    assert await nodes(api, trail, "before after") == [
        {"before": {"skills": ["Quiet hours (version 2)"]}, "after": {"skills": []}}
    ]
