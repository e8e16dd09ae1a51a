import aiohttp
import anthropic
import pytest

from nightdesk.scripted import call, play, reply, say, thinking
from tests.scripted.conversation import (
    BREAKPOINT,
    HELLO,
    ask,
    assistant,
    result,
    text,
    tool,
    use,
    user,
)

CALLED = [HELLO, assistant(use("a"))]
MARKED = text("Rules", cache_control=BREAKPOINT)
HOUR = {**BREAKPOINT, "ttl": "1h"}

INVALID = [
    ("must start with a tool_result", {"messages": [*CALLED, HELLO]}),
    ("must start with a tool_result", {"messages": [*CALLED, user(text("Hi"), result("a"))]}),
    ("tool_use b", {"messages": [HELLO, assistant(use("a"), use("b")), user(result("a"))]}),
    ("no tool_result follows", {"messages": CALLED}),
    ("no tool_use awaits", {"messages": [user(result("a"))]}),
    ("no tool_use awaits", {"messages": [*CALLED, user(result("a"), result("a"))]}),
    ("must be unique", {"messages": [*CALLED, user(result("a")), assistant(use("a"))]}),
    ("is_error", {"messages": [*CALLED, user(result("a", "", is_error=True))]}),
    ("empty or blank", {"messages": [*CALLED, user(result("a", [text("")]))]}),
    ("empty or blank", {"messages": [user(text(" \n"))]}),
    ("empty or blank", {"messages": [{"role": "user", "content": ""}]}),
    ("empty or blank", {"system": [text("")]}),
    ("cannot be empty", {"messages": [HELLO, assistant(), HELLO]}),
    ("length >= 1", {"messages": []}),
    ("first message", {"messages": [assistant(text("Hi")), HELLO]}),
    ("prefilled", {"messages": [HELLO, assistant(text("{"))]}),
    ("unknown field `note`", {"messages": [user(text("Hi", note=1))]}),
    ("name", {"tools": [tool("lock.door")]}),
    ("name", {"tools": [tool("lock\n")]}),
    ("name", {"tools": [tool("x" * 65)]}),
    ("must be unique", {"tools": [tool(), tool()]}),
    ("type 'object'", {"tools": [tool(input_schema={"type": "array"})]}),
    *(
        ("root cannot have", {"tools": [tool(input_schema={"type": "object", keyword: []})]})
        for keyword in ("anyOf", "oneOf", "allOf")
    ),
    ("must match", {"tools": [tool(input_schema={"type": "object", "properties": {"a b": {}}})]}),
    ("may be strict", {"tools": [tool(f"tool{n}", strict=True) for n in range(43)]}),
    ("forced", {"tools": [tool()], "tool_choice": {"type": "any"}}),
    ("forced", {"tools": [tool()], "tool_choice": {"type": "tool", "name": "lockDoor"}}),
    ("at most 4", {"system": [MARKED] * 5}),
    ("at most 4", {"system": [MARKED] * 4, "cache_control": BREAKPOINT}),
    ("1h cannot come after", {"system": [MARKED], "cache_control": HOUR}),
    ("another ttl", {"messages": [user(MARKED)], "cache_control": HOUR}),
    ("temperature", {"extra_body": {"temperature": 0}}),
    ("max_tokens", {"max_tokens": 0}),
    ("unstreamed", {"stream": True}),
    ("too long", {"system": "word" * 200_000}),
]


@pytest.mark.parametrize(("reason", "options"), INVALID, ids=[reason for reason, _ in INVALID])
async def test_an_invalid_request_gets_400_and_never_reaches_the_script(
    model, sdk, reason, options
):
    with pytest.raises(anthropic.BadRequestError) as caught:
        await ask(sdk, **options)
    assert reason in caught.value.api_message
    assert (model.rejections, model.requests) == ([caught.value.api_message], [])


async def test_a_request_at_every_limit_is_accepted(sdk):
    tools = [tool(f"{n:064}", strict=True) for n in range(20)]
    message = await ask(
        sdk,
        *CALLED,
        user(result("a", ""), text("And?")),
        tools=tools,
        tool_choice={"type": "auto"},
        system=[MARKED] * 3,
        cache_control=BREAKPOINT,
    )
    assert message.stop_reason == "end_turn"


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({}, b"{}", 401),
        ({"x-api-key": "scripted"}, b"{", 400),
        ({"x-api-key": "scripted"}, b'{"model": "\xff"}', 400),
        ({"x-api-key": "scripted"}, rb'{"model": "\ud800"}', 400),
    ],
)
async def test_what_no_sdk_would_send_is_refused(model, headers, body, status):
    url = f"{model.url}/v1/messages"
    async with aiohttp.request("POST", url, data=body, headers=headers) as response:
        assert (response.status, (await response.json())["type"]) == (status, "error")


async def test_a_paused_turn_can_be_sent_back(model, sdk):
    model.script = play(reply(thinking("Hmm"), say("One moment"), stop_reason="pause_turn"))
    paused = await ask(sdk)
    assert (await ask(sdk, HELLO, assistant(*paused.content))).stop_reason == "end_turn"


@pytest.fixture
async def follow_up(model, sdk):
    """Sends back a turn that thought and then called a tool, with any part of it changed."""
    model.script = play([thinking("Lock it"), call("lockDoor")])
    first = await ask(sdk, system="Rules", tools=[tool()])
    signed, called = (block.to_dict() for block in first.content)

    async def send(opening=HELLO, thought=lambda block: [block], **changes):
        turn, answer = assistant(*thought(signed), called), user(result(called["id"]))
        options = {"system": "Rules", "tools": [tool()], **changes}
        return await ask(sdk, opening, turn, answer, **options)

    return send


async def test_thinking_is_accepted_back_though_breakpoints_move(follow_up):
    message = await follow_up(system=[MARKED], opening={"role": "user", "content": "Hello"})
    assert message.stop_reason == "end_turn"


@pytest.mark.parametrize(
    "change",
    [
        {"system": "Other rules"},
        {"tools": [tool(), tool("unlockDoor")]},
        {"opening": user(text("Goodbye"))},
        {"thought": lambda block: [{**block, "thinking": "Open it"}]},
        {"thought": lambda block: [{**block, "signature": "forged"}]},
        {"thought": lambda block: []},
    ],
)
async def test_thinking_is_bound_to_its_conversation(follow_up, change):
    with pytest.raises(anthropic.BadRequestError, match="thinking block"):
        await follow_up(**change)
