"""The SDK's Bedrock and Vertex clients, and the API's less common answers, all on loopback."""

from datetime import datetime, timedelta
from email.utils import format_datetime

import anthropic
import pytest
from aiohttp import web

from nightdesk.errors import CannotStart
from nightdesk.providers import client_options
from nightdesk.scripted import Fault, call, http_error, play, reply, thinking
from tests.support.app import running_app, settings_for
from tests.support.marks import one_database
from tests.support.scenes import create_agent, fetch, nodes, publish, run_session
from tests.support.waiting import eventually

pytestmark = one_database

BEDROCK = {
    "model_provider": "bedrock",
    "model": "eu.anthropic.claude-sonnet-5-6",
    "aws_region": "eu-west-1",
    "aws_access_key_id": "DUMMYKEY",
    "aws_secret_access_key": "dummy-secret",
}
VERTEX = {
    "model_provider": "vertex",
    "model": "claude-haiku-4-5@20251001",
    "vertex_region": "europe-west1",
    "vertex_project": "dummy-project",
    "vertex_access_token": "dummy-token",
}


def through(cloud, database_url, model):
    addresses = {"bedrock_base_url": model.url, "vertex_base_url": f"{model.url}/v1"}
    return running_app(database_url, model.url, **cloud, **addresses)


@pytest.mark.parametrize(
    ("cloud", "credential"),
    [(BEDROCK, "AWS4-HMAC-SHA256 Credential=DUMMYKEY/"), (VERTEX, "Bearer dummy-token")],
    ids=["bedrock", "vertex"],
)
async def test_a_session_runs_through_a_cloud(database_url, model, cloud, credential):
    async with through(cloud, database_url, model) as app:
        api = await app.new_organization()
        await create_agent(api, auto=["notifyTeam"])
        script = play([thinking("Nötig."), call("notifyTeam", text="Pool")])
        assert (await run_session(api, model, script))["status"] == "COMPLETED"
        assert await nodes(api, "teamNotices", "text") == [{"text": "Pool"}]
    assert [each.model for each in model.requests] == [cloud["model"]] * 2
    headers = model.requests[0].headers
    assert headers["authorization"].startswith(credential) and "x-api-key" not in headers


async def test_events_wait_while_a_cloud_gives_no_token(database_url, model, monkeypatch):
    async def refuse(_):
        raise RuntimeError("refused: dummy-token")

    monkeypatch.setattr(anthropic.AsyncAnthropicVertex, "_ensure_access_token", refuse)
    async with through(VERTEX, database_url, model) as app:
        api = await app.new_organization()
        await create_agent(api)
        await publish(api)
        failed = await eventually(
            lambda: nodes(api, "sessions(filter: {statuses: [FAILED]})", "failure error")
        )
    assert failed[0]["failure"] == "PROVIDER_UNAVAILABLE"
    assert "credentials" in failed[0]["error"] and "dummy-token" not in failed[0]["error"]


def test_a_cloud_names_the_setting_that_it_lacks(database_url):
    for cloud, name, variable in [
        (BEDROCK, "model", "NIGHTDESK_MODEL"),
        (VERTEX, "vertex_project", "ANTHROPIC_VERTEX_PROJECT_ID"),
    ]:
        others = {key: value for key, value in cloud.items() if key != name}
        with pytest.raises(CannotStart, match=f"{variable}: is required"):
            client_options(settings_for(database_url, None, **others))


def answer(status, body, headers):
    async def respond(_):
        return web.json_response(body, status=status, headers=headers)

    return Fault(str(status), respond)


async def event_after(app, api, model, *faults):
    """An event whose model calls fail in these ways, and then succeed."""
    faults = list(faults)
    model.script = lambda request: faults.pop(0) if faults else play()(request)
    await create_agent(api)
    event_id = await publish(api)

    async def processed():
        app.clock.advance(seconds=2)
        selection = "status failedAttempts sessions { failure error createdAt }"
        event = await fetch(api, "event", event_id, selection)
        return event["status"] in ("PROCESSED", "SKIPPED") and event

    return await eventually(processed)


async def test_a_wrong_model_or_a_held_account_costs_no_attempt(app, api, model):
    back_at = app.clock.now().replace(microsecond=0) + timedelta(seconds=20)
    event = await event_after(
        app,
        api,
        model,
        answer(503, {}, {"retry-after": format_datetime(back_at, usegmt=True)}),
        answer(503, {}, {"retry-after": "soon"}),
        http_error(404, "model: claude-sonet", retry_after=1.5),
        http_error(400, error_code="organization_on_hold"),
        http_error(400, error_code="cmek_key_disabled"),
    )
    assert event["failedAttempts"] == 0
    assert [each["failure"] for each in event["sessions"]] == ["PROVIDER_UNAVAILABLE"] * 5 + [None]
    assert datetime.fromisoformat(event["sessions"][1]["createdAt"]) >= back_at


async def test_bedrocks_errors_are_read_in_its_own_shape(database_url, model):
    """Names and statuses are those of InvokeModel in botocore's model of the service."""
    unavailable = "PROVIDER_UNAVAILABLE"
    errors = [
        (403, "AccessDeniedException", "Message", "No access to the model.", unavailable),
        (400, "ServiceQuotaExceededException", "message", "Over the quota.", unavailable),
        (400, "ValidationException", "message", "The model identifier is invalid.", unavailable),
        (400, "ValidationException", "message", "Input is too long.", "ERROR"),
    ]
    faults = (
        answer(status, {key: words}, {"x-amzn-errortype": f"{name}:detail"})
        for status, name, key, words, _ in errors
    )
    async with through(BEDROCK, database_url, model) as app:
        event = await event_after(app, await app.new_organization(), model, *faults)
    assert [(each["failure"], each["error"]) for each in event["sessions"][:-1]] == [
        (failure, f"The provider answered {status}. {words}")
        for status, _, _, words, failure in errors
    ]


async def test_the_cache_reaches_back_over_many_calls_and_a_broken_schema_runs_none(api, model):
    await create_agent(api, auto=["listProperties", "notifyTeam"])
    many = [call("listProperties", limit=number + 1) for number in range(12)]
    broken = reply(call("notifyTeam", text="Pool"), stop_reason="schema_enforcement_failed")
    session = await run_session(api, model, play(many, broken), payload={"text": "word " * 4000})
    assert "broke a schema" in session["error"]
    assert await nodes(api, "teamNotices", "text") == []
    briefing, _, results = model.requests[1].messages
    assert all("cache_control" in each["content"][-1] for each in (briefing, results))
