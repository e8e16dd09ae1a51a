"""The requests that set and clear the console's cookie, and the rule for when it counts."""

from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from strawberry.http.websocket_origin import is_same_origin

from domain.access import links, passwords, sign_ins
from domain.errors import DomainError, Forbidden, InvalidInput
from domain.operations.inputs import Input, Name

_BODY_BYTES = 8_192
_STATUSES = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "LIMIT_EXCEEDED": 429, "UNAVAILABLE": 503}

Handler = Callable[[Request, object], Awaitable[Response]]


def cookie_secret(connection: HTTPConnection) -> str | None:
    """SameSite alone would trust a page on another port or subdomain, so the origin must match."""
    if not _is_from_console(connection):
        return None
    return connection.cookies.get(_cookie(connection)["key"])


def _is_from_console(connection: HTTPConnection) -> bool:
    origin = connection.headers.get("origin")
    return origin is not None and is_same_origin(origin, connection.headers.get("host"))


def _cookie(connection: HTTPConnection) -> dict[str, Any]:
    # The browser's origin says whether it uses HTTPS, even where a proxy ends the TLS.
    secure = connection.headers["origin"].startswith("https:")
    name = "__Host-nightdesk" if secure else "nightdesk"
    return {"key": name, "secure": secure, "httponly": True, "samesite": "strict"}


def _signed_in(request: Request, secret: str) -> Response:
    response = JSONResponse({})
    seconds = int(sign_ins.LIFETIME.total_seconds())
    response.set_cookie(value=secret, max_age=seconds, **_cookie(request))
    return response


async def _by_password(request: Request, body: object) -> Response:
    credentials = passwords.Credentials.parse(body)
    try:
        secret = await passwords.sign_in_by_password(request.state.desk, credentials)
    except passwords.SeveralOrganizations as several:
        return JSONResponse({"organizations": several.names})
    return _signed_in(request, secret)


class _Link(Input):
    token: Name


async def _by_link(request: Request, body: object) -> Response:
    token = _Link.parse(body).token
    return _signed_in(request, await links.sign_in_by_link(request.state.desk, token))


async def _change_password(request: Request, body: object) -> Response:
    change = passwords.PasswordChange.parse(body)
    await passwords.change_password(request.state.desk, cookie_secret(request), change)
    return JSONResponse({})


async def _sign_out(request: Request, body: object) -> Response:
    await sign_ins.sign_out(request.state.desk, cookie_secret(request))
    response = JSONResponse({})
    response.delete_cookie(**_cookie(request))
    return response


def _route(path: str, handle: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            if not _is_from_console(request):
                raise Forbidden(
                    "Only the console's own pages may send this. "
                    "A proxy in front of Nightdesk must pass the Host header on."
                )
            return await handle(request, await _json(request))
        except DomainError as error:
            extensions = {"code": error.code, "field": error.field}
            errors = [{"message": error.message, "extensions": extensions}]
            return JSONResponse({"errors": errors}, _STATUSES.get(error.code, 400))

    return Route(path, endpoint, methods=["POST"], max_body_size=_BODY_BYTES)


async def _json(request: Request) -> object:
    try:
        return msgspec.json.decode(await request.body(), type=dict[str, str | None])
    except ValueError:
        raise InvalidInput("The body must be a JSON object of strings.") from None


ROUTES = [
    _route("/auth/sign-in", _by_password),
    _route("/auth/link", _by_link),
    _route("/auth/password", _change_password),
    _route("/auth/sign-out", _sign_out),
]
