import asyncio
import json

import pytest

from domain.access.links import sign_in_by_link
from nightdesk.scripted import call, play
from tests.support.client import ApiError
from tests.support.scenes import create, create_agent, fetch, nodes, run_session


async def role_ids(api):
    return {each["name"]: each["id"] for each in await nodes(api, "roles", "id name")}


async def join(app, api, email, role):
    """Invites a member, lets them in by their link, and gives their id and client."""
    member = (await api.mutate("inviteMember", "id", email=email, roleId=role))["id"]
    link = await api.mutate("createSignInLink", "url", memberId=member)
    return member, api.with_key(await sign_in_by_link(app.desk, link["url"].partition("#")[2]))


async def test_a_members_life_is_filterable_and_audited(app, api):
    roles = await role_ids(api)
    cleaning = await create(api, "Department", name="Cleaning")
    coast = await create(api, "PropertyGroup", name="Coast")
    invitation = {"email": "Zoe@Example.com", "roleId": roles["Staff"], "externalId": "hr-7"}
    zoe = await api.mutate("inviteMember", "id email status", name="Zoë Brandt", **invitation)
    assert (zoe["email"], zoe["status"]) == ("zoe@example.com", "INVITED")
    for changes, code, field in [
        ({"externalId": None}, "CONFLICT", "email"),
        ({"email": "new@example.com"}, "CONFLICT", "externalId"),
        ({"email": "nobody"}, "INVALID_INPUT", "email"),
        ({"departmentIds": [coast]}, "NOT_FOUND", "departmentIds"),
    ]:
        error = await api.refused("inviteMember", **invitation | changes)
        assert (error.code, error.field) == (code, field)

    await api.mutate("updateMember", memberId=zoe["id"], departmentIds=[cleaning, cleaning])
    synced = await api.mutate(
        "upsertMember",
        "id name role { name } departments { name } propertyGroups { name }",
        **invitation | {"roleId": roles["Viewer"], "propertyGroupIds": [coast]},
    )
    assert synced == {
        "id": zoe["id"],
        "name": "Zoë Brandt",
        "role": {"name": "Viewer"},
        "departments": [{"name": "Cleaning"}],
        "propertyGroups": [{"name": "Coast"}],
    }
    for filter in (
        f'roleIds: ["{roles["Viewer"]}"]',
        "statuses: [INVITED]",
        'search: "zoe brnadt"',
        f'departmentIds: ["{cleaning}"]',
        f'propertyGroupIds: ["{coast}"]',
        f"propertyGroupIds: {json.dumps([*map(str, range(999)), coast])}",
        'externalId: "hr-7"',
    ):
        assert await nodes(api, f"members(filter: {{{filter}}})", "id") == [{"id": zoe["id"]}]
    both = [coast, await create(api, "PropertyGroup", name="Hills")]
    await api.mutate("updateMember", memberId=api.actor.member_id, propertyGroupIds=both)
    near_misses = f'propertyGroupIds: [",", "{coast.upper()}"]'
    assert await nodes(api, f"members(filter: {{{near_misses}}})", "id") == []
    await api.mutate("suspendMember", memberId=zoe["id"])
    assert await api.mutate("reinstateMember", "status", memberId=zoe["id"]) == {
        "status": "INVITED"
    }
    trail = await nodes(
        api, f'auditEntries(filter: {{subjectIds: ["{zoe["id"]}"]}})', "change before after"
    )
    assert [each["change"].removeprefix("member.") for each in trail[::-1]] == [
        *("invited", "updated", "role_changed", "updated", "suspended", "reinstated")
    ]
    assert (trail[3]["before"]["role"], trail[3]["after"]["role"]) == ("Staff", "Viewer")

    await api.mutate("deleteDepartment", departmentId=cleaning)
    await api.mutate("deletePropertyGroup", propertyGroupId=coast)
    left = await fetch(api, "member", zoe["id"], "departments { id } propertyGroups { id }")
    assert left == {"departments": [], "propertyGroups": []}

    sam, as_sam = await join(app, api, "sam@example.com", roles["Staff"])
    await api.mutate("suspendMember", memberId=sam)
    with pytest.raises(ApiError, match="UNAUTHENTICATED"):
        await as_sam.query("{ viewer { id } }")
    await api.mutate("reinstateMember", memberId=sam)
    assert await as_sam.query("{ viewer { id } }") == {"viewer": {"id": sam}}

    assert (await api.refused("updateOrganization", timezone="Mars")).field == "timezone"
    await api.mutate("updateOrganization", timezone="Europe/Lisbon")
    assert await nodes(api, "auditEntries(first: 1)", "before after") == [
        {"before": {"timezone": "UTC"}, "after": {"timezone": "Europe/Lisbon"}}
    ]


