"""Reads a Messages API reply, and says whether it can be acted on."""

import json
from typing import Annotated, Any

import msgspec

from domain.sessions.records import Tokens
from domain.sessions.steps import Reply, ToolCall

_FINAL = ("end_turn", "stop_sequence")
_MALFORMED = "The model's reply was malformed."
_PROBLEMS = {
    "max_tokens": "The model's reply was cut short, so none of its calls ran.",
    "refusal": "The model refused to answer.",
    "schema_enforcement_failed": "The model's reply broke a schema, so none of its calls ran.",
    "model_context_window_exceeded": "The conversation no longer fits the model's context.",
}

_TokenCount = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class _Usage(msgspec.Struct):
    input_tokens: _TokenCount
    output_tokens: _TokenCount
    cache_read_input_tokens: _TokenCount | None = None
    cache_creation_input_tokens: _TokenCount | None = None

    def tokens(self) -> Tokens:
        read, written = self.cache_read_input_tokens, self.cache_creation_input_tokens
        return Tokens(self.input_tokens, read or 0, written or 0, self.output_tokens)


class _Message(msgspec.Struct):
    usage: _Usage
    content: msgspec.Raw = msgspec.Raw(b"null")
    stop_reason: str | None = None


class _Block(msgspec.Struct):
    type: str
    text: Any = ""
    id: str = ""
    name: Any = ""
    input: Any = None


class Malformed(Exception):
    """The body is not a message at all, so not even its cost is known."""


_decode_message = msgspec.json.Decoder(_Message).decode


def read_reply(body: bytes) -> Reply:
    try:
        message = _decode_message(body)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        message = _leniently(body)
    tokens = message.usage.tokens()
    stop_reason = message.stop_reason and ascii(message.stop_reason)[1:-1][:100]  # Fit to store.
    try:
        content, text, calls = _read_content(bytes(message.content).decode(errors="replace"))
    except (ValueError, RecursionError, msgspec.ValidationError):
        return Reply("[]", None, [], stop_reason, tokens, problem=_MALFORMED)
    if problem := _problem(stop_reason, calls, content):
        return Reply(content, text, calls, stop_reason, tokens, problem=problem)
    to_run = calls if stop_reason == "tool_use" else []
    return Reply(content, text, to_run, stop_reason, tokens, is_final=stop_reason in _FINAL)


def _read_content(content: str) -> tuple[str, str | None, list[ToolCall]]:
    """The blocks as they can be sent back, what the model wrote in them, and its calls."""
    parsed = json.loads(content)
    blocks = msgspec.convert(parsed, list[_Block])
    texts = [str(block.text).strip() for block in blocks if block.type == "text"]
    if not all(texts):  # The API refuses a blank text block, even one that it sent.
        content = json.dumps(
            [each for each in parsed if each["type"] != "text" or str(each.get("text", "")).strip()]
        )
    text = "\n\n".join(filter(None, texts)).encode(errors="replace").decode() or None
    calls = [
        ToolCall(each.id, str(each.name), each.input) for each in blocks if each.type == "tool_use"
    ]
    return content, text, calls


def _leniently(body: bytes) -> _Message:
    """A NaN or half a surrogate pair in one call must not lose the other calls, or the bill."""
    try:
        fields = json.loads(body)
        fields["content"] = msgspec.Raw(json.dumps(fields.get("content")))
        return msgspec.convert(fields, _Message)
    except (ValueError, TypeError, AttributeError, RecursionError, msgspec.ValidationError):
        raise Malformed from None


def _problem(stop_reason: str | None, calls: list[ToolCall], content: str) -> str | None:
    ids = {call.id for call in calls if call.id.isascii()} - {""}
    match stop_reason:
        case "tool_use" if calls and len(ids) == len(calls):
            return None
        case "pause_turn" if not calls and content != "[]":
            return None
        case "tool_use" | "pause_turn":
            return _MALFORMED
        case _ if stop_reason in _FINAL:
            return None
    return _PROBLEMS.get(
        stop_reason or "", f"The model stopped for an unknown reason ({stop_reason})."
    )
