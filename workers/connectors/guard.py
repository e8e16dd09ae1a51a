"""The one way out to an address that a user gave.

Each exchange has a connection of its own. So organizations share no pool and no cookies, a slow
server delays no other, and a request is never lost on a connection that had gone stale.

An address often holds a secret, so errors name only its host and are not chained to aiohttp's.
"""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.helpers import is_ip_address
from yarl import URL

from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure
from workers.connectors.addresses import AddressPolicy

TIMEOUT_SECONDS = 30.0
MAX_BYTES = 10_000_000
MAX_REDIRECTS = 5
HEARTBEAT_SECONDS = 30.0
READ_METHODS = frozenset({"GET", "HEAD"})


class AddressRefused(OutsideFailure):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"{host} is not a public address, and this server's operator has not allowed it "
            "in NIGHTDESK_ALLOWED_ADDRESSES."
        )


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class StreamedReply:
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]


def parse_url(url: str, field: str = "url") -> URL:
    try:
        parsed = URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed
    except ValueError:
        pass
    raise InvalidInput("Give a full address that starts with http:// or https://.", field)


class Guard:
    """Connects only to public addresses and to the hosts and networks in `allowed`.

    A failure is `OutcomeUnknown` if a request other than GET or HEAD may have arrived, and
    `OutsideFailure` otherwise. A status code is never a failure here.
    """

    def __init__(
        self, allowed: Iterable[str] = (), *, resolver: AbstractResolver | None = None
    ) -> None:
        self._policy = AddressPolicy(allowed)
        self._resolver = resolver

    async def check(self, url: str, field: str = "url") -> None:
        """Tell someone who is saving an address that it cannot be used. Nothing is sent."""
        target = parse_url(url, field)
        exchange = self._exchange(target)
        try:
            with exchange.explaining_failures():
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    await exchange.check()
        except OutsideFailure as failure:
            raise InvalidInput(failure.message, field) from None

    async def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        timeout: float = TIMEOUT_SECONDS,
        max_bytes: int = MAX_BYTES,
    ) -> Reply:
        """Send one request. Only a read follows redirects, so a write is never sent twice."""
        async with self.stream(
            url, method=method, headers=headers, body=body, timeout=timeout, max_bytes=max_bytes
        ) as reply:
            content = b"".join([chunk async for chunk in reply.chunks])
            return Reply(reply.status, reply.headers, content)

    @asynccontextmanager
    async def stream(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        timeout: float = TIMEOUT_SECONDS,
        max_bytes: int = MAX_BYTES,
        follow_redirects: bool = True,
    ) -> AsyncIterator[StreamedReply]:
        """Like `fetch`, piece by piece. The limits cover the whole reply, once decompressed."""
        target = parse_url(url)
        reads = method.upper() in READ_METHODS
        exchange = self._exchange(target, writes=not reads)
        async with exchange.session(timeout) as session:
            with exchange.explaining_failures():
                response = await session.request(
                    method,
                    target,
                    headers=headers,
                    data=body or None,
                    allow_redirects=reads and follow_redirects,
                    max_redirects=MAX_REDIRECTS + 1,
                )
            async with response:
                chunks = _BoundedBody(response, max_bytes, exchange)
                yield StreamedReply(response.status, response.headers, chunks)

    @asynccontextmanager
    async def websocket(
        self, url: str, *, timeout: float = TIMEOUT_SECONDS, max_bytes: int = MAX_BYTES
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        """Open a WebSocket at an http(s) address.

        `timeout` bounds the handshake and `max_bytes` each message. Pings find a dead peer.
        """
        target = parse_url(url)
        exchange = self._exchange(target)
        async with exchange.session(timeout) as session:
            with exchange.explaining_failures():
                connection = await session.ws_connect(
                    target,
                    heartbeat=HEARTBEAT_SECONDS,
                    max_msg_size=max_bytes,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                )
            async with connection:
                yield connection

    def _exchange(self, target: URL, *, writes: bool = False) -> "_Exchange":
        return _Exchange(target, self._policy, self._resolver or aiohttp.ThreadedResolver(), writes)


class _Exchange(AbstractResolver):
    """One request with its redirects.

    It is its connection's resolver, so the addresses that it checks are the very ones dialled,
    and a name that answers differently the second time gains nothing.
    """

    def __init__(
        self, target: URL, policy: AddressPolicy, resolver: AbstractResolver, writes: bool
    ) -> None:
        self._target = target
        self._policy = policy
        self._resolver = resolver
        self._writes = writes
        self._connected = False

    def session(self, timeout: float) -> aiohttp.ClientSession:
        trace = aiohttp.TraceConfig()
        trace.on_connection_create_end.append(self._note_connection)
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self, force_close=True),
            timeout=aiohttp.ClientTimeout(total=timeout),
            headers={"User-Agent": "Nightdesk"},
            middlewares=[self._check_hop],
            trace_configs=[trace],
        )

    async def check(self) -> None:
        host = self._target.raw_host or ""
        self._check_literal(host)
        if not is_ip_address(host):
            await self.resolve(host, family=socket.AF_UNSPEC)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        try:
            answers = await self._resolver.resolve(host, port, family)
        except (OSError, UnicodeError):
            raise OutsideFailure(f"The name {host} could not be resolved.") from None
        permitted = [answer for answer in answers if self._policy.permits(host, answer["host"])]
        if not permitted:
            raise AddressRefused(host)
        return permitted

    async def close(self) -> None:
        """The resolver behind this one belongs to whoever made it."""

    def failure(self, what: str) -> OutsideFailure | OutcomeUnknown:
        kind = OutcomeUnknown if self._writes and self._connected else OutsideFailure
        return kind(f"{self._target.host} {what}.")

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise self.failure(_describe(error)) from None

    async def _note_connection(self, *_: object) -> None:
        self._connected = True

    async def _check_hop(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if self._target.scheme == "https" and not request.is_ssl():
            raise self.failure("redirected to an address that is not encrypted")
        self._check_literal(request.url.raw_host or "")
        # Explained here, a lost connection is hidden from aiohttp, which would resend a PUT.
        with self.explaining_failures():
            return await send(request)

    def _check_literal(self, host: str) -> None:
        # aiohttp dials whatever passes this test of its own without asking the resolver.
        if is_ip_address(host) and not self._policy.permits(host, host):
            raise AddressRefused(host)


class _BoundedBody(AsyncIterator[bytes]):
    def __init__(self, response: aiohttp.ClientResponse, limit: int, exchange: _Exchange) -> None:
        self._content = response.content
        self._limit = limit
        self._exchange = exchange

    async def __anext__(self) -> bytes:
        with self._exchange.explaining_failures():
            chunk = await self._content.readany()
        if self._content.total_bytes > self._limit:
            raise self._exchange.failure(f"sent more than {self._limit:,} bytes")
        if not chunk:
            raise StopAsyncIteration
        return chunk


def _describe(error: Exception) -> str:
    match error:
        case TimeoutError():
            return "did not answer in time"
        case aiohttp.ClientConnectorCertificateError():
            return "has a certificate that is not trusted, has expired or names another host"
        case aiohttp.ClientSSLError():
            return "did not complete a TLS handshake"
        case aiohttp.ClientConnectorError(errno=int(number)):
            return f"could not be reached: {os.strerror(number)}"
        case aiohttp.ClientConnectorError():
            return "could not be reached"
        case aiohttp.TooManyRedirects():
            return f"redirected more than {MAX_REDIRECTS} times"
        case aiohttp.RedirectClientError():
            return "redirected to something that is not a web address"
        case aiohttp.WSServerHandshakeError():
            return f"did not accept a WebSocket (status {error.status})"
        case ValueError():
            return "cannot be called with this address or these headers"
        case _:
            return "broke off the connection or did not answer in HTTP"
