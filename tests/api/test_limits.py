"""What users really bring fits. Past a limit, the answer is quick, cheap and names it."""

import asyncio
import json
import resource

import aiohttp
import psutil
import pytest

from domain import limits
from nightdesk.scripted import call, play, reply, say
from tests.access.walk import codes
from tests.support.client import ApiError, Client
from tests.support.marks import one_database
from tests.support.processes import Install
from tests.support.scenes import create_agent, key_with, publish, run_session, settled
from tests.support.waiting import eventually

PUBLISH = "mutation($events: [EventInput!]!) { publishEvents(input: {events: $events}) { id } }"
PENDING = "subscription { pendingActions { kind } }"
SPARE_MEMORY, CPU_SECONDS, SECONDS = 400_000_000, 5, 30


def test_a_body_has_room_for_the_largest_file_and_the_largest_batch_of_events():
    assert (
        max(limits.CSV_CHARACTERS, limits.EVENTS_PER_PUBLISH * limits.PAYLOAD_BYTES)
        < limits.BODY_BYTES
    )


def body(query, **variables):
    return json.dumps({"query": query, "variables": variables}).encode()


def with_payload(text):
    return body(PUBLISH, events=[{"type": "custom.a", "payload": "?"}]).replace(b'"?"', text)


def too_much():
    """Each request, with the words that name its limit."""
    doubling = " ".join(f"fragment F{n} on Query {{ ...F{n + 1} ...F{n + 1} }}" for n in range(40))
    pages = """query($n: Int = 250) { properties(first: $n) { ...Stays } }
        fragment Stays on PropertyConnection { nodes { reservations(last: $n) { nodes {
            id guestName status channel } } } }"""
    deep = "{ session(id: 1) { " + "retryOf { " * 20 + "id" + "}" * 22
    aliases = " ".join(f"a{n}: __typename" for n in range(limits.QUERY_ALIASES + 1))
    yield b" " * (limits.BODY_BYTES + 1), f"{limits.BODY_BYTES:,} bytes"
    yield with_payload(b"[" + b"{}," * 8_000_000 + b"0]"), f"{limits.JSON_VALUES:,} JSON values"
    yield with_payload(b"[" + b'"",' * 2_000_000 + b"0]"), f"{limits.JSON_VALUES:,} JSON values"
    for depth in (limits.JSON_DEPTH, 100_000):
        yield with_payload(b"[" * depth + b"]" * depth), f"{limits.JSON_DEPTH} levels"
    yield body("{ __typename }" + " " * limits.QUERY_CHARACTERS), "1,000,000 characters"
    yield body("{" + "a " * 400_000 + "}"), f"{limits.QUERY_TOKENS:,} tokens"
    yield (
        body("{" + "__typename " * (limits.QUERY_SELECTIONS + 1) + "}"),
        f"{limits.QUERY_SELECTIONS:,} selections",
    )
    yield body(f"{{ ...F0 }} {doubling} fragment F40 on Query {{ __typename }}"), "selections"
    yield body(deep), f"{limits.QUERY_DEPTH} levels"
    yield body("{a" * 10_000 + "}" * 10_000), f"{limits.QUERY_DEPTH} levels"
    yield body("{ node(id: " + "[" * 10_000 + "]" * 10_000 + ") { id } }"), "levels"
    yield body(f"{{ {aliases} }}"), f"{limits.QUERY_ALIASES} aliases"
    yield body(pages), f"cost {limits.QUERY_COST:,}"
    yield body(pages.replace(" = 250", ""), n=250), f"cost {limits.QUERY_COST:,}"
    yield body(PUBLISH, events=[{"type": "custom.a"}] * 1001), "1000 items"
    yield with_payload(b'"' + b"x" * 10_000_000 + b'"'), f"{limits.PAYLOAD_BYTES:,} bytes"


async def test_past_a_limit_the_refusal_is_quick_and_cheap(tmp_path, model):
    async with Install(tmp_path, model_url=model.url, env={"ANTHROPIC_API_KEY": None}) as install:
        key = (await install.init())["apiKey"]
        server = await install.serve()
        process = psutil.Process(server.pid)
        cap = process.memory_info().data + SPARE_MEMORY
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (cap, cap))

        async def send(client, data):
            headers = client.headers | {"content-type": "application/json"}
            async with (
                asyncio.timeout(SECONDS),
                client.http.post(client.url, data=chunks(data), headers=headers) as response,
            ):
                return await response.json()

        async def chunks(data):
            for start in range(0, len(data), 2**20):
                yield data[start : start + 2**20]

        async with Client(server.url, key) as api:
            for data, words in too_much():
                spent = process.cpu_times().user
                [error] = (await send(api, data))["errors"]
                assert process.cpu_times().user - spent < CPU_SECONDS, words
                assert error["extensions"]["code"] == "LIMIT_EXCEEDED", (words, error)
                assert words in error["message"]
            assert codes(await send(api.with_key(None), b" " * 2_000_000)) == {"UNAUTHENTICATED"}

            async with api.http.ws_connect(api.url, protocols=["graphql-transport-ws"]) as socket:
                await socket.send_str(" " * (limits.SOCKET_MESSAGE_BYTES + 1))
                assert (await socket.receive(SECONDS)).data == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            writer.write(b"GET /graphql HTTP/1.1\r\nx: " + b"x" * limits.HEADER_BYTES)
            assert b"Headers hold 1,000,000 bytes" in await asyncio.wait_for(reader.read(), SECONDS)
            writer.close()

            events = [{"type": "custom.a", "payload": {"note": "x," * 1000}}] * 1000
            published = await send(api, body(PUBLISH, events=events))
            assert len(published["data"]["publishEvents"]) == 1000
            fifty = (f'm{n}: createDepartment(input: {{name: "D{n}"}}) {{ id }}' for n in range(50))
            assert len(await api.query(f"mutation {{ {' '.join(fifty)} }}")) == 50


