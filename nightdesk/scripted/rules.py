"""What the real API refuses in a request whose shape is right."""

import re
from collections.abc import Iterable

from nightdesk.scripted.wire import Body, Message, Rejected, Text, Tool, ToolResult, ToolUse

MAX_STRICT_TOOLS = 20
PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")


def check_options(body: Body) -> None:
    if body.stream:
        raise Rejected("stream: the scripted model gives unstreamed replies only")
    if body.tool_choice and body.tool_choice.get("type") not in ("auto", "none"):
        raise Rejected("tool_choice: this model cannot be forced to use a tool")


def check_tools(tools: list[Tool]) -> None:
    if len({tool.name for tool in tools}) < len(tools):
        raise Rejected("tools: names must be unique")
    if sum(tool.strict for tool in tools) > MAX_STRICT_TOOLS:
        raise Rejected(f"tools: at most {MAX_STRICT_TOOLS} may be strict")
    for index, tool in enumerate(tools):
        where, schema = f"tools.{index}.input_schema", tool.input_schema
        if schema.get("type") != "object":
            raise Rejected(f"{where}: the root must have the type 'object'")
        if schema.keys() & {"anyOf", "oneOf", "allOf"}:
            raise Rejected(f"{where}: the root cannot have anyOf, oneOf or allOf")
        properties = schema.get("properties") or {}
        if not isinstance(properties, dict) or not all(map(PROPERTY_NAME.fullmatch, properties)):
            raise Rejected(f"{where}.properties: names must match {PROPERTY_NAME.pattern}")


def check_texts(where: str, blocks: Iterable[object]) -> None:
    for block in blocks:
        if isinstance(block, Text) and not block.text.strip():
            raise Rejected(f"{where}: a text block cannot be empty or blank")
        if isinstance(block, ToolResult):
            if block.is_error and not block.content:
                raise Rejected(f"{where}: a tool_result with is_error cannot be empty")
            if isinstance(block.content, list):
                check_texts(where, block.content)


def check_messages(messages: list[Message]) -> None:
    if messages[0].role != "user":
        raise Rejected("messages.0: the first message must be the user's")
    used_ids: set[str] = set()
    unanswered: list[str] = []
    for index, message in enumerate(messages):
        where, blocks = f"messages.{index}", message.blocks
        if not blocks:
            raise Rejected(f"{where}: content cannot be empty")
        check_texts(where, blocks)
        _check_results(where, message, unanswered)
        unanswered = [block.id for block in blocks if isinstance(block, ToolUse)]
        if unanswered and message.role != "assistant":
            raise Rejected(f"{where}: only the assistant's messages can hold tool_use blocks")
        for call_id in unanswered:
            if call_id in used_ids:
                raise Rejected(f"{where}: tool_use ids must be unique, and {call_id} repeats")
            used_ids.add(call_id)
    if unanswered:
        raise Rejected(f"messages: no tool_result follows the tool_use {unanswered[0]}")


def _check_results(where: str, message: Message, call_ids: list[str]) -> None:
    """A message opens with one result for each call of the message before, and has no others."""
    blocks = message.blocks
    opening = blocks[: len(call_ids)] if message.role == "user" else []
    missing = set(call_ids) - {b.tool_use_id for b in opening if isinstance(b, ToolResult)}
    if missing:
        raise Rejected(f"{where}: must start with a tool_result for the tool_use {min(missing)}")
    for block in blocks[len(call_ids) :]:
        if isinstance(block, ToolResult):
            raise Rejected(f"{where}: no tool_use awaits the tool_result {block.tool_use_id}")
