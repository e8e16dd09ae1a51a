"""Transports that send an SDK's requests through the guard.

Seam's SDK is built on httpx and the MCP SDK on httpx2, whose types do not mix. Neither transport
retries or follows a redirect, and the guard's errors pass up through the SDK unchanged.
"""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack

import anyio
import httpx
import httpx2

from workers.connectors.guard import TIMEOUT_SECONDS, Guard, StreamedReply

# Both libraries log each address at INFO, and an address can hold a secret.
for _library in ("httpx", "httpx2"):
    logging.getLogger(_library).setLevel(logging.WARNING)

# The guard frames and decompresses bodies itself, so that its size limit counts the real bytes.
_GUARDS_HEADERS = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "transfer-encoding"}
)


class _Guarded:
    def __init__(self, guard: Guard, timeout: float = TIMEOUT_SECONDS) -> None:
        self._guard = guard
        self._timeout = timeout

    def _send(
        self, request: httpx.Request | httpx2.Request, body: bytes
    ) -> AbstractAsyncContextManager[StreamedReply]:
        return self._guard.stream(
            str(request.url),
            method=request.method,
            headers=dict(_passed_on(request.headers)),
            body=body,
            timeout=self._timeout,
            follow_redirects=False,
        )


class HttpxTransport(_Guarded, httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        async with self._send(request, await request.aread()) as reply:
            body = b"".join([chunk async for chunk in reply.chunks])
            return httpx.Response(reply.status, headers=_passed_on(reply.headers), content=body)


class Httpx2Transport(_Guarded, httpx2.AsyncBaseTransport):
    """Hands the body on as it arrives, which server-sent events need."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        cleanup = AsyncExitStack()
        reply = await cleanup.enter_async_context(self._send(request, await request.aread()))
        return httpx2.Response(
            reply.status, headers=_passed_on(reply.headers), stream=_Body(reply, cleanup)
        )


class _Body(httpx2.AsyncByteStream):
    def __init__(self, reply: StreamedReply, cleanup: AsyncExitStack) -> None:
        self._reply = reply
        self._cleanup = cleanup

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._reply.chunks

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            await self._cleanup.aclose()


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, value in headers.items()
        if name.lower() not in _GUARDS_HEADERS and value.isascii()
    ]
