"""The main job on real processes: embedded, and with two API processes and two workers."""

import asyncio
from contextlib import AsyncExitStack
from secrets import token_hex
from types import SimpleNamespace

import pytest
import pytest_asyncio

from nightdesk.scripted import ScriptedModel, call, play
from tests.engine.helpers import Gate, all_settled, batches, count, in_order, pending, publish_all
from tests.support.client import ApiError, Client, StreamEnded
from tests.support.processes import Cluster
from tests.support.scenes import create, create_agent, fetch, nodes, publish, run_session, settled
from tests.support.servers import Redis
from tests.support.waiting import eventually

pytestmark = pytest.mark.asyncio(loop_scope="module")

INBOX = """subscription($agent: ID, $after: String) {
  pendingActions(agentId: $agent, after: $after) { kind cursor action { id } }
}"""


@pytest.fixture(scope="module", params=["embedded", "production"])
def shape(request):
    if request.param == "embedded":
        yield {"apis": 1, "workers": 0}
    else:
        postgres = request.getfixturevalue("postgres")
        with Redis() as redis:
            yield {"database_url": postgres.url(postgres.create_database()), "redis_url": redis.url}


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def site(shape, tmp_path_factory):
    """On the embedded size, the second server is a second process on the same file."""
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(ScriptedModel())
        folder = tmp_path_factory.mktemp("cluster")
        env = {"NIGHTDESK_RETRY_SECONDS": 0}
        cluster = Cluster(folder, model_url=model.url, env=env, **shape | {"apis": 2})
        await stack.enter_async_context(cluster)
        one, two = [
            await stack.enter_async_context(Client(each.url, cluster.key)) for each in cluster.apis
        ]
        task = {
            "propertyId": await create(one, "Property", name="Larch 4B"),
            "departmentId": await create(one, "Department", name="Maintenance"),
        }
        yield SimpleNamespace(model=model, cluster=cluster, one=one, two=two, task=task)
        assert model.rejections == []


async def new_agent(site, **settings):
    """An agent with an event type of its own, since the tests share one organization."""
    event_type = f"custom.{token_hex(4)}"
    site.model.requests.clear()
    return await create_agent(site.one, eventTypes=[event_type], **settings), event_type


async def test_ten_events_inside_a_window_make_one_session(site):
    agent, event_type = await new_agent(site, batchWindowSeconds=2)
    site.model.script = play()
    ids = await asyncio.gather(*(publish(api, event_type) for api in [site.one, site.two] * 5))
    await all_settled(site.one)
    assert [sorted(batch) for batch in batches(site.model)] == [sorted(ids)]
    assert await count(site.two, f'sessions(filter: {{agentIds: ["{agent}"]}})') == 1


async def test_twenty_racing_decisions_give_one_decision_and_one_effect_at_most(site):
    _, event_type = await new_agent(site, ask=["createTask"])
    for race, order in enumerate([("approveAction", "rejectAction"), ("rejectAction",)] * 2):
        name = f"Race {race}"
        script = in_order(call("createTask", name=name, **site.task))
        [action] = (await run_session(site.one, site.model, script, type=event_type))["actions"]
        decisions = [*order, "approveAction"] * 10
        answers = await asyncio.gather(
            *(
                api.mutate(decision, "approvalStatus", actionId=action["id"])
                for api, decision in zip([site.one, site.two] * 10, decisions, strict=False)
            ),
            return_exceptions=True,
        )
        [won] = [each for each in answers if not isinstance(each, ApiError)]
        assert [each.code for each in answers if each is not won] == ["CONFLICT"] * 19
        assert await fetch(site.two, "action", action["id"], "approvalStatus") == won
        made = (await nodes(site.one, "tasks", "name")).count({"name": name})
        assert made == (won["approvalStatus"] == "APPROVED")


async def test_a_subscriber_that_changes_server_misses_nothing_and_sees_nothing_twice(site):
    agent, event_type = await new_agent(site, ask=["createTask"])
    site.model.script = play(
        lambda request: [call("createTask", name=e["id"], **site.task) for e in request.events]
    )
    async with site.one.subscribe(INBOX, agent=agent) as inbox:
        cursor = (await inbox.until("SYNCED"))[-1]["cursor"]

    async def keep_busy():
        for api in [site.one, site.two] * 3:
            await publish_all(api, [{"type": event_type}] * 4)
            for action in await pending(api, 4):
                await api.mutate("rejectAction", actionId=action["id"])

    seen, busy = [], asyncio.create_task(keep_busy())
    for api in [site.two, site.one] * 8:
        async with api.subscribe(INBOX, agent=agent, after=cursor) as inbox:
            for _ in range(3):
                while (message := await inbox.next())["kind"] == "SYNCED":
                    pass
                seen.append((message["kind"], message["action"]["id"]))
                cursor = message["cursor"]
    await busy
    actions = await nodes(site.one, f'actions(filter: {{agentIds: ["{agent}"]}})', "id")
    assert sorted(seen) == sorted((k, a["id"]) for a in actions for k in ("PROPOSED", "DECIDED"))


async def test_sigterm_lets_the_turn_finish_hands_the_session_back_and_closes_sockets(site):
    agent, event_type = await new_agent(site, auto=["createTask"])
    gate = Gate(call("createTask", name="Before the end", **site.task))
    site.model.script = play(gate)
    everyone = [*site.cluster.apis, *site.cluster.workers]
    async with (
        site.one.subscribe(INBOX, agent=agent) as socket,
        site.one.subscribe(INBOX, agent=agent, transport="sse") as events,
    ):
        cursor = (await socket.until("SYNCED"))[-1]["cursor"]
        await events.until("SYNCED")
        event_id = await publish(site.one, event_type)
        await gate.reached()
        stopping = asyncio.gather(*(each.terminate() for each in everyone))
        for stream in (socket, events):
            with pytest.raises(StreamEnded):
                await stream.next()
            assert not stream.completed  # A client takes a completed subscription to be over.
    assert socket.close_code == 1012
    await eventually(lambda: any("to hand back: 1" in each.log for each in everyone))
    gate.open()
    assert await stopping == [0] * len(everyone)
    assert [each.log for each in everyone if "Traceback" in each.log] == []

    await asyncio.gather(*(each.start() for each in [site.cluster.apis[1], *everyone[2:3]]))
    event = await settled(site.two, event_id)
    handed_back, completed = event["sessions"]
    assert (handed_back["failure"], len(handed_back["actions"])) == ("SHUTDOWN", 1)
    assert (event["failedAttempts"], completed["actions"]) == (0, [])
    async with site.two.subscribe(INBOX, agent=agent, after=cursor) as resumed:
        assert (await resumed.next())["kind"] == "SYNCED"
