"""The ways to reach Claude, each on the SDK's own client: directly, through Bedrock or Vertex."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import anthropic
import httpx2

_CONNECTIONS = httpx2.Limits(max_connections=10_000, max_keepalive_connections=1000)
_CONNECT_SECONDS = 10


@dataclass
class Body:
    """A request in parts, so that calls in flight share one copy of what they have in common."""

    parts: list[bytes]

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for part in self.parts:
            yield part


class NoCredentials(Exception):
    """A cloud's library could not sign the request. Its own words may quote a secret."""


class _Client(anthropic.AsyncAnthropic):
    def platform_headers(self) -> dict[str, str]:
        """These only describe this machine, and every header costs time in every call."""
        return {}


class Direct:
    def __init__(self, **options: Any) -> None:
        self.client = _Client(**options, **_common_options())
        self._url = str(self.client.base_url).rstrip("/") + "/v1/messages"

    async def post(self, body: Body) -> bytes:
        headers = {"Content-Length": str(sum(map(len, body.parts)))}
        return await self.client.post(
            self._url, content=body, cast_to=bytes, options={"headers": headers}
        )


class Cloud:
    """These clients move the model's name from the body to the path, so they take it decoded."""

    def __init__(
        self,
        kind: type[anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex],
        **options: Any,
    ) -> None:
        self.client = kind(**options, **_common_options())

    async def post(self, body: Body) -> bytes:
        fields = json.loads(b"".join(body.parts))
        try:
            return await self.client.post("/v1/messages", body=fields, cast_to=bytes)
        except (anthropic.APIError, ValueError):
            raise
        except Exception as error:  # botocore's and google-auth's errors share no class.
            raise NoCredentials(type(error).__name__) from None


Provider = Direct | Cloud


def connect(name: str, options: dict[str, Any]) -> Provider:
    """`options` go to the SDK's client."""
    clouds: dict[str, Any] = {
        "bedrock": anthropic.AsyncAnthropicBedrock,
        "vertex": anthropic.AsyncAnthropicVertex,
    }
    return Cloud(clouds[name], **options) if name in clouds else Direct(**options)


def _common_options() -> dict[str, Any]:
    return {
        "max_retries": 0,  # A retry is a new session, with its own hold and its own record.
        "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        "http_client": anthropic.DefaultAioHttpClient(limits=_CONNECTIONS),
        "open_telemetry": False,  # The SDK's own spans can be told to hold whole prompts.
    }
