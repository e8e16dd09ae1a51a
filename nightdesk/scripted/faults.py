"""The ways in which a call to the model goes wrong. A script returns one in place of a reply."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web

ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


@dataclass(frozen=True, slots=True)
class Fault:
    name: str
    respond: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


def http_error(
    status: int,
    message: str = "A scripted failure.",
    *,
    retry_after: float | None = None,
    error_code: str | None = None,
) -> Fault:
    """An error in Anthropic's shape, such as 401, 429, 500 or 529."""
    kind = ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    details = {"details": {"error_code": error_code}} if error_code else {}
    body = {"type": "error", "error": {"type": kind, "message": message, **details}}
    headers = {} if retry_after is None else {"retry-after": f"{retry_after:g}"}

    async def respond(_: web.BaseRequest) -> web.StreamResponse:
        return web.json_response(body, status=status, headers=headers)

    return Fault(error_code or str(status), respond)


def spend_cap(*, self_set: bool = False) -> Fault:
    """The account's monthly cap: a 429 when Anthropic set it, and a 400 when its owner did."""
    if self_set:
        return http_error(400, "You have reached your specified API usage limits.")
    message = "This organization has reached its monthly spend limit."
    return http_error(429, message, error_code="enforced_spend_limit_reached")


def html_page() -> Fault:
    """Status 200 with a web page, as a proxy in the way gives."""

    async def respond(_: web.BaseRequest) -> web.StreamResponse:
        return web.Response(text="<!doctype html><h1>Sign in</h1>", content_type="text/html")

    return Fault("html page", respond)


def half_reply() -> Fault:
    """Status 200 and half of the promised bytes, and then the connection closes."""
    half = b'{"id":"msg_half","type":"message","role":"assistant","content":[{"type":"tool_use","i'

    async def respond(request: web.BaseRequest) -> web.StreamResponse:
        response = web.StreamResponse(headers={"content-type": "application/json"})
        response.content_length = 2 * len(half)
        await response.prepare(request)
        await response.write(half)
        _close(request)
        return response

    return Fault("half reply", respond)


def hang() -> Fault:
    """No answer, until the client gives up or the server stops."""

    async def respond(_: web.BaseRequest) -> web.StreamResponse:
        return await asyncio.Future[web.StreamResponse]()

    return Fault("hang", respond)


def closed_connection() -> Fault:
    """The connection closes without a byte of answer."""

    async def respond(request: web.BaseRequest) -> web.StreamResponse:
        _close(request)
        return web.Response()

    return Fault("closed connection", respond)


def _close(request: web.BaseRequest) -> None:
    if request.transport:
        request.transport.close()