async def test_waiting_events_are_limited_for_each_organization(app, api, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_EVENTS", 100)
    agent = await create_agent(api, status="PAUSED")
    first = [{"type": "custom.ping", "idempotencyKey": "first"}]
    await api.query(PUBLISH, events=first + [{"type": "custom.ping"}] * 99)
    error = await api.refused("publishEvents", events=[{"type": "custom.ping"}])
    assert (error.code, "100 waiting events" in error.message) == ("LIMIT_EXCEEDED", True)
    assert await api.query(PUBLISH, events=first), "A repeat adds nothing, so it is answered."
    assert await publish(await app.new_organization())

    await api.mutate("deleteAgent", agentId=agent)
    app.clock.advance(seconds=1)
    assert await publish(api)


@one_database
async def test_requests_and_subscriptions_are_limited_for_each_key(app, api, monkeypatch):
    other = await key_with(api, "view_agents")
    monkeypatch.setattr(limits, "SUBSCRIPTIONS_PER_KEY", 1)
    async with api.subscribe(PENDING) as first, other.subscribe(PENDING) as unrelated:
        await first.until("SYNCED")
        await unrelated.until("SYNCED")
        for transport in ("ws", "sse"):
            async with api.subscribe(PENDING, transport=transport) as second:
                with pytest.raises(ApiError, match=r"LIMIT_EXCEEDED.*1 open subscriptions"):
                    await second.next()

    async def is_let_in():
        async with api.subscribe(PENDING) as again:
            [message] = await asyncio.gather(again.next(), return_exceptions=True)
        return message == {"kind": "RESET"}

    await eventually(is_let_in)

    monkeypatch.setattr(limits, "REQUESTS_PER_SECOND", 2)
    answers = await asyncio.gather(*(api.raw("{ __typename }") for _ in range(30)))
    refusals = {each["errors"][0]["message"] for each in answers if codes(each)}
    assert refusals == {"A key may send 2 requests a second at most."}
    assert await other.query("{ __typename }")
    await eventually(lambda: _is_answered(api))


async def _is_answered(api):
    return not codes(await api.raw("{ __typename }"))


@one_database
async def test_lists_that_lead_back_to_themselves_are_cut_off(api, model, monkeypatch):
    await create_agent(api, auto=["getMyProfile"])
    script = play(reply(*(call("getMyProfile") for _ in range(50))), say("Done."))
    session = await run_session(api, model, script)
    circle = "actions { session { " * 4 + "id" + " } }" * 4
    monkeypatch.setattr(limits, "LISTED_RECORDS", 1000)
    answer = await api.raw(f'{{ session(id: "{session["id"]}") {{ {circle} }} }}')
    assert codes(answer) == {"LIMIT_EXCEEDED"}


@one_database
@pytest.mark.parametrize("transport", ["ws", "sse"])
async def test_a_subscriber_that_stops_reading_holds_up_nobody(app, api, model, transport):
    await create_agent(api, instructions="Be thorough. " * 7000, auto=["getMyProfile"])
    copies = " ".join(f"copy{n}: systemPrompt" for n in range(10))
    request = {"query": f"subscription {{ sessionProgress {{ session {{ {copies} }} }} }}"}
    light = "subscription { sessionProgress { kind } }"
    model.script = play(*[reply(*(call("getMyProfile") for _ in range(50)))] * 4, say("Done."))

    if transport == "ws":
        deaf = await api.http.ws_connect(api.url, protocols=["graphql-transport-ws"])
        await deaf.send_json({"type": "connection_init", "payload": api.headers})
        await deaf.receive()
        await deaf.send_json({"id": "1", "type": "subscribe", "payload": request})
        await deaf.receive()
    else:
        headers = api.headers | {"accept": "text/event-stream"}
        deaf = await api.http.post(api.url, json=request, headers=headers)
        await deaf.content.readuntil(b"data:")

    # Some 200 messages of a megabyte each are due to the one that does not read.
    before = psutil.Process().memory_info().rss
    async with api.subscribe(light) as listening:
        await listening.until("SYNCED")
        event = await publish(api)
        assert len(await listening.until("FINISHED")) > 200
    await settled(api, event, "id")
    assert psutil.Process().memory_info().rss - before < 80_000_000
    await api.close()
