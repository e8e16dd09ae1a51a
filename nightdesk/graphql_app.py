"""GraphQL over HTTP, server-sent events and WebSockets."""

from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import GRAPHQL_SSE_PROTOCOL, GRAPHQL_TRANSPORT_WS_PROTOCOL

from domain.access.authentication import authenticate
from domain.errors import Unauthenticated
from nightdesk.settings import Settings
from nightdesk.sign_in import cookie_secret
from resolvers.context import Caller
from schema.roots import build_schema

_encode = msgspec.json.Encoder().encode


class GraphQLApp(GraphQL[Caller, None]):
    def __init__(self, settings: Settings) -> None:
        super().__init__(
            build_schema(),
            graphql_ide="graphiql" if settings.graphiql else None,
            subscription_protocols=(GRAPHQL_TRANSPORT_WS_PROTOCOL, GRAPHQL_SSE_PROTOCOL),
            allowed_origins=settings.allowed_origins,
        )

    async def get_context(
        self, request: Request | WebSocket, response: Response | WebSocket
    ) -> Caller:
        state, headers = request.scope["state"], request.headers
        return Caller(
            state["desk"], state["hub"], _bearer(headers) or cookie_secret(request), headers
        )

    async def on_ws_connect(self, context: Caller) -> Any:
        given = {name.lower(): value for name, value in (context.connection_params or {}).items()}
        context.secret = _bearer(given) or context.secret
        try:
            await authenticate(context.desk, context.secret)
        except Unauthenticated:
            raise ConnectionRejectionError from None
        return await super().on_ws_connect(context)

    def encode_json(self, data: object) -> str:
        return _encode(data).decode()


def _bearer(headers: Mapping[str, Any]) -> str | None:
    scheme, _, secret = str(headers.get("authorization", "")).partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
