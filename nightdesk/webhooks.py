"""The addresses at which webhooks come in."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from domain import limits
from domain.errors import DomainError, LimitExceeded, NotFound, Unauthenticated, Unavailable
from domain.webhooks.receiving import find_source, receive
from domain.webhooks.records import WebhookSource


async def _receive(request: Request) -> Response:
    desk, source = request.state.desk, None
    try:
        source = await find_source(desk, request.path_params["source_id"])
        receipt = await receive(desk, source, request.headers, await _body(request))
    except ClientDisconnect:
        return Response(status_code=400)
    except DomainError as error:
        answer = {"code": error.code, "message": error.message}
        return JSONResponse(answer, _status(error, source))
    return JSONResponse(receipt._asdict())


def _status(error: DomainError, source: WebhookSource | None) -> int:
    match error:
        case NotFound() if source is None:
            return 404
        case Unauthenticated():
            return 401
        case LimitExceeded(field="events"):  # The backlog is full, so it may pass later.
            return 429
        case LimitExceeded():
            return 413
        case Unavailable():
            return 503
    return 422


async def _body(request: Request) -> bytes:
    """Stops reading past the limit, where `receive` refuses it."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.WEBHOOK_BYTES:
            break
    return bytes(body)


ROUTES = [Route("/webhooks/{source_id}", _receive, methods=["POST"])]
