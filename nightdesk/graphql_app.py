"""GraphQL over HTTP, server-sent events and WebSockets."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response
from starlette.status import WS_1013_TRY_AGAIN_LATER
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import GRAPHQL_SSE_PROTOCOL, GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.subscriptions.protocols.graphql_transport_ws.handlers import (
    BaseGraphQLTransportWSHandler,
)
from strawberry.subscriptions.protocols.graphql_transport_ws.types import (
    ConnectionInitMessage,
    SubscribeMessage,
)
from strawberry.types.execution import PreExecutionError
from strawberry.types.graphql import OperationType

from domain import limits
from domain.access.authentication import authenticate
from domain.errors import DomainError, LimitExceeded, Unauthenticated, Unavailable
from domain.operations.receipts import HEADER
from nightdesk.graphql_http import Unreadable, answer, encode, parameters
from nightdesk.settings import Settings
from nightdesk.sign_in import cookie_secret
from resolvers.context import Caller
from schema.errors import explained
from schema.roots import build_schema

_ANY = frozenset(OperationType)
_SAFE = _ANY - {OperationType.MUTATION}


class _Socket(BaseGraphQLTransportWSHandler[Caller, None]):
    async def handle_connection_init(self, message: ConnectionInitMessage) -> None:
        try:
            await super().handle_connection_init(message)
        except Unavailable as error:
            await self.websocket.close(WS_1013_TRY_AGAIN_LATER, error.message[:100])

    async def handle_subscribe(self, message: SubscribeMessage) -> None:
        if not str(message.get("id")).isprintable():  # It could not be sent back.
            await self.handle_invalid_message("An id must be printable text")
        elif len(self.operation_tasks) >= limits.SUBSCRIPTIONS_PER_KEY:
            most = f"{limits.SUBSCRIPTIONS_PER_KEY:,} subscriptions and other operations"
            error = explained(LimitExceeded(f"A WebSocket runs {most} at once at most."))
            await self.send_message(
                {"id": str(message.get("id")), "type": "error", "payload": [error.formatted]}
            )
        else:
            await super().handle_subscribe(message)


class GraphQLApp(GraphQL[Caller, None]):
    graphql_transport_ws_handler_class = _Socket

    def __init__(self, settings: Settings) -> None:
        super().__init__(
            build_schema(),
            graphql_ide="graphiql" if settings.graphiql else None,
            subscription_protocols=(GRAPHQL_TRANSPORT_WS_PROTOCOL, GRAPHQL_SSE_PROTOCOL),
            allowed_origins=settings.allowed_origins,
            max_subscriptions_per_connection=None,
        )
        self._over_http: ASGIApp = self._respond
        if self.allowed_origins:  # Without credentials: only the console may use the cookie.
            headers = ("Authorization", HEADER)
            self._over_http = CORSMiddleware(
                self._respond, list(self.allowed_origins), ("GET", "POST"), headers
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._over_http if scope["type"] == "http" else super().__call__)(
            scope, receive, send
        )

    async def _respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            response = await self._response(Request(scope, receive))
            await response(scope, receive, send)

    async def _response(self, request: Request) -> Response:
        if self.graphql_ide and self.should_render_graphql_ide(self.request_adapter_class(request)):
            return await self.render_graphql_ide(request)
        caller = _caller(request)
        try:
            given = await parameters(request, lambda: authenticate(caller.desk, caller.secret))
        except Unreadable as unreadable:
            return unreadable.response(request)
        except DomainError as error:
            return answer(request, PreExecutionError(None, [explained(error)]))
        options: dict[str, Any] = {
            "context_value": caller,
            "variable_values": given.get("variables"),
            "operation_name": given.get("operationName"),
            "allowed_operation_types": _ANY if request.method == "POST" else _SAFE,
        }
        if "text/event-stream" not in request.headers.get("accept", ""):
            return answer(request, await self.schema.execute(given["query"], **options))
        results: Any = await self.schema.stream(given["query"], **options)
        return await self._create_streaming_response(
            request, results, "sse", await self.get_sub_response(request)
        )

    async def get_context(
        self, request: Request | WebSocket, response: Response | WebSocket
    ) -> Caller:
        return _caller(request)

    async def on_ws_connect(self, context: Caller) -> Any:
        given = {name.lower(): value for name, value in (context.connection_params or {}).items()}
        context.secret = _bearer(given) or context.secret
        if (key := given.get(HEADER.lower())) is not None:
            context.idempotency_key = str(key)
        try:
            await authenticate(context.desk, context.secret)
        except Unauthenticated:
            raise ConnectionRejectionError from None
        return await super().on_ws_connect(context)

    def encode_json(self, data: object) -> str:
        return encode(data).decode()


def _caller(connection: HTTPConnection) -> Caller:
    state, headers = connection.scope["state"], connection.headers
    secret = _bearer(headers) or cookie_secret(connection)
    return Caller(state["desk"], state["hub"], secret, headers, headers.get(HEADER))


def _bearer(headers: Mapping[str, Any]) -> str | None:
    scheme, _, secret = str(headers.get("authorization", "")).partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
