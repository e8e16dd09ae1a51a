import asyncio
import json

import anthropic
import pytest
from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex

from nightdesk.scripted import (
    Reply,
    ScriptedModel,
    call,
    closed_connection,
    half_reply,
    hang,
    html_page,
    http_error,
    play,
    reply,
    say,
    spend_cap,
)
from tests.scripted.conversation import HELLO, MODEL, ask, assistant, result, text, tool, user
from tests.support.waiting import eventually


async def test_a_conversation_plays_turn_by_turn(model, sdk):
    async def report(request):
        return say(f"Made {request.results[0].content['id']}")

    model.script = play([call("createTask", name="Towels"), call("lockDoor")], report)
    first = await ask(sdk)
    create, lock = first.content
    assert (first.stop_reason, create.input) == ("tool_use", {"name": "Towels"})

    answers = user(result(create.id, '{"id": 7}'), result(lock.id, [text("Jam")], is_error=True))
    history = [HELLO, assistant(*first.content), answers]
    second = await ask(sdk, *history)
    assert (second.stop_reason, second.content[0].text) == ("end_turn", "Made 7")
    assert [(r.name, r.content, r.is_error) for r in model.requests[1].results] == [
        ("createTask", {"id": 7}, False),
        ("lockDoor", "Jam", True),
    ]

    third = await ask(sdk, *history, assistant(*second.content), HELLO)
    assert third.content[0].text == "Done."
    assert [request.turn for request in model.requests] == [0, 1, 2]


async def test_a_request_is_recorded_in_parts(model, sdk):
    events = [{"id": "1", "payload": {"body": "\n# Events\n[]"}}]
    briefing = f"A memory:\n# Events\nnone\n\n# Events\n{json.dumps(events)}"
    await ask(sdk, user(text(briefing)), system=[text("One"), text("Two")], tools=[tool()])
    await ask(sdk)

    request, plain = model.requests
    assert (request.model, request.system) == (MODEL, "One\n\nTwo")
    assert (request.tools, request.tool_names) == ([tool()], ["lockDoor"])
    assert (request.briefing, request.events) == (briefing, events)
    assert request.messages == [user(text(briefing))]
    assert (plain.system, plain.tools, plain.events, plain.results) == ("", [], [], [])


async def test_recording_can_be_turned_off(model, sdk):
    model.record = False
    await ask(sdk)
    assert (model.requests, model.request_count) == ([], 1)


async def test_a_script_chooses_the_stop_reason_and_usage(model, sdk):
    usage = {"input_tokens": 70, "output_tokens": 5, "cache_read_input_tokens": None}
    model.script = play(reply(call("lockDoor"), stop_reason="max_tokens", usage=usage))
    message = await ask(sdk)
    assert (message.stop_reason, message.usage.cache_read_input_tokens) == ("max_tokens", None)
    assert model.totals.total_tokens == 75

    model.script = play(Reply([say("Cut")], stop_reason=None))
    assert (await ask(sdk)).stop_reason is None


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (http_error(401), anthropic.AuthenticationError),
        (http_error(429), anthropic.RateLimitError),
        (http_error(500), anthropic.InternalServerError),
        (http_error(529), anthropic.OverloadedError),
        (spend_cap(), anthropic.EnforcedSpendLimitReachedError),
        (spend_cap(self_set=True), anthropic.BadRequestError),
        (half_reply(), anthropic.APIConnectionError),
        (closed_connection(), anthropic.APIConnectionError),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
async def test_a_fault_raises_its_error_in_the_sdk(model, sdk, caplog, fault, raised):
    model.script = play(fault)
    with pytest.raises(raised):
        await ask(sdk)
    assert (model.rejections, model.totals.total_tokens, caplog.text) == ([], 0, "")


async def test_an_error_carries_its_type_and_retry_after(model, sdk):
    model.script = play(http_error(429, retry_after=7))
    with pytest.raises(anthropic.RateLimitError) as caught:
        await ask(sdk)
    assert caught.value.type == "rate_limit_error"
    assert caught.value.response.headers["retry-after"] == "7"


async def test_a_web_page_comes_with_status_200(model, sdk):
    model.script = play(html_page())
    assert (await ask(sdk)).startswith("<!doctype html>")


async def test_a_hang_lasts_until_the_client_gives_up(model, sdk):
    model.script = play(hang())
    with pytest.raises(anthropic.APITimeoutError):
        await ask(sdk, timeout=0.1)


async def test_the_server_stops_while_a_call_hangs(sdk):
    async with ScriptedModel(play(hang())) as model:
        waiting = asyncio.create_task(ask(sdk.with_options(base_url=model.url)))
        await eventually(lambda: model.requests)
    with pytest.raises(anthropic.APIConnectionError):
        await waiting


async def test_a_failure_in_the_script_is_not_lost(sdk):
    with pytest.raises(IndexError):
        async with ScriptedModel(lambda request: request.results[0]) as model:
            with pytest.raises(anthropic.InternalServerError, match="IndexError"):
                await ask(sdk.with_options(base_url=model.url))


@pytest.mark.parametrize(
    ("client_type", "settings", "name"),
    [
        (AsyncAnthropic, {"auth_token": "scripted"}, MODEL),
        (
            AsyncAnthropicBedrock,
            {"api_key": "scripted", "aws_region": "us-east-1"},
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-v1:0",
        ),
        (
            AsyncAnthropicVertex,
            {"access_token": "scripted", "region": "global", "project_id": "rentals"},
            "claude-sonnet-5-6@default",
        ),
    ],
)
async def test_each_provider_s_client_is_served(model, client_type, settings, name):
    async with client_type(base_url=model.url, max_retries=0, **settings) as client:
        message = await ask(client, model=name)
    assert (message.content[0].text, model.requests[0].model) == ("Done.", name)
