"""An organization with one record of every type that the API shows."""

from domain.db import Record
from nightdesk.scripted import call, play, reply, say
from tests.access.expectations import RESERVATIONS, SAMPLES
from tests.access.walk import Served
from tests.support.rentals import furnish
from tests.support.scenes import create, create_agent, fetch, nodes, run_session
from tests.support.waiting import eventually


class Ids(dict):
    """An id for each type, and the `url` of a mock that stands in for every outside system."""

    url: str


async def populate(api, model, mock, name="Seaview"):
    """Gives an id for each type. Add a record here for a new type: its list then finds it."""
    outside = {"name": name, "url": mock.url}
    endpoint = await api.mutate("createWebhookEndpoint", "endpoint { id }", **outside)
    await api.mutate("testWebhookEndpoint", endpointId=endpoint["endpoint"]["id"])
    await api.mutate("createWebhookSource", name=name, mapping=SAMPLES["mapping"])
    await api.mutate(
        "createDeviceConnector", **outside, provider="HOME_ASSISTANT", secret=f"{name}-token"
    )
    headers = [{"name": header, "value": value} for header, value in mock.headers.items()]
    server = await api.mutate("addMcpServer", "tools { id }", **outside, headers=headers)
    rental = await furnish(api, name)
    await api.mutate("createCalendarFeed", **outside, propertyId=rental.home)
    await api.mutate("importReservations", content=RESERVATIONS, propertyId=rental.home)
    await api.mutate("sendGuestMessage", reservationId=rental.stay, text=f"Welcome to {name}.")
    await api.mutate("notifyTeam", text=f"{name} is full.", reservationId=rental.stay)
    role = await create(api, "Role", name=f"{name} cleaners", permissions=["view_tasks"])
    invited = {"roleId": role, "departmentIds": [rental.department]}
    member = await api.mutate(
        "inviteMember",
        "id",
        email=f"{name}@example.com",
        propertyGroupIds=[rental.group],
        **invited,
    )
    await api.mutate("updateTask", taskId=rental.task, assigneeId=member["id"])
    await api.mutate("createApiKey", name=f"{name} script")
    await create(api, "Memory", scope="PROPERTY", scopeId=rental.home, content=f"{name} is quiet.")
    skill = await create(api, "Skill", name=f"{name} manners", content="Be brief.")
    agent = await create_agent(api, name=f"{name} agent", ask=["lockDevice"])
    await api.mutate("setAgentSkills", agentId=agent, skillIds=[skill])
    script = play(reply(call("lockDevice", deviceId=rental.lock)), say(f"{name} is seen to."))
    session = await run_session(api, model, script, reservationId=rental.stay, payload={"at": name})
    await replay(api, agent)
    rule = {"name": "Never", "effect": "ASK"} | {n: SAMPLES[n] for n in ("toolName", "condition")}
    [rule] = (await api.mutate("addApprovalRule", "rules { id }", agentId=agent, **rule))["rules"]
    known = {
        "Action": session["actions"][0]["id"],
        "ApprovalRule": rule["id"],
        "Session": session["id"],
        "Device": rental.lock,
        "McpTool": server["tools"][0]["id"],
        "Member": member["id"],
        "Organization": api.actor.organization_id,
        "Role": role,
    }
    served = await Served.by(api)
    listed = {kind: await _newest(api, served, kind) for kind in served.kinds if kind not in known}
    ids = Ids(known | listed)
    ids.url = mock.url
    return ids


async def replay(api, agent_id, **input):
    started = await api.mutate("startReplay", "id", agentId=agent_id, **input)

    async def is_over():
        found = await fetch(api, "replay", started["id"], "outcome { status }")
        return found["outcome"]["status"] == "COMPLETED"

    await eventually(is_over)


async def _newest(api, served, kind):
    lists = [each.name for each in served.queries if each.gives.name == f"{kind}Connection"]
    found = await nodes(api, f"{lists[0]}(first: 1)", "id") if lists else []
    assert found, (
        f"Make a {kind} in tests/access/world.py. If no query lists it, add it to `known`."
    )
    return found[0]["id"]


async def calls_made(api, model, calls):
    """Has the agent of `custom.ping` make these calls, and gives their actions in order."""
    actions, at_once = [], 500
    for start in range(0, len(calls), at_once):
        some = calls[start : start + at_once]
        turns = [reply(*some[first : first + 50]) for first in range(0, len(some), 50)]
        session = await run_session(api, model, play(*turns, say("Done.")))
        assert (session["status"], len(session["actions"])) == ("COMPLETED", len(some))
        actions += session["actions"]
    return actions


async def rows_of(app, api):
    """All that the database holds for this client's organization."""
    db = app.desk.read(api.actor).db
    return {
        kind.__name__: [list(row) for row in await db.rows(kind.select().order_by(kind.id))]
        for kind in Record.kinds.values()
    }
