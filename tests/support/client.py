"""A GraphQL client that reaches the API as any other program does: HTTP, WebSocket and SSE."""

import asyncio
import copy
import json
from contextlib import aclosing, asynccontextmanager

import aiohttp

MUTATION_INPUTS = """{
  __schema { mutationType { fields { name args { name type { name ofType { name } } } } } }
}"""


class ApiError(Exception):
    """The first error of a response. `errors` has them all, and `data` what came beside them."""

    def __init__(self, errors, data=None):
        self.errors, self.data = errors, data
        self.message = errors[0]["message"]
        self.extensions = errors[0].get("extensions") or {}
        self.code = self.extensions.get("code")
        self.field = self.extensions.get("field")
        super().__init__(f"{self.code}{f' ({self.field})' if self.field else ''}: {self.message}")


class StreamEnded(Exception):
    """A subscription has no more messages: the server completed it, or the connection closed."""


class Client:
    """Use it with `async with`, or call `close`. `key=None` sends no credentials."""

    def __init__(self, base_url, key=None):
        self.base_url, self.key = base_url, key
        self.url = f"{base_url}/graphql"
        self.http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(total=None)
        )
        self._input_types = {}

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.close()

    async def close(self):
        await self.http.close()

    def with_key(self, key):
        """A client for another key. It shares this one's connections, and closes with it."""
        other = copy.copy(self)
        other.key = key
        return other

    @property
    def headers(self):
        return {} if self.key is None else {"authorization": f"Bearer {self.key}"}

    async def raw(self, text, variables=None, headers=None):
        """The whole body of the response, errors included."""
        request = {"query": text, "variables": variables or {}}
        headers = {**self.headers, **(headers or {})}
        async with self.http.post(self.url, json=request, headers=headers) as response:
            return await _body(response)

    async def query(self, text, /, **variables):
        return _data(await self.raw(text, variables))

    async def mutate(self, name, selection="__typename", /, **input):
        """Runs a mutation with these fields as its `input`, and returns its value."""
        selection = f"{{ {selection} }}" if selection else ""
        input_type = await self._input_type(name)
        text = f"mutation($input: {input_type}!) {{ {name}(input: $input) {selection} }}"
        return (await self.query(text, input=input))[name]

    async def refused(self, name, selection="__typename", /, **input):
        """Runs a mutation that must fail, and returns its error."""
        await self._input_type(name)  # Failing to learn the type is not the mutation's refusal.
        try:
            value = await self.mutate(name, selection, **input)
        except ApiError as error:
            return error
        raise AssertionError(f"{name} was not refused, and gave {value!r}")

    @asynccontextmanager
    async def subscribe(self, text, /, *, transport="ws", **variables):
        """Opens a subscription. To be sure that it is live, wait for its first message."""
        connect = {"ws": self._over_websocket, "sse": self._over_sse}[transport]
        stream = Stream()
        async with connect({"query": text, "variables": variables}, stream) as bodies:
            reader = asyncio.create_task(stream.fill_from(bodies))
            try:
                yield stream
            finally:
                reader.cancel()
                await asyncio.wait([reader])

    async def _input_type(self, mutation):
        if not self._input_types:
            schema = (await self.query(MUTATION_INPUTS))["__schema"]
            self._input_types.update(
                (field["name"], (argument["type"]["ofType"] or argument["type"])["name"])
                for field in schema["mutationType"]["fields"]
                for argument in field["args"]
                if argument["name"] == "input"
            )
        return self._input_types[mutation]

    @asynccontextmanager
    async def _over_websocket(self, request, stream):
        async def bodies(socket):
            async for frame in socket:
                message = frame.json()
                match message["type"]:
                    case "ping":
                        await socket.send_json({"type": "pong"})
                    case "next":
                        yield message["payload"]
                    case "error":
                        stream.completed = True
                        yield {"errors": message["payload"]}
                        return
                    case "complete":
                        stream.completed = True
                        return
            stream.close_code = socket.close_code

        protocols = ["graphql-transport-ws"]
        async with self.http.ws_connect(self.url, protocols=protocols, max_msg_size=0) as socket:
            await socket.send_json({"type": "connection_init", "payload": self.headers})
            # The answer is connection_ack, or else a close whose code `bodies` records.
            if (await socket.receive(timeout=15)).type is aiohttp.WSMsgType.TEXT:
                await socket.send_json({"id": "1", "type": "subscribe", "payload": request})
            yield bodies(socket)

    @asynccontextmanager
    async def _over_sse(self, request, stream):
        async def bodies(response):
            if response.content_type != "text/event-stream":
                yield await _body(response)
                return
            event = None
            async for line in response.content:
                name, _, value = line.decode().partition(":")
                if name == "event":
                    event = value.strip()
                elif name == "data" and event == "next":
                    yield json.loads(value)
                elif name == "data" and event == "complete":
                    stream.completed = True
                    return

        headers = {**self.headers, "accept": "text/event-stream"}
        # The buffer bounds the length of a line, and each message is one line.
        post = self.http.post(self.url, json=request, headers=headers, read_bufsize=2**23)
        async with post as response:
            yield bodies(response)


class Stream:
    """The values of one subscription's root field, in order.

    At the end `next` raises `StreamEnded` and `async for` stops. Then `completed` tells whether the
    server finished the subscription, and `close_code` how a WebSocket was closed if it did not.
    """

    def __init__(self):
        self.completed = False
        self.close_code = None
        self._inbox = asyncio.Queue()

    async def fill_from(self, bodies):
        try:
            async with aclosing(bodies):
                async for body in bodies:
                    self._inbox.put_nowait(body)
        except (aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
            pass  # A cut connection is one of the ways in which a stream ends.
        except Exception as error:
            self._inbox.put_nowait(error)
        finally:
            self._inbox.put_nowait(None)

    async def next(self, timeout=15):
        async with asyncio.timeout(timeout):
            body = await self._inbox.get()
        if body is None:
            self._inbox.put_nowait(None)
            raise StreamEnded("completed" if self.completed else f"closed ({self.close_code})")
        if isinstance(body, Exception):
            raise body
        [value] = _data(body).values()
        return value

    async def until(self, kind, timeout=15):
        """All messages up to and including the first of this kind."""
        messages = []
        try:
            async with asyncio.timeout(timeout):
                while not messages or messages[-1]["kind"] != kind:
                    messages.append(await self.next(timeout=None))
        except (TimeoutError, StreamEnded) as error:
            error.add_note(f"No {kind} came, only {[message['kind'] for message in messages]}.")
            raise
        return messages

    async def rest(self, timeout=15):
        """All messages up to the end of the stream."""
        async with asyncio.timeout(timeout):
            return [message async for message in self]

    def __aiter__(self):
        return self

    async def __anext__(self):
        try:
            return await self.next(timeout=None)
        except StreamEnded:
            raise StopAsyncIteration from None


async def _body(response):
    if not response.content_type.endswith("json"):
        raise AssertionError(f"Status {response.status} without JSON: {await response.text()!r}")
    return await response.json(content_type=None)


def _data(body):
    if body.get("errors"):
        raise ApiError(body["errors"], body.get("data"))
    return body["data"]
