"""Metrics, traces and logs, read as a scraper, a collector and a log shipper read them."""

import asyncio
import json
import logging
import subprocess
import sys

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from domain.errors import OutcomeUnknown
from domain.operations.definition import Outside
from nightdesk.scripted import call, http_error, play, say
from nightdesk.telemetry.logs import _Json
from nightdesk.telemetry.metrics import serving_metrics
from tests.support.app import running_app
from tests.support.client import Client
from tests.support.marks import one_database
from tests.support.processes import Install
from tests.support.scenes import create, create_agent, publish, run_session, settled
from tests.support.servers import free_port
from tests.support.waiting import eventually

SECRET = "sesame-4711"


async def scrape(port):
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}/metrics") as response:
        families = text_string_to_metric_families(await response.text())
    return {
        (
            each.name.removeprefix("nightdesk_"),
            *(v for _, v in sorted(each.labels.items())),
        ): each.value
        for family in families
        for each in family.samples
    }


@pytest.fixture
async def collector():
    async def receive(request):
        server.bodies.append(await request.read())
        return web.Response(content_type="application/x-protobuf")

    app = web.Application()
    app.router.add_post("/v1/traces", receive)
    async with TestServer(app, host="127.0.0.1") as server:
        server.bodies = []
        yield server


def spans_in(bodies):
    return [
        span
        for body in bodies
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]


def attributes(span):
    return {
        each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes
    }


async def test_metrics_count_what_waits_and_what_was_spent(app, api, model):
    port, org = free_port(), api.actor.organization_id
    other = (await app.new_organization("Other", "other@example.com")).actor.organization_id
    agent = await create_agent(api, ask=["notifyTeam"], model="sonnet")
    await run_session(api, model, play(call("notifyTeam", text="Pool")))
    await run_session(api, model, lambda _: http_error(500))
    await api.mutate("updateAgent", agentId=agent, status="PAUSED")
    await publish(api)
    app.clock.advance(seconds=15)

    settings = app.runtime.settings.model_copy(update={"metrics_port": port})
    async with serving_metrics(app.runtime._replace(settings=settings)):
        found = await scrape(port)
    assert found["waiting_events", org] == found["pending_actions", org] == 1
    assert found["oldest_pending_action_seconds", org] > found["oldest_waiting_event_seconds", org]
    assert found["oldest_waiting_event_seconds", org] >= 15
    assert found["waiting_events", other] == found["running_sessions", org] == 0
    assert found["sessions_total", "sonnet", org] == 4
    assert found["recently_failed_sessions", "ERROR", org] == 3
    assert found["tokens_total", "output", "sonnet", org] == model.totals.output_tokens
    assert found["workers",] == found["database_up",] == 1
    async with api.http.get(f"{app.url}/metrics", headers=api.headers) as response:
        assert "nightdesk_" not in await response.text()


@one_database
async def test_a_trace_runs_from_the_request_to_each_tool(database_url, model, collector):
    endpoint, traces = str(collector.make_url("")), [f"{n:032x}" for n in (1, 2, 3)]
    publishing = """mutation Report($events: [EventInput!]!) {
      publishEvents(input: {events: $events}) { id } }"""
    async with running_app(database_url, model.url, otlp_endpoint=endpoint) as app:
        api = await app.new_organization()
        agent = await create_agent(api, auto=["notifyTeam"], batchWindowSeconds=60)
        model.script = play([call("notifyTeam", text=SECRET), call(SECRET)], say(SECRET))
        events = {"events": [{"type": "custom.ping", "payload": {"code": SECRET}}]}
        # At once, so that they share a commit.
        answers = await asyncio.gather(
            *(
                api.raw(publishing, events, {"traceparent": f"00-{each}-00000000000000aa-01"})
                for each in traces
            )
        )
        app.clock.advance(seconds=61)
        [session] = (await settled(api, answers[0]["data"]["publishEvents"][0]["id"]))["sessions"]

    spans = spans_in(collector.bodies)
    requests = {each.span_id: each for each in spans if each.name == "mutation Report"}
    assert sorted(each.trace_id.hex() for each in requests.values()) == traces
    [run] = [each for each in spans if each.name == "invoke_agent"]
    assert {run.parent_span_id, *(each.span_id for each in run.links)} == requests.keys()
    assert attributes(run)["gen_ai.agent.id"] == agent
    assert attributes(run)["gen_ai.conversation.id"] == session["id"]
    first, tool, refused, last = (each for each in spans if each.parent_span_id == run.span_id)
    assert (first.name, tool.name) == ("chat claude-sonnet-5-6", "execute_tool notifyTeam")
    assert attributes(tool)["nightdesk.action.execution_status"] == "SUCCEEDED"
    assert (refused.name, attributes(refused)["error.type"]) == ("execute_tool", "REFUSED")
    counted = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")
    used = sum(attributes(each)[name] for each in (first, last) for name in counted)
    assert used == session["totalTokens"]
    assert SECRET.encode() not in b"".join(collector.bodies)


