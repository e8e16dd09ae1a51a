"""The shape of a Messages request. Like the real API, it takes no field that it does not know.

It knows the part of the API that Nightdesk has use for, so it also refuses some valid requests:
server tools, documents, tool results with a `status`, and warming the cache with `max_tokens=0`.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Raw, Struct

Lifetime = Literal["5m", "1h"]
Object = dict[str, Any]


class Rejected(Exception):
    """A request that the real API answers with status 400."""


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class CacheControl(Strict):
    type: Literal["ephemeral"]
    ttl: Lifetime = "5m"


class Cacheable(Strict, kw_only=True):
    cache_control: CacheControl | None = None


class Text(Cacheable, tag="text"):
    text: str
    citations: list[Object] | None = None


class Image(Cacheable, tag="image"):
    source: Object


class ToolUse(Cacheable, tag="tool_use"):
    id: Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_-]+\Z")]
    name: Annotated[str, Meta(min_length=1)]
    input: Object
    caller: Object | None = None
    toolset_name: str | None = None


class ToolResult(Cacheable, tag="tool_result"):
    tool_use_id: str
    content: str | list[Text | Image] = ""
    is_error: bool = False


class Thinking(Strict, tag="thinking"):
    thinking: str
    signature: str


class RedactedThinking(Strict, tag="redacted_thinking"):
    data: str


Block = Text | Image | ToolUse | ToolResult | Thinking | RedactedThinking


class Message(Strict):
    role: Literal["user", "assistant", "system"]
    content: str | list[Block]

    @property
    def blocks(self) -> list[Block]:
        return [Text(self.content)] if isinstance(self.content, str) else self.content


class Tool(Cacheable):
    name: Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_-]{1,64}\Z")]
    input_schema: Object
    description: str = ""
    input_examples: list[Object] | None = None
    strict: bool = False
    type: Literal["custom"] | None = None


class Body(Strict):
    max_tokens: Annotated[int, Meta(ge=1)]
    messages: Annotated[list[Message], Meta(min_length=1)]
    # Bedrock and Vertex name the model in the path, and the version in the body.
    model: str | None = None
    anthropic_version: str | None = None
    anthropic_beta: list[str] | None = None
    # These two repeat from request to request, so they are decoded once and remembered.
    tools: Raw = Raw(b"[]")
    system: Raw = Raw(b"[]")
    cache_control: CacheControl | None = None
    tool_choice: Object | None = None
    thinking: Object | None = None
    output_config: Object | None = None
    metadata: Object | None = None
    stop_sequences: list[str] | None = None
    service_tier: Literal["auto", "standard_only"] | None = None
    inference_geo: str | None = None
    stream: bool = False
