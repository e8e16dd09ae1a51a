"""A scripted stand-in for Anthropic's Messages API, served on loopback.

    script = play(call("createTask", name="Restock towels"), say("Done."))
    async with ScriptedModel(script) as model:
        client = AsyncAnthropic(base_url=model.url, api_key="scripted")

It refuses what the real API is documented to refuse, and accounts for the prompt cache.
"""

from nightdesk.scripted.cache import Usage
from nightdesk.scripted.faults import (
    Fault,
    closed_connection,
    half_reply,
    hang,
    html_page,
    http_error,
    spend_cap,
)
from nightdesk.scripted.replies import Block, Reply, Script, call, play, reply, say, thinking
from nightdesk.scripted.request import Request, ToolResult
from nightdesk.scripted.server import ScriptedModel

__all__ = [
    "Block",
    "Fault",
    "Reply",
    "Request",
    "Script",
    "ScriptedModel",
    "ToolResult",
    "Usage",
    "call",
    "closed_connection",
    "half_reply",
    "hang",
    "html_page",
    "http_error",
    "play",
    "reply",
    "say",
    "spend_cap",
    "thinking",
]
