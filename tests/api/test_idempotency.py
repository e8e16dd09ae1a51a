"""A request that is repeated under its Idempotency-Key takes effect once, and gets one answer."""

import asyncio
from datetime import timedelta

from graphql import get_named_type, is_leaf_type

from domain.operations import receipts
from domain.operations.receipts import Keyed, KeyedRequest, Receipt
from domain.retention import remove_expired
from tests.access.walk import codes
from tests.access.world import rows_of
from tests.support.marks import one_database
from tests.support.scenes import create, key_with, nodes
from tests.support.waiting import eventually

THREE = """mutation($name: String!) {
    early: deleteDepartment(input: {departmentId: "dept_000000000000000000000"}) { id }
    group: createPropertyGroup(input: {name: $name}) { id name properties { totalCount } }
    events: publishEvents(input: {events: [{type: "custom.ping"}]}) { id }
}"""


def under(key):
    return {"Idempotency-Key": key}


def lose_answers(monkeypatch):
    """As if the process died after each effect's commit and before it stored the answer."""

    async def forget(self, answer):
        return answer

    monkeypatch.setattr(Keyed, "keep", forget)


async def test_repeats_get_the_first_answer_until_the_key_expires(app, api):
    def send(client=api, name="Coast", key="k1"):
        return client.raw(THREE, {"name": name}, under(key))

    first, *others = await asyncio.gather(*(send() for _ in range(12)))
    assert others == [first] * 11
    assert (first["data"]["early"], codes(first)) == (None, {"NOT_FOUND"})
    await create(api, "Property", name="Larch", groupIds=[first["data"]["group"]["id"]])
    assert await send() == first

    for different in (send(name="Hills"), api.raw(THREE.replace("group:", "g:"), {}, under("k1"))):
        [error] = (await different)["errors"]
        assert error["extensions"] == {"code": "CONFLICT", "field": "Idempotency-Key"}
    assert codes(await send(key="k" * 256)) == {"LIMIT_EXCEEDED"}
    assert not codes(await api.raw("{ viewer { id } }", headers=under("k1")))
    assert (
        len(await nodes(api, "events", "id")) == len(await nodes(api, "propertyGroups", "id")) == 1
    )

    other = await key_with(api, "modify_properties", "view_properties", "publish_events")
    assert (await send(other, "Hills"))["data"]["group"]["name"] == "Hills"

    app.clock.advance(hours=24)
    assert (await send(name="Lakes"))["data"]["group"]["name"] == "Lakes"
    app.clock.advance(hours=24)
    await remove_expired(app.desk)
    stored = await rows_of(app, api)
    assert stored[KeyedRequest.__name__] == stored[Receipt.__name__] == []


@one_database
async def test_a_key_holds_over_a_websocket_too(api):
    add = 'mutation { createDepartment(input: {name: "Laundry"}) { id } }'

    async def send(query, headers=None, init=None):
        protocols = ["graphql-transport-ws"]
        async with api.http.ws_connect(api.url, protocols=protocols, headers=headers) as socket:
            opening = api.headers | (init or {})
            await socket.send_json({"type": "connection_init", "payload": opening})
            await socket.receive_json()
            await socket.send_json({"id": "1", "type": "subscribe", "payload": {"query": query}})
            return (await socket.receive_json())["payload"]

    first = await send(add, headers=under("k"))
    assert first == await send(add, init=under("k")) == await api.raw(add, headers=under("k"))
    for key, code in [("k", "CONFLICT"), ("\ud800", "INVALID_INPUT")]:
        [error] = await send(add.replace("Laundry", "Garden"), init=under(key))
        assert error["extensions"] == {"code": code, "field": "Idempotency-Key"}
    assert await nodes(api, "departments", "id") == [first["data"]["createDepartment"]]


async def test_a_repeat_finishes_a_request_that_broke_off(api, monkeypatch):
    perform = receipts.perform

    async def break_off(work, call):
        result = await perform(work, call)
        if call.operation.name == "publishEvents":
            raise receipts.Unavailable("The connection was lost before the commit.")
        return result

    with monkeypatch.context() as patch:
        patch.setattr(receipts, "perform", break_off)
        first = await api.raw(THREE, {"name": "Coast"}, under("k"))
    assert codes(first) == {"NOT_FOUND", "UNAVAILABLE"}
    second = await api.raw(THREE, {"name": "Coast"}, under("k"))
    assert second["data"]["group"] == first["data"]["group"]
    assert await nodes(api, "events", "id") == second["data"]["events"]
    assert len(await nodes(api, "propertyGroups", "id")) == 1


@one_database
async def test_every_mutation_is_answered_from_its_receipt(app, api, served, ids, monkeypatch):
    lose_answers(monkeypatch)
    performed, perform = [], receipts.perform

    def noting(work, call):
        performed.append(call.operation.name)
        return perform(work, call)

    monkeypatch.setattr(receipts, "perform", noting)
    await api.mutate("updateAgent", agentId=ids["Agent"], status="PAUSED")
    succeeded = 0
    for field in served.mutations:
        fields = getattr(field.gives, "fields", {})
        columns = [name for name, each in fields.items() if is_leaf_type(get_named_type(each.type))]
        request = field.document(f"{{ __typename {' '.join(columns)} }}"), field.arguments(ids)
        first = await api.raw(*request, under(field.name))
        performed.clear()
        assert await api.raw(*request, under(field.name)) == first, field.name
        assert "INTERNAL" not in codes(first) and not performed, field.name
        succeeded += not codes(first)
    assert succeeded > len(served.mutations) / 2


@one_database
async def test_an_outside_call_is_not_sent_again(app, api, mock, monkeypatch):
    lose_answers(monkeypatch)
    arrived, go_on, answer = [], asyncio.Event(), mock.app

    async def slowly(scope, receive, send):
        arrived.append(scope)
        await go_on.wait()
        await answer(scope, receive, send)

    mock.app = slowly
    add = "mutation($input: AddMcpServerInput!) { addMcpServer(input: $input) { id } }"
    headers = [{"name": name, "value": value} for name, value in mock.headers.items()]
    request = add, {"input": {"name": "Supplies", "url": mock.url, "headers": headers}}, under("k")
    first = asyncio.create_task(api.raw(*request))
    await eventually(lambda: arrived)
    waiting = asyncio.create_task(api.raw(*request))

    # To a later repeat, a call that has had no outcome for this long looks like a crash.
    with monkeypatch.context() as patch:
        late = app.clock.now() + timedelta(minutes=5)
        patch.setattr(app.clock, "now", lambda: late)
        [error] = (await waiting)["errors"]
    assert "not sent again" in error["message"]

    waiting = asyncio.create_task(api.raw(*request))
    go_on.set()
    assert await waiting == await first
    assert [(await first)["data"]["addMcpServer"]] == await nodes(api, "mcpServers", "id")
