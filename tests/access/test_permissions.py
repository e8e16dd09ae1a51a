"""Every field and tool, tried with no key, a revoked one and one that lacks a permission."""

import pytest

from domain.access.permissions import PERMISSIONS
from domain.catalog import OPERATIONS
from nightdesk.scripted import call, play, say
from tests.access.expectations import OPEN_TO_MEMBERS, SHOWN_WITH_PARENT, VIEWED_WITH
from tests.access.walk import codes, contents, identities, is_record, types_in
from tests.access.world import calls_made, rows_of
from tests.support.client import ApiError, StreamEnded
from tests.support.marks import one_database
from tests.support.scenes import create, create_agent, key_with, nodes, run_session

pytestmark = one_database


class Keys(dict):
    """Makes a client for each set of permissions once."""

    def __init__(self, api):
        self.api = api

    async def holding(self, permissions):
        if (permissions := frozenset(permissions)) not in self:
            self[permissions] = await key_with(self.api, *permissions)
        return self[permissions]

    async def lacking(self, permissions):
        return await self.holding(PERMISSIONS - set(permissions))


@pytest.fixture
def keys(api):
    return Keys(api)


def closed_to(permissions):
    return {kind for kind, any_of in VIEWED_WITH.items() if any_of and not any_of & permissions}


async def refusal_of(client, field, ids, transport):
    async with client.subscribe(field.document(), transport=transport, **field.arguments(ids)) as s:
        with pytest.raises((ApiError, StreamEnded)) as refused:
            await s.next()
        return s.close_code or refused.value.code


async def test_nothing_answers_without_a_good_key(app, api, served, ids):
    made = await api.mutate("createApiKey", "secret apiKey { id }", name="Lost")
    await api.mutate("revokeApiKey", apiKeyId=made["apiKey"]["id"])
    before = await rows_of(app, api)
    for client in (app.anonymous, api.with_key(made["secret"])):
        for field in served.queries + served.mutations:
            body = await client.raw(field.document(), field.arguments(ids))
            assert (codes(body), body.get("data")) == ({"UNAUTHENTICATED"}, None), field.name
        for field in served.subscriptions:
            assert await refusal_of(client, field, ids, "ws") == 4403
            assert await refusal_of(client, field, ids, "sse") == "UNAUTHENTICATED"
    assert await rows_of(app, api) == before


async def test_each_root_field_needs_its_permission(app, api, served, ids, keys):
    assert set(served.kinds) == set(VIEWED_WITH), "Give each type its line in VIEWED_WITH."
    tries = []
    for field in served.queries + served.mutations:
        if field.name not in OPEN_TO_MEMBERS:
            tries.append((field, await keys.holding(())))
            if operation := OPERATIONS.get(field.name):
                tries.append((field, await keys.lacking([operation.permission])))
            elif needed := VIEWED_WITH.get(field.gives.name.removesuffix("Connection")):
                tries.append((field, await keys.lacking(needed)))
    blind = await keys.lacking(["view_agents"])
    before = await rows_of(app, api)
    for field, client in tries:
        body = await client.raw(field.document(), field.arguments(ids))
        advice = f"Guard {field.name}, or else add it to OPEN_TO_MEMBERS: {body}"
        assert codes(body) == {"FORBIDDEN"}, advice
        assert not types_in(body.get("data")), advice
    for field in served.subscriptions:
        for transport in ("ws", "sse"):
            assert await refusal_of(blind, field, ids, transport) == "FORBIDDEN"
    assert await rows_of(app, api) == before


async def test_node_and_nested_fields_show_no_record_that_is_closed_to_the_reader(
    api, served, ids, keys
):
    node = "query($id: ID!) { node(id: $id) { __typename } }"
    for kind, needed in VIEWED_WITH.items():
        assert await api.query(node, id=ids[kind]) == {"node": {"__typename": kind}}
        if needed:
            body = await (await keys.lacking(needed)).raw(node, {"id": ids[kind]})
            assert (codes(body), body["data"]) == ({"FORBIDDEN"}, {"node": None}), kind

    for field in served.nested:
        name = f"{field.parent}.{field.name}"
        if not identities(field.gives) or name in SHOWN_WITH_PARENT:
            continue
        for permissions in [{each} for each in VIEWED_WITH[field.parent]] or [set()]:
            variables = field.arguments(ids) | {"parent": ids[field.parent]}
            body = await (await keys.holding(permissions)).raw(field.document(), variables)
            assert codes(body) <= {"FORBIDDEN"}, body
            shown = {each.removesuffix("Connection") for each in types_in(body["data"])}
            assert not shown & closed_to(permissions), f"Guard {name}, or SHOWN_WITH_PARENT it."


