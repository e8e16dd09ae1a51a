"""Reads a GraphQL request from HTTP and writes its answer, as GraphQL over HTTP specifies."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from graphql import GraphQLError
from starlette.requests import Request
from starlette.responses import Response
from strawberry.types import ExecutionResult
from strawberry.types.execution import PreExecutionError

from domain import limits
from domain.errors import DomainError, InvalidInput, LimitExceeded
from schema.errors import explained

_JSON, _GRAPHQL_JSON = "application/json", "application/graphql-response+json"
_PARAMETERS = {"query": str, "operationName": str, "variables": dict, "extensions": dict}
_STATUSES = {
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "CONFLICT": 409,
    "UNAVAILABLE": 503,
    "INTERNAL": 500,
}
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)

encode = msgspec.json.Encoder().encode


class Unreadable(Exception):
    """What came is no GraphQL request, so its status is an error whatever the client accepts."""

    def __init__(self, status: int, cause: DomainError) -> None:
        self.status, self.cause = status, cause

    def response(self, request: Request) -> Response:
        response = answer(request, PreExecutionError(None, [explained(self.cause)]))
        response.status_code = self.status
        return response


async def parameters(request: Request, vouch: Callable[[], Awaitable[object]]) -> dict[str, Any]:
    """`vouch` is awaited before a large body is read, and raises if its sender has no good key."""
    given: Any
    if request.method == "POST":
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
            raise _malformed("Content-Type", f"must be {_JSON}", 415)
        given = _decoded(await _body(request, vouch), "body")
        if not isinstance(given, dict):
            raise _malformed("body", "must be one JSON object")
    elif request.method == "GET":
        given = {
            name: _decoded(text.encode(), name) if _PARAMETERS.get(name) is dict else text
            for name, text in request.query_params.items()
            if text
        }
    else:
        raise _malformed("method", "must be GET or POST", 405)
    for name, kind in _PARAMETERS.items():
        if not isinstance(given.get(name), kind | None):
            raise _malformed(name, f"must be {'a string' if kind is str else 'an object'}")
    if not given.get("query"):
        raise _malformed("query", "is missing")
    return given  # type: ignore[no-any-return]


def answer(request: Request, result: ExecutionResult) -> Response:
    media_type = _GRAPHQL_JSON if _GRAPHQL_JSON in request.headers.get("accept", "") else _JSON
    has_run = not isinstance(result, PreExecutionError)
    body: dict[str, Any] = {"data": result.data} if has_run else {}
    if result.errors:
        body["errors"] = [each.formatted for each in result.errors]
    status = 200 if has_run or media_type == _JSON else _status(result.errors or [])
    headers = {"content-type": f"{media_type}; charset=utf-8", "cache-control": "no-store"}
    if not has_run and body["errors"][0]["extensions"].get("field") == "method":
        status, headers["allow"] = 405, "POST" if request.method == "GET" else "GET, POST"
    return Response(encode(body), status, headers)


def _status(errors: list[GraphQLError]) -> int:
    extensions = errors[0].extensions or {}
    if extensions["code"] == LimitExceeded.code and "field" not in extensions:
        return 429  # No part of the request is at fault, so the same one may pass later.
    return _STATUSES.get(extensions["code"], 400)


async def _body(request: Request, vouch: Callable[[], Awaitable[object]]) -> bytearray:
    _require_small(int(request.headers.get("content-length", 0)))
    body = bytearray()
    async for chunk in request.stream():
        if len(body) <= limits.UNAUTHENTICATED_BODY_BYTES < len(body) + len(chunk):
            await vouch()
        body += chunk
        _require_small(len(body))
    return body


def _require_small(size: int) -> None:
    if size > limits.BODY_BYTES:
        message = f"A request's body holds {limits.BODY_BYTES:,} bytes at most."
        raise Unreadable(413, LimitExceeded(message, "body"))


def _decoded(text: bytes | bytearray, name: str) -> Any:
    most = limits.JSON_VALUES
    if len(text) > 2 * most:  # Counted first, since a value takes far more memory than text.
        bare = _STRING.sub(b"", text, 2 * most)
        if bare.count(b",") + bare.count(b"[") + bare.count(b"{") > most:
            message = f"A request's body holds {most:,} JSON values at most."
            raise Unreadable(413, LimitExceeded(message, name))
    try:
        # This decoder lets NaN and lone surrogates by, so that a later check can name their field.
        return json.loads(text)
    except RecursionError:
        message = f"JSON may nest {limits.JSON_DEPTH} levels deep at most."
        raise Unreadable(400, LimitExceeded(message, name)) from None
    except ValueError as error:
        raise _malformed(name, f"is not JSON: {error}") from None


def _malformed(name: str, problem: str, status: int = 400) -> Unreadable:
    return Unreadable(status, InvalidInput(f"The request's {name} {problem}.", name))
