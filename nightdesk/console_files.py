"""Serves the console: its files under /console, and its one page at every other address."""

import re
from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_FOLDER = Path(__file__).resolve().with_name("console")
_IMPORT = re.compile(r'from "(\.[^"]+\.js)";')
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
    return HTMLResponse(_html(), headers=_HEADERS)


@cache
def _html() -> str:
    """Names the inbox's modules up front. A browser would take a dozen round trips to find them."""
    modules = [_FOLDER / "main.js", _FOLDER / "screens/inbox/inbox.js"]
    for module in modules:
        names = _IMPORT.findall(module.read_text("utf-8"))
        modules += sorted({(module.parent / name).resolve() for name in names} - set(modules))
    links = "".join(
        f'<link rel="modulepreload" href="/console/{each.relative_to(_FOLDER).as_posix()}" />'
        for each in modules
    )
    return (_FOLDER / "index.html").read_text("utf-8").replace("</head>", f"{links}</head>")


ROUTES = [Mount("/console", _Files(directory=_FOLDER)), Route("/{path:path}", _page)]
"""These match every address, so they come last."""
