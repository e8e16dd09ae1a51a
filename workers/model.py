"""Calls Claude through the Anthropic SDK.

The tools and system prompt are most of a request and the same for many, so they are encoded once.
"""

import asyncio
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


class Model:
    def __init__(self, api_key: str, base_url: str | None, timeout_seconds: float) -> None:
        self._timeout = timeout_seconds
        self._prefixes: Recent[str, Json] = Recent(1000)
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key,
            base_url=base_url,
            max_retries=0,  # A retry is a new session, with its own hold and its own record.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=anthropic.DefaultAioHttpClient(limits=_CONNECTIONS),
        )

    async def close(self) -> None:
        await self._client.close()

    async def ask(self, run: Run) -> Reply | Failure:
        try:
            async with asyncio.timeout(self._timeout):
                return read_reply(await self._post(self._request(run)))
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

    async def _post(self, request: Json) -> bytes:
        return await self._client.post("/v1/messages", content=_encode(request), cast_to=bytes)

    def _request(self, run: Run) -> Json:
        prompt = run.prompt.prompt
        prefix = self._prefixes.get(prompt.id) or self._prefixes.put(prompt.id, _prefix(prompt))
        messages = _messages(run.briefing.text, run.exchanges)
        return {
            "model": run.session.model,
            "max_tokens": MAX_OUTPUT_TOKENS,
            **prefix,
            "messages": messages,
        }


def _prefix(prompt: Prompt) -> Json:
    system = [
        {"type": "text", "text": text, **_CACHED}
        for text in (prompt.shared_text, prompt.agent_text)
    ]
    parts = {"tools": prompt.tools, "system": system}
    return {name: msgspec.Raw(_encode(part)) for name, part in parts.items() if part}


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
