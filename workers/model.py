"""Calls Claude through the Anthropic SDK.

The tools and system prompt are most of a request and the same for many, so they are encoded once.
"""

import asyncio
from typing import Any

import anthropic
import msgspec

from domain.cache import Recent
from domain.sessions.records import Exchange, Prompt, SessionFailure
from domain.sessions.steps import MAX_OUTPUT_TOKENS, Failure, Reply, Run
from workers.providers import Body, NoCredentials, Provider
from workers.refusals import read_refusal
from workers.replies import Malformed, read_reply

Json = dict[str, Any]

_CACHED = {"cache_control": {"type": "ephemeral"}}
_CACHE_LOOKBACK_BLOCKS = 20
_encode = msgspec.json.Encoder().encode


class Model:
    def __init__(self, provider: Provider, timeout_seconds: float) -> None:
        self._provider = provider
        self._timeout = timeout_seconds
        self._openings: Recent[str, bytes] = Recent(1000)

    async def close(self) -> None:
        await self._provider.client.close()

    async def ask(self, run: Run) -> Reply | Failure:
        try:
            async with asyncio.timeout(self._timeout):
                return read_reply(await self._provider.post(self._body(run)))
        except TimeoutError:
            return Failure(
                SessionFailure.TIMEOUT, f"The model did not answer in {self._timeout:g} seconds."
            )
        except anthropic.APIConnectionError:
            return Failure(
                SessionFailure.PROVIDER_UNAVAILABLE, "The model's provider cannot be reached."
            )
        except NoCredentials as error:
            return Failure(
                SessionFailure.PROVIDER_UNAVAILABLE,
                f"The cloud's credentials are missing or were refused ({error}).",
            )
        except anthropic.APIStatusError as error:
            return read_refusal(error)
        except Malformed:
            return Failure(
                SessionFailure.ERROR, "The provider's answer was malformed: it was not a message."
            )

    def _body(self, run: Run) -> Body:
        prompt = run.prompt.prompt
        opening = self._openings.get(prompt.id) or self._openings.put(prompt.id, _opening(prompt))
        rest = {"model": run.session.model, "messages": _messages(run.briefing.text, run.exchanges)}
        return Body([opening, b"," + _encode(rest)[1:]])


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
            # After many calls at once, the cache would not look back as far as its last entry.
            is_long = 2 * len(results) + 2 >= _CACHE_LOOKBACK_BLOCKS
            if is_long and exchange is exchanges[-1]:
                last.update(_CACHED)
            last = results[-1]
    last.update(_CACHED)
    return messages
