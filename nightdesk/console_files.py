"""Serves the console: its files under /console, and its one page at every other address."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(__file__).with_name("console")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-cache",  # Checked on each load, so an upgrade never mixes two versions.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


async def _page(request: Request) -> Response:
    if request.path_params["path"] and "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse("Not Found", 404)
    return FileResponse(_FOLDER / "index.html", headers=_HEADERS)


ROUTES = [Mount("/console", _Files(directory=_FOLDER)), Route("/{path:path}", _page)]
"""These match every address, so they come last."""