async def test_nobody_hands_out_or_takes_away_more_than_they_hold(app, api):
    roles, owner = await role_ids(api), api.actor.member_id
    people = await create(
        api, "Role", name="People", permissions=["view_members", "modify_members"]
    )
    clerk, as_clerk = await join(app, api, "clerk@example.com", people)
    boss, _ = await join(app, api, "boss@example.com", roles["Manager"])
    for name, input in [
        ("inviteMember", {"email": "pal@example.com", "roleId": roles["Staff"]}),
        ("updateMemberRole", {"memberId": clerk, "roleId": roles["Owner"]}),
        ("updateMemberRole", {"memberId": boss, "roleId": people}),
        ("suspendMember", {"memberId": boss}),
        ("reinstateMember", {"memberId": boss}),
        ("createRole", {"name": "Doors", "permissions": ["modify_devices"]}),
        ("updateRole", {"roleId": people, "permissions": ["modify_devices"]}),
        ("updateRole", {"roleId": roles["Manager"], "permissions": []}),
        ("deleteRole", {"roleId": roles["Viewer"]}),
        ("updateOrganization", {"name": "Mine"}),
    ]:
        assert (await as_clerk.refused(name, **input)).code == "FORBIDDEN", name

    agent = (await fetch(api, "agent", await create_agent(api), "member {id role {id}}"))["member"]
    await api.mutate("inviteMember", email="heir@example.com", roleId=roles["Owner"])
    for name, input in [
        ("suspendMember", {"memberId": owner}),
        ("updateMemberRole", {"memberId": owner, "roleId": people}),
        ("updateRole", {"roleId": roles["Owner"], "permissions": []}),
        ("updateRole", {"roleId": people, "name": "owner"}),
        ("deleteRole", {"roleId": people}),
        ("suspendMember", {"memberId": agent["id"]}),
        ("updateMemberRole", {"memberId": agent["id"], "roleId": people}),
        ("updateMemberRole", {"memberId": clerk, "roleId": agent["role"]["id"]}),
        ("updateRole", {"roleId": agent["role"]["id"], "permissions": ["view_codes"]}),
    ]:
        assert (await api.refused(name, **input)).code == "CONFLICT", name

    await api.mutate("updateRole", roleId=people, permissions=["view_tasks"])
    assert (await as_clerk.query("{ viewer { permissions } }"))["viewer"] == {
        "permissions": ["view_tasks"]
    }
    await api.mutate("deleteRole", roleId=roles["Viewer"])
    assert (await role_ids(api)).keys() == {"Owner", "Manager", "Staff", "People"}


async def test_owners_who_all_step_down_at_once_leave_one(app, api):
    roles = await role_ids(api)
    owners = [(api.actor.member_id, api)]
    owners += [await join(app, api, f"o{n}@example.com", roles["Owner"]) for n in range(5)]

    outcomes = await asyncio.gather(
        *(client.mutate("suspendMember", memberId=id) for id, client in owners[:3]),
        *(
            client.mutate("updateMemberRole", memberId=id, roleId=roles["Staff"])
            for id, client in owners[3:]
        ),
        return_exceptions=True,
    )

    assert [each.code for each in outcomes if isinstance(each, ApiError)] == ["CONFLICT"]


async def test_an_agent_manages_the_team_within_its_own_permissions(api, model):
    tools = "listTeamMembers getMember inviteMember updateMemberRole suspendMember getOrganization"
    agent = await create_agent(api, auto=[*tools.split(), "getMyProfile"])
    roles = await role_ids(api)
    reader = await create(api, "Role", name="Reader", permissions=["view_members"])
    nobody = await create(api, "Role", name="Nobody", permissions=[])
    kim = (await api.mutate("inviteMember", "id", email="kim@example.com", roleId=reader))["id"]
    script = play(
        [
            call("listTeamMembers", search="kim"),
            call("inviteMember", email="lee@example.com", roleId=reader),
            call("updateMemberRole", memberId=kim, roleId=nobody),
            call("suspendMember", memberId=kim),
            call("getMember", memberId=kim),
            call("getOrganization"),
            call("getMyProfile"),
            call("inviteMember", email="eve@example.com", roleId=roles["Owner"]),
            call("suspendMember", memberId=api.actor.member_id),
        ]
    )

    *allowed, escalation, coup = (await run_session(api, model, script))["actions"]

    team, invited, _, _, member, organization, profile = (each["result"] for each in allowed)
    assert [each["id"] for each in team["items"]] == [kim]
    assert {"id": reader, "name": "Reader"} in team["roles"]
    assert invited.keys() == {"id", "name", "email", "roleId", "status", "isAgent", "createdAt"}
    assert (member["role"], member["status"]) == ("Nobody", "SUSPENDED")
    assert organization["temperatureUnit"] == "FAHRENHEIT"
    assert profile["agentId"] == agent
    assert "you lack" in escalation["error"]
    assert "you lack" in coup["error"]
