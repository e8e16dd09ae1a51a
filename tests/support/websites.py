"""A loopback website that serves calendars and receives webhooks."""

import json
from collections import defaultdict
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import NamedTuple

from aiohttp import web
from standardwebhooks import Webhook

from tests.support.waiting import eventually

ALLOWING_LOOPBACK = {"allowed_addresses": ["127.0.0.1"]}


class Post(NamedTuple):
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Website:
    """`answer(request)` gives each status. `posts` holds, by path, those that got a 2xx."""

    def __init__(self):
        self.url = None
        self.pages = {}
        self.posts = defaultdict(list)
        self.requests = defaultdict(int)
        self.answer = None

    async def received(self, path, count):
        await eventually(lambda: len(self.posts[path]) >= count)
        return self.posts[path]

    async def _handle(self, request):
        body = await request.read()
        self.requests[request.path] += 1
        status = await self.answer(request) if self.answer else 200
        if request.method == "POST" and status < 300:
            self.posts[request.path].append(Post(dict(request.headers), body))
        return web.Response(status=status, text=self.pages.get(request.path, ""))

    @asynccontextmanager
    async def up(self):
        """It comes back on the port that it had."""
        runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01
        )
        await runner.setup()
        port = int(self.url.rpartition(":")[2]) if self.url else 0
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
            self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
            yield self
        finally:
            await runner.cleanup()


async def post_signed(app, source_id, secret, body, *, id="msg_1", at=None):
    """Posts as a sender that uses the Standard Webhooks library. Gives the status and the JSON."""
    at, body = at or datetime.now(UTC), body if isinstance(body, str) else json.dumps(body)
    headers = {
        "webhook-id": id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(id, at, body),
    }
    url = f"{app.url}/webhooks/{source_id}"
    async with app.anonymous.http.post(url, data=body, headers=headers) as response:
        return response.status, await response.json()
