"""The ASGI app, and the server that runs it."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any

import sqlalchemy as sa
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute

from domain import limits
from domain.errors import Unavailable
from nightdesk import console_files, sign_in, webhooks
from nightdesk.errors import CannotStart
from nightdesk.graphql_app import GraphQLApp
from nightdesk.headers import BoundedHeaders
from nightdesk.runtime import Runtime, open_worker
from resolvers.feed import FeedHub

_BACKLOG = 4096
_SECONDS_TO_FINISH_REQUESTS = 3
# Longer than clients and proxies keep a connection, or a request could meet one being closed.
_IDLE_SECONDS = 75
_PING = sa.select(sa.true())


def create_app(runtime: Runtime) -> Starlette:
    graphql = GraphQLApp(runtime.settings)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[dict[str, Any]]:
        hub = FeedHub(runtime.desk)
        tasks = [
            asyncio.create_task(each) for each in (hub.watch(), runtime.messenger.listen(hub.poke))
        ]
        try:
            yield {"desk": runtime.desk, "hub": hub, "settings": runtime.settings}
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    routes = [
        Route("/graphql", graphql),
        WebSocketRoute("/graphql", graphql),
        Route("/healthz", _health),
        *sign_in.ROUTES,
        *webhooks.ROUTES,
        *console_files.ROUTES,
    ]
    return Starlette(routes=routes, lifespan=lifespan)


async def _health(request: Request) -> Response:
    try:
        await request.state.desk.database.unscoped().value(_PING)
    except Unavailable as error:
        return PlainTextResponse(error.message, 503)
    return PlainTextResponse("ok")


def listen_on(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
        # Connections inherit it. On asyncio's own loop, each answer would wait 40 ms without it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, OverflowError) as error:
        raise CannotStart(f"--host and --port: cannot listen on {host}:{port}: {error}") from None


class _Server(uvicorn.Server):
    """Leaves signals to the command, which has workers to stop as well."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.ready = asyncio.Event()

    def open_sockets(self) -> int:
        over_http = self.config.http_protocol_class
        return sum(type(each) is not over_http for each in self.server_state.connections)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await super().startup(sockets)
        finally:
            self.ready.set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn closes WebSockets, but would wait for event streams, which never end.
        for connection in list(self.server_state.connections):
            headers = dict(getattr(connection, "headers", None) or ())
            if b"text/event-stream" in headers.get(b"accept", b""):
                connection.transport.close()
        await super().shutdown(sockets)


@asynccontextmanager
async def serving(runtime: Runtime, listener: socket.socket) -> AsyncIterator[_Server]:
    """Serves the API until the block ends. With no Redis it runs the workers too."""
    config = uvicorn.Config(
        create_app(runtime),
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=_BACKLOG,
        http=BoundedHeaders,
        ws_max_size=limits.SOCKET_MESSAGE_BYTES,
        ws_per_message_deflate=False,  # Compression would double the memory of each socket.
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
    )
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    await server.ready.wait()
    async with AsyncExitStack() as stack:
        try:
            if not runtime.settings.redis_url:
                await stack.enter_async_context(open_worker(runtime))
            yield server
        finally:
            server.should_exit = True
            await task
