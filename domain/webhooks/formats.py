"""Writes a payload as the body that an endpoint takes."""

import html
import re
from typing import Any

import msgspec

from domain.feed import Kind
from domain.webhooks.payloads import Payload
from domain.webhooks.records import WebhookFormat

_SLACK_SECTION_CHARACTERS = 3000
_HALF_AN_ESCAPE = re.compile(r"&\w*$")
_STATES = ("approvalStatus", "executionStatus", "status", "failure", "change")


def body_of(payload: Payload, format: WebhookFormat) -> str:
    body = {"type": payload.type, "timestamp": payload.timestamp, "data": payload.data}
    return msgspec.json.encode(_slack(payload) if format is WebhookFormat.SLACK else body).decode()


def _slack(payload: Payload) -> dict[str, Any]:
    """Others' words go in a plain-text block, where they can make no link, mention or format."""
    data = payload.data
    headline = f"Urgent: {payload.headline.lower()}" if data.get("urgent") else payload.headline
    is_proposal = payload.type == Kind.ACTION_PROPOSED
    lines = [
        " · ".join(data[name] for name in ("agentName", "propertyName") if name in data),
        data.get("summary") or data.get("text") or data.get("toolName"),
        data.get("heldReason") if is_proposal else ", ".join(filter(None, map(data.get, _STATES))),
        data.get("fromGuest") and "A guest's message led to this.",
    ]
    title = f"*{headline}*"
    if url := data.get("url"):
        title += f"  <{_escaped(url)}|{'Review it' if is_proposal else 'Open it'}>"
    blocks = [_section("mrkdwn", title)]
    if words := _escaped("\n".join(filter(None, lines))):
        blocks.append(_section("plain_text", _shortened(words)))
    return {"text": title, "blocks": blocks, "unfurl_links": False}


def _section(type: str, text: str) -> dict[str, Any]:
    return {"type": "section", "text": {"type": type, "text": text}}


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _shortened(text: str) -> str:
    if len(text) <= _SLACK_SECTION_CHARACTERS:
        return text
    return _HALF_AN_ESCAPE.sub("", text[: _SLACK_SECTION_CHARACTERS - 1]) + "…"
