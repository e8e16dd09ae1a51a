"""The SDK's Bedrock and Vertex clients, and the API's less common answers, all on loopback."""

import anthropic
import pytest

from nightdesk.errors import CannotStart
from nightdesk.providers import client_options
from nightdesk.scripted import call, http_error, play, reply, thinking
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


async def test_a_wrong_model_or_a_held_account_costs_no_attempt(app, api, model):
    faults = [
        http_error(404, "model: claude-sonet", retry_after=1.5),
        http_error(400, error_code="organization_on_hold"),
        http_error(400, error_code="cmek_key_disabled"),
    ]
    model.script = lambda request: faults.pop(0) if faults else play()(request)
    await create_agent(api)
    event_id = await publish(api)

    async def processed():
        app.clock.advance(seconds=1)
        event = await fetch(api, "event", event_id, "status failedAttempts sessions { failure }")
        return event["status"] in ("PROCESSED", "SKIPPED") and event

    event = await eventually(processed)
    assert event["failedAttempts"] == 0
    assert [each["failure"] for each in event["sessions"]] == ["PROVIDER_UNAVAILABLE"] * 3 + [None]


async def test_the_cache_reaches_back_over_many_calls_and_a_broken_schema_runs_none(api, model):
    await create_agent(api, auto=["listProperties", "notifyTeam"])
    many = [call("listProperties", limit=number + 1) for number in range(12)]
    broken = reply(call("notifyTeam", text="Pool"), stop_reason="schema_enforcement_failed")
    session = await run_session(api, model, play(many, broken), payload={"text": "word " * 4000})
    assert "broke a schema" in session["error"]
    assert await nodes(api, "teamNotices", "text") == []
    briefing, _, results = model.requests[1].messages
    assert all("cache_control" in each["content"][-1] for each in (briefing, results))