async def test_what_a_mutation_gives_leads_to_no_closed_record(api, served, ids, keys):
    # The answer may show the area that was changed. Any other needs its own permission.
    succeeded = set()
    for mutation in served.mutations:
        if not is_record(mutation.gives):
            continue
        permissions = {OPERATIONS[mutation.name].permission} & PERMISSIONS
        client = await keys.holding(permissions)
        permissions |= {each.replace("modify_", "view_") for each in permissions}
        for field in served.fields(mutation.gives.name):
            name = f"{field.parent}.{field.name}"
            if not identities(field.gives) or name in SHOWN_WITH_PARENT | succeeded:
                continue
            document = mutation.document(f"{{ {field.name} {identities(field.gives)} }}")
            body = await client.raw(document, mutation.arguments(ids))
            assert "INTERNAL" not in codes(body), body
            if any(len(error.get("path", ())) < 2 for error in body.get("errors", ())):
                break
            succeeded.add(name)
            shown = {each.removesuffix("Connection") for each in types_in(body["data"])}
            assert not shown & closed_to(permissions), f"{mutation.name} shows {name}."
    assert {"Event.sessions", "Task.property", "Reservation.accessCodes"} <= succeeded


async def test_deciding_shows_nothing_that_the_agent_read_or_wrote(api, model, served, keys):
    await create(api, "Property", name="Private")
    await create_agent(api, auto=["listProperties"], ask=["search"])
    fields = served.fields("Action")
    searches = [call("search", query="Private", limit=n + 1) for n in range(len(fields))]
    script = play([say("Private."), *searches[:15]], searches[15:])
    actions = (await run_session(api, model, script, payload="Private"))["actions"]
    approver = await keys.holding(["approve_actions"])
    mutation = next(each for each in served.mutations if each.name == "approveAction")
    for action, field in zip(actions, fields, strict=True):
        document = mutation.document(f"{{ {field.name} {contents(field.gives)} }}")
        body = await approver.raw(document, {"input": {"actionId": action["id"]}})
        assert "Private" not in str(body), field.name
        assert "Event" not in types_in(body["data"])
    decided = await nodes(api, "actions", "executionStatus result")
    assert all("Private" in str(each["result"]) for each in decided)


async def test_deciding_does_not_name_the_rule_that_held_the_call(api, model, keys):
    agent = await create_agent(api, auto=["notifyTeam"])
    rule = {"toolName": "notifyTeam", "name": "Private", "condition": "true", "effect": "ASK"}
    await api.mutate("addApprovalRule", agentId=agent, **rule)
    [held] = (await run_session(api, model, play(call("notifyTeam", text="Hi"))))["actions"]
    approver = await keys.holding(["approve_actions", "modify_tasks"])
    refusal = await approver.refused("approveAction", "heldReason", actionId=held["id"])
    assert refusal.code == "FORBIDDEN"
    assert "Private" in str(await nodes(api, "actions", "heldReason"))


async def test_an_mcp_servers_tools_are_listed_only_for_those_who_may_view_them(ids, keys):
    for permissions, is_shown in [([], False), (["view_agents"], True)]:
        tools = await (await keys.holding(permissions)).query("{ tools { name } }")
        assert any(each["name"].startswith("mcp_") for each in tools["tools"]) is is_shown


async def test_a_tool_needs_its_mode_and_whoever_enables_it_its_permission(
    api, model, served, ids, keys
):
    tools = [tool for tool in served.tools if tool.name != "lockDevice"]
    actions = await calls_made(api, model, [call(t.name, **t.arguments(ids)) for t in tools])
    for action in actions:
        assert (action["approvalStatus"], action["result"]) == ("REFUSED", None)
        assert "is not one of your tools" in action["error"]

    for name, permission in served.tool_permissions.items():
        if permission and permission != "modify_agents":
            client = await keys.lacking([permission])
            tools = [{"name": name, "mode": "AUTO"}]
            changing = await client.refused("setToolModes", agentId=ids["Agent"], tools=tools)
            making = await client.refused("createAgent", name="A", instructions="B", tools=tools)
            assert changing.code == making.code == "FORBIDDEN", name
