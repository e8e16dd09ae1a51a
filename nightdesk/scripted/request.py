"""What a script is given: one request that passed every check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from nightdesk.scripted import wire

EVENTS_HEADING = "\n# Events\n"


@dataclass(frozen=True, slots=True)
class ToolResult:
    name: str
    """The tool that was called."""
    content: Any
    """Parsed if it is JSON, and otherwise the text."""
    is_error: bool
    tool_use_id: str


@dataclass
class Request:
    model: str
    system: str
    """The system prompt's text, with a blank line between blocks."""
    tools: list[wire.Object] = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    raw: bytes = field(repr=False)
    _messages: list[wire.Message]

    @cached_property
    def body(self) -> wire.Object:
        """The whole request as it was sent."""
        return msgspec.json.decode(self.raw, type=wire.Object)

    @property
    def messages(self) -> list[wire.Object]:
        return list(self.body["messages"])

    @property
    def tool_names(self) -> list[str]:
        return [tool["name"] for tool in self.tools]

    @property
    def turn(self) -> int:
        """How many turns the assistant has taken so far."""
        return sum(message.role == "assistant" for message in self._messages)

    @property
    def briefing(self) -> str:
        """The text of the first user message."""
        return _text(self._messages[0].content)

    @cached_property
    def events(self) -> list[wire.Object]:
        """The events that end the briefing, if it has any."""
        _, heading, line = f"\n{self.briefing}".rpartition(EVENTS_HEADING)
        return msgspec.json.decode(line, type=list[wire.Object]) if heading else []

    @cached_property
    def results(self) -> list[ToolResult]:
        """The tool results in the last user message."""
        blocks = (block for message in self._messages for block in message.blocks)
        names = {block.id: block.name for block in blocks if isinstance(block, wire.ToolUse)}
        last = next(message for message in reversed(self._messages) if message.role == "user")
        return [
            ToolResult(names[b.tool_use_id], _parsed(_text(b.content)), b.is_error, b.tool_use_id)
            for b in last.blocks
            if isinstance(b, wire.ToolResult)
        ]


def _text(content: str | list[wire.Block] | list[wire.Text | wire.Image]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.text for block in content if isinstance(block, wire.Text))


def _parsed(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text
