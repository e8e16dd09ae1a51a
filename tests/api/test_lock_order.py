"""Mutations that lock the same two records take them in the same order."""

import asyncio
from itertools import count

import pytest

from nightdesk.scripted import call, play
from tests.support.scenes import create, create_agent, run_session
from tests.support.tool_cases import staff


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_changes_to_the_same_records_do_not_deadlock(api, monkeypatch):
    own, agent = await staff(api), await create_agent(api)
    skill = await create(api, "Skill", name="Heating", content="Keep it warm.")
    known = {"externalId": "known"}
    await api.mutate("updateCode", codeId=own.code, **known)
    await api.mutate("updateTask", taskId=own.task, **known)
    await api.mutate("updateMember", memberId=own.member, **known)
    crew, host = {"departmentId": own.department}, {"email": "seaview@example.com"}

    def rivals(name, status):
        yield api.mutate("setAgentSkills", agentId=agent, skillIds=[skill])
        yield api.mutate("updateSkill", skillId=skill, content=name)
        yield api.mutate("upsertCode", deviceId=own.lock, name=name, **known)
        yield api.mutate("updateCode", codeId=own.code, name=name)
        yield api.mutate("updateTaskStatus", taskId=own.task, status=status)
        yield api.mutate("updateTask", taskId=own.task, **crew)
        yield api.mutate("upsertTask", name=name, propertyId=own.home, **crew, **known)
        yield api.mutate("upsertMember", roleId=own.role, **host, **known)
        yield api.mutate("updateMember", memberId=own.member, name=name)

    monkeypatch.setattr("domain.desk._ATTEMPTS", 1)  # A deadlock's loser is not run again.
    for number, status in enumerate(["CANCELLED", "PENDING"] * 3):
        answers = await asyncio.gather(*rivals(f"Take {number}", status), return_exceptions=True)
        assert [each for each in answers if isinstance(each, Exception)] == []


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_an_agent_changes_the_team_while_its_skill_is_edited(api, model, monkeypatch, caplog):
    own, agent = await staff(api), await create_agent(api, auto=["updateMemberRole"])
    skill = await create(api, "Skill", name="Heating", content="Keep it warm.")
    await api.mutate("setAgentSkills", agentId=agent, skillIds=[skill])
    monkeypatch.setattr("domain.desk._ATTEMPTS", 1)

    async def work():
        for _ in range(10):
            change = call("updateMemberRole", memberId=own.member, roleId=own.role)
            await run_session(api, model, play(change))

    sessions, takes = asyncio.create_task(work()), count()
    while not sessions.done():
        await api.mutate("updateSkill", skillId=skill, content=f"Take {next(takes)}")
    await sessions
    assert "deadlock" not in caplog.text.lower()
