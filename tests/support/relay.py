"""A loopback TCP relay in front of a test server, for losing connections and replies."""

import asyncio
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._port = port
        self._links = set()
        self._up = True
        self._marker = None
        self.sent = b""
        self.reply_lost = asyncio.Event()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._link, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        await self.cut()
        await self._server.wait_closed()

    async def cut(self):
        """Drops every connection, and each new one until `mend`."""
        self._up = False
        for link in self._links:
            link.cancel()
        await asyncio.gather(*self._links, return_exceptions=True)

    def mend(self):
        self._up = True

    def lose_reply(self, marker, *, hang=False):
        """The next exchange with `marker` in it reaches the server, but its reply never returns."""
        self._marker, self._hang = marker, hang

    async def _link(self, from_client, to_client):
        link = asyncio.current_task()
        self._links.add(link)
        link.add_done_callback(self._links.discard)
        with suppress(asyncio.CancelledError, OSError):
            try:
                if self._up:
                    await self._carry(from_client, to_client)
            finally:
                to_client.close()

    async def _carry(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        request = b""

        async def forward():
            nonlocal request
            with suppress(OSError):
                while data := await from_client.read(65536):
                    request += data
                    self.sent += data
                    to_server.write(data)
            to_server.close()

        forwarding = asyncio.create_task(forward())
        try:
            while data := await from_server.read(65536):
                if self._marker and self._marker in request + data:
                    self._marker = None
                    self.reply_lost.set()
                    if self._hang:
                        await forwarding
                    return
                to_client.write(data)
        finally:
            forwarding.cancel()
            to_server.close()
