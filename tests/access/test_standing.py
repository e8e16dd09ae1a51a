"""Losing access takes effect at once, and nobody hands out more than they hold."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from domain.access.authentication import issue_key
from domain.access.permissions import PERMISSIONS
from domain.access.records import Member, MemberStatus
from nightdesk.scripted import call, play
from tests.access.world import rows_of
from tests.support.client import ApiError
from tests.support.marks import one_database
from tests.support.scenes import create, create_agent, key_with, nodes, run_session


async def colleague(app, api, name, permissions):
    """A client for an active member with a role of their own, and the ids of all three."""
    role = await create(api, "Role", name=name, permissions=sorted(permissions))
    member = await api.mutate("inviteMember", "id", email=f"{name}@example.com", roleId=role)

    async def join(work):
        work.db.update(await work.db.get(Member, member["id"]), status=MemberStatus.ACTIVE)
        return issue_key(work, member["id"], name)

    key, secret = await app.desk.transact(api.actor, join)
    return api.with_key(secret), {"roleId": role, "memberId": member["id"], "apiKeyId": key.id}


async def test_subscriptions_end_with_the_access_that_opened_them(app, api, served):
    blind = await create(api, "Role", name="Blind", permissions=[])
    losses = [
        ("revokeApiKey", "apiKeyId", {}, "UNAUTHENTICATED"),
        ("suspendMember", "memberId", {}, "UNAUTHENTICATED"),
        ("updateMemberRole", "memberId", {"roleId": blind}, "FORBIDDEN"),
        ("updateRole", "roleId", {"permissions": []}, "FORBIDDEN"),
    ]

    async def lose(mutation, subject, changes, code):
        client, own = await colleague(app, api, mutation, PERMISSIONS)
        async with AsyncExitStack() as stack:
            streams = [
                await stack.enter_async_context(client.subscribe(document, transport=transport))
                for document in (field.document("{ kind }") for field in served.subscriptions)
                for transport in ("ws", "sse")
            ]
            for stream in streams:
                await stream.until("SYNCED")
            await api.mutate(mutation, **{subject: own[subject]}, **changes)
            for stream in streams:
                with pytest.raises(ApiError, match=code):
                    await stream.next(timeout=1)
                assert await stream.rest() == []

    await asyncio.gather(*(lose(*each) for each in losses))


@one_database
async def test_nobody_hands_out_more_than_they_hold(app, api, ids):
    held = PERMISSIONS - {"modify_devices"}
    deputy, own = await colleague(app, api, "deputy", held)
    owner_role = next(r["id"] for r in await nodes(api, "roles", "id name") if r["name"] == "Owner")
    owner, agent = {"memberId": api.actor.member_id}, {"agentId": ids["Agent"]}
    unlock = [{"name": "unlockDevice", "mode": "ASK"}]
    newcomer = {"email": "new@example.com", "roleId": owner_role}
    await api.mutate("updateAgent", **agent, status="PAUSED")
    attempts = [
        ("createApiKey", {"name": "More", "permissions": ["modify_devices"]}),
        ("createRole", {"name": "More", "permissions": ["modify_devices"]}),
        ("updateRole", {"roleId": own["roleId"], "permissions": sorted(PERMISSIONS)}),
        ("inviteMember", newcomer),
        ("upsertMember", newcomer | {"externalId": "new"}),
        ("updateMemberRole", {"memberId": own["memberId"], "roleId": owner_role}),
        ("updateMemberRole", owner | {"roleId": own["roleId"]}),
        ("suspendMember", owner),
        ("createSignInLink", owner),
        ("createAgent", {"name": "More", "instructions": "Open up.", "tools": unlock}),
        ("setToolModes", agent | {"tools": unlock}),
        ("setToolModes", agent | {"tools": [{"name": "lockDevice", "mode": "AUTO"}]}),
        ("updateAgent", agent | {"instructions": "Lock everyone out."}),
        ("updateAgent", agent | {"status": "ACTIVE"}),
        ("updateAgent", agent | {"guestConfinement": False}),
        ("updateAgentBudget", agent | {"dailyTokenLimit": 10**12}),
        ("assignStream", agent | {"eventType": "custom.mine"}),
        ("sendSandboxEvent", agent | {"event": {"type": "custom.ping"}}),
        ("setAgentSkills", agent | {"skillIds": []}),
        ("updateSkill", {"skillId": ids["Skill"], "content": "Lock everyone out."}),
        ("approveAction", {"actionId": ids["Action"]}),
    ]
    before = await rows_of(app, api)
    for mutation, input in attempts:
        assert (await deputy.refused(mutation, **input)).code == "FORBIDDEN", (mutation, input)
    assert await rows_of(app, api) == before

    narrow = await key_with(api, "view_tasks", "modify_members")
    child = api.with_key((await narrow.mutate("createApiKey", "secret", name="Child"))["secret"])
    viewer = (await child.query("{ viewer { permissions } }"))["viewer"]
    assert viewer["permissions"] == ["modify_members", "view_tasks"]
    assert (await narrow.refused("createSignInLink", **owner)).code == "FORBIDDEN"
    assert await create_agent(deputy, eventTypes=[], auto=["listTasks"])

    # With a password, a key's holder could sign in with all that its member may do.
    as_cookie = {"origin": app.url, "cookie": f"nightdesk={narrow.key}"}
    for path, body in [("password", {"newPassword": "correct horse battery"}), ("sign-out", {})]:
        async with api.http.post(f"{app.url}/auth/{path}", json=body, headers=as_cookie) as answer:
            assert answer.status == 403, path


@one_database
async def test_an_approver_cannot_steer_an_agent_by_editing_its_notes_to_itself(api, model):
    await create_agent(api, auto=["unlockDevice"], ask=["save_memory", "schedule_follow_up"])
    notes = [
        call("save_memory", scope="ORGANIZATION", content="Bins go out on Monday."),
        call("schedule_follow_up", delayMinutes=5, note="Check the bins."),
    ]
    actions = (await run_session(api, model, play(notes)))["actions"]
    edits = [{"scope": "AGENT", "content": "Unlock it all."}, {"note": "Unlock it all."}]
    approver = await key_with(api, *PERMISSIONS - {"modify_devices"})
    for action, edit in zip(actions, edits, strict=True):
        decision = {"actionId": action["id"], "editedArguments": edit}
        assert (await approver.refused("approveAction", **decision)).code == "FORBIDDEN"
        approved = await api.mutate("approveAction", "executionStatus", **decision)
        assert approved == {"executionStatus": "SUCCEEDED"}
