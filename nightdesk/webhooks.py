"""The addresses at which webhooks come in."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from domain import limits
from domain.errors import DomainError, LimitExceeded, NotFound, Unauthenticated, Unavailable
from domain.webhooks.mapping import too_large
from domain.webhooks.receiving import find_source, note_refusal, receive
from domain.webhooks.records import WebhookSource

_STATUSES = {Unauthenticated: 401, LimitExceeded: 413, Unavailable: 503}


async def _receive(request: Request) -> Response:
    desk, source = request.state.desk, None
    try:
        source = await find_source(desk, request.path_params["source_id"])
        receipt = await receive(desk, source, request.headers, await _body(request, source))
    except DomainError as error:
        is_unknown = source is None and isinstance(error, NotFound)
        status = 404 if is_unknown else _STATUSES.get(type(error), 422)
        return JSONResponse({"code": error.code, "message": error.message}, status)
    return JSONResponse(receipt._asdict())


async def _body(request: Request, source: WebhookSource) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.WEBHOOK_BYTES:
            error = too_large()
            await note_refusal(request.state.desk, source, error)
            raise error
    return bytes(body)


ROUTES = [Route("/webhooks/{source_id}", _receive, methods=["POST"])]