@one_database
async def test_an_unconfirmed_unlock_shows_in_its_trace(
    database_url, model, collector, monkeypatch
):
    async def send(_):
        raise OutcomeUnknown(SECRET)

    async def unlock(work, device):
        return Outside(send, device)

    monkeypatch.setattr("domain.rentals.commands.unlock", unlock)
    async with running_app(
        database_url, model.url, otlp_endpoint=str(collector.make_url(""))
    ) as app:
        api = await app.new_organization()
        home = await create(api, "Property", name="Larch")
        lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home)
        await create_agent(api, auto=["unlockDevice"])
        await run_session(api, model, play(call("unlockDevice", deviceId=lock)))
    spans = {each.name: each for each in spans_in(collector.bodies)}
    assert spans["send unlockDevice"].parent_span_id == spans["invoke_agent"].span_id
    assert attributes(spans["send unlockDevice"])["error.type"] == "UNKNOWN"
    assert SECRET.encode() not in b"".join(collector.bodies)


async def test_processes_log_json_and_serve_metrics_of_their_own(tmp_path, model, redis):
    ports = [free_port(), free_port()]
    env = {"NIGHTDESK_LOG_LEVEL": "debug", "NIGHTDESK_RETRY_SECONDS": 0}
    async with Install(tmp_path, model_url=model.url, redis_url=redis.url, env=env) as install:
        worker = await install.worker(env={"NIGHTDESK_METRICS_PORT": ports[0]})
        owner, server = await asyncio.gather(
            install.init(), install.serve(env={"NIGHTDESK_METRICS_PORT": ports[1]})
        )
        async with Client(server.url, owner["apiKey"]) as api:
            await create(api, "Property", name="Larch", wifiPassword=SECRET)
            agent = await create_agent(api)
            session = await run_session(api, model, lambda _: http_error(400, SECRET))
            async with api.subscribe("subscription { pendingActions { kind } }") as stream:
                await stream.next()
                assert [(await scrape(each))["open_sockets",] for each in ports] == [0, 1]
        await eventually(lambda: worker.log.count("The session is over") == 3)

    log = worker.log + server.log
    lines = [json.loads(each) for each in log.splitlines()]
    failed = [each for each in lines if each["message"] == "The model call failed: ERROR"][-1]
    ids = failed["organization_id"], failed["agent_id"], failed["session_id"]
    assert ids == (owner["organizationId"], agent, session["id"])
    assert SECRET not in log and owner["apiKey"] not in log


def test_a_logged_exception_shows_where_but_not_what():
    try:
        try:
            int(SECRET)
        except ValueError as error:
            raise ExceptionGroup(SECRET, [KeyError(SECRET)]) from error
    except ExceptionGroup:
        details = f"It failed\nfuture: <Task exception={SECRET}>"
        record = logging.LogRecord("asyncio", logging.ERROR, "", 0, details, (), sys.exc_info())
    line = _Json().format(record)
    assert SECRET not in line
    assert all(each in line for each in ("ValueError", "KeyError", "test_telemetry.py"))


def test_with_tracing_off_its_sdk_is_not_loaded():
    check = """
import sys, nightdesk.commands.serve, workers.worker
optional = ("opentelemetry.sdk", "boto", "google.auth")
print([each for each in sys.modules if each.startswith(optional)])
"""
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"
