"""Calls Claude through the Anthropic SDK.

The tools and system prompt are most of a request and the same for many, so they are encoded once.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import anthropic
import httpx2
import msgspec

from domain.cache import Recent
from domain.sessions.records import Exchange, Prompt, SessionFailure
from domain.sessions.steps import MAX_OUTPUT_TOKENS, Failure, Reply, Run
from workers.replies import Malformed, read_reply

Json = dict[str, Any]

_CACHED = {"cache_control": {"type": "ephemeral"}}
_NOT_THE_EVENTS_FAULT = {401, 402, 403, 429, 502, 503, 529}
_SELF_SET_SPEND_CAP = ("usage limits", "credit balance")
_CONNECTIONS = httpx2.Limits(max_connections=10_000, max_keepalive_connections=1000)
_CONNECT_SECONDS = 10
_LONGEST_MESSAGE = 500
_encode = msgspec.json.Encoder().encode


class _Client(anthropic.AsyncAnthropic):
    def platform_headers(self) -> dict[str, str]:
        """These only describe this machine, and every header costs time in every call."""
        return {}


class Model:
    def __init__(self, api_key: str, base_url: str | None, timeout_seconds: float) -> None:
        self._timeout = timeout_seconds
        self._openings: Recent[str, bytes] = Recent(1000)
        self._client = _Client(
            api_key=api_key,
            base_url=base_url,
            max_retries=0,  # A retry is a new session, with its own hold and its own record.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=anthropic.DefaultAioHttpClient(limits=_CONNECTIONS),
        )
        self._url = str(self._client.base_url).rstrip("/") + "/v1/messages"

    async def close(self) -> None:
        await self._client.close()

    async def ask(self, run: Run) -> Reply | Failure:
        try:
            async with asyncio.timeout(self._timeout):
                return read_reply(await self._post(self._body(run)))
        except TimeoutError:
            return Failure(
                SessionFailure.TIMEOUT, f"The model did not answer in {self._timeout:g} seconds."
            )
        except anthropic.APIConnectionError:
            return Failure(
                SessionFailure.PROVIDER_UNAVAILABLE, "The model's provider cannot be reached."
            )
        except anthropic.APIStatusError as error:
            return _refusal(error)
        except Malformed:
            return Failure(
                SessionFailure.ERROR, "The provider's answer was malformed: it was not a message."
            )

    async def _post(self, body: "_Body") -> bytes:
        headers = {"Content-Length": str(sum(map(len, body.parts)))}
        return await self._client.post(
            self._url, content=body, cast_to=bytes, options={"headers": headers}
        )

    def _body(self, run: Run) -> "_Body":
        prompt = run.prompt.prompt
        opening = self._openings.get(prompt.id) or self._openings.put(prompt.id, _opening(prompt))
        rest = {"model": run.session.model, "messages": _messages(run.briefing.text, run.exchanges)}
        return _Body([opening, b"," + _encode(rest)[1:]])


@dataclass
class _Body:
    """A request in parts, so that calls in flight share one copy of what they have in common."""

    parts: list[bytes]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for part in self.parts:
            yield part


def _opening(prompt: Prompt) -> bytes:
    """The start of a request's JSON, without its closing brace."""
    system = [
        {"type": "text", "text": text, **_CACHED}
        for text in (prompt.shared_text, prompt.agent_text)
    ]
    tools = {"tools": prompt.tools} if prompt.tools else {}
    return _encode({"max_tokens": MAX_OUTPUT_TOKENS, **tools, "system": system})[:-1]


def _messages(briefing: str, exchanges: list[Exchange]) -> list[Json]:
    last: Json = {"type": "text", "text": briefing}
    messages: list[Json] = [{"role": "user", "content": [last]}]
    for exchange in exchanges:
        messages.append({"role": "assistant", "content": msgspec.Raw(exchange.reply)})
        if results := [
            {
                "type": "tool_result",
                "tool_use_id": each.call_id,
                "content": each.content,
                "is_error": each.is_error,
            }
            for each in exchange.results
        ]:
            messages.append({"role": "user", "content": results})
            last = results[-1]
    last.update(_CACHED)
    return messages


def _refusal(error: anthropic.APIStatusError) -> Failure:
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    said = str(detail.get("message", "")) if isinstance(detail, dict) else ""
    message = f"The provider answered {error.status_code}. {said[:_LONGEST_MESSAGE]}".strip()
    message = message.replace("\0", "").encode(errors="replace").decode()
    is_spend_cap = error.status_code == 400 and any(words in said for words in _SELF_SET_SPEND_CAP)
    if error.status_code not in _NOT_THE_EVENTS_FAULT and not is_spend_cap:
        return Failure(SessionFailure.ERROR, message)
    seconds = error.response.headers.get("retry-after", "")
    wait = timedelta(seconds=int(seconds[:9])) if seconds.isascii() and seconds.isdigit() else None
    return Failure(SessionFailure.PROVIDER_UNAVAILABLE, message, wait)
