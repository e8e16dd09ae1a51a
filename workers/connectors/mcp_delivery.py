"""Carries one MCP session's requests, and knows whether its call may have run.

The SDK cannot tell: its errors leave out the HTTP status, and it makes up JSON-RPC errors for
replies that hold none.
"""

import json

import httpx2
from mcp import MCPError

from domain.errors import DomainError, OutcomeUnknown, OutsideFailure
from workers.connectors.guard import Guard
from workers.connectors.transports import Httpx2Transport

CLOSING_SECONDS = 2.0
# These turn a request down. A gateway sends others, such as 408 and 424, after passing it on.
_REFUSALS = frozenset({400, 401, 402, 403, 404, 405, 406, 407, 410, 413, 414, 415, 421, 429, 431})
_REDIRECTS = "The MCP server redirects elsewhere. Give its final address."


class Delivery(httpx2.AsyncBaseTransport):
    def __init__(self, guard: Guard, timeout: float) -> None:
        self._transport = Httpx2Transport(guard, timeout)
        self._closing = Httpx2Transport(guard, CLOSING_SECONDS)
        self._listed_at: httpx2.URL | None = None
        self._status: int | None = None
        self._may_have_run = False

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        # A password in the address is a header by now, and the guard refuses to send both.
        request.url = request.url.copy_with(userinfo=b"")
        if request.method == "DELETE":
            return await self._closing.handle_async_request(request)
        message = json.loads(await request.aread()) if request.method == "POST" else {}
        if message.get("method") == "tools/call":
            return await self._call(request, message["id"])
        response = await self._transport.handle_async_request(request)
        if "method" in message and "id" in message:
            self._status = response.status_code
            if message["method"] == "tools/list":
                self._listed_at = request.url
        return response

    async def _call(self, request: httpx2.Request, call_id: object) -> httpx2.Response:
        """Goes straight to where the list's redirects led, since the SDK would resend it."""
        request.url = self._listed_at or request.url
        self._may_have_run, self._status = True, None
        try:
            response = await self._transport.handle_async_request(request)
        except OutsideFailure:  # The guard made no connection.
            self._may_have_run = False
            raise
        self._status = response.status_code
        if response.is_redirect:
            await response.aclose()
            raise OutcomeUnknown(_REDIRECTS)
        if response.status_code in _REFUSALS:
            # A tool's body can raise any JSON-RPC error, and servers send some as 400 or 404.
            try:
                self._may_have_run = _id_in(await response.aread()) == call_id
            finally:
                await response.aclose()
        return response

    def failure(self, error: BaseException) -> DomainError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._may_have_run:
            return OutcomeUnknown(f"The call was sent and may have run. {self._describe(error)}")
        return error if isinstance(error, OutsideFailure) else OutsideFailure(self._describe(error))

    def _describe(self, error: BaseException) -> str:
        match error:
            case DomainError():
                return error.message
            case TimeoutError():
                return "The MCP server did not answer in time."
            case _ if self._status in (401, 403):
                return f"The MCP server did not accept the credentials (status {self._status})."
            case _ if self._status in (404, 405) and self._listed_at is None:
                return (
                    f"This is not a Streamable HTTP address (status {self._status}). "
                    "The older HTTP+SSE transport, often at /sse, is not supported."
                )
            case _ if self._status is not None and 300 <= self._status < 400:
                return _REDIRECTS
            case MCPError():
                status = f" (status {self._status})" if (self._status or 0) >= 400 else ""
                return f"The MCP request failed{status}: {error.message}"
            case _:
                return "The MCP server's answer was not one that Nightdesk can use."


def _id_in(body: bytes) -> object:
    try:
        message = json.loads(body)
    except ValueError:
        return None
    return message.get("id") if isinstance(message, dict) else None
