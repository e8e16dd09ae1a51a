"""The HTTP server: checks a request, asks the script, and sends its answer."""

import logging
import re
import time
from collections.abc import Callable
from secrets import token_hex
from typing import Any, Self

import msgspec
from aiohttp import web

from nightdesk.scripted import wire
from nightdesk.scripted.cache import PromptCache, Usage
from nightdesk.scripted.faults import Fault, http_error
from nightdesk.scripted.prompt import REASONED_CALL, Prompt, estimate_tokens, read_prompt, sign
from nightdesk.scripted.replies import Block, Reply, Script, play, run_script
from nightdesk.scripted.request import Request
from nightdesk.scripted.wire import Rejected

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 32 * 1024 * 1024
PATHS = re.compile(
    r"/v1/messages"
    r"|/model/(?P<bedrock>.+)/invoke"
    r"|(/v1)?/projects/[^/]+/locations/[^/]+/publishers/anthropic/models/(?P<vertex>.+):rawPredict"
)

_decode_body = msgspec.json.Decoder(wire.Body).decode


class ScriptedModel:
    """Serves `script` at `url` inside `async with`.

    If the script raises, the caller gets status 500, and the first such exception is raised again
    on leaving the block, so that an assertion in a script cannot pass unseen.
    """

    url: str

    def __init__(
        self,
        script: Script | None = None,
        *,
        record: bool = True,
        port: int = 0,
        clock: Callable[[], float] = time.monotonic,
        context_tokens: int = 200_000,
    ) -> None:
        self.script = script or play()
        self.record = record
        self.context_tokens = context_tokens
        self.requests: list[Request] = []
        """The requests that reached the script, in order, while `record` was on."""
        self.request_count = 0
        """How many reached the script, recorded or not."""
        self.rejections: list[str] = []
        """Why each invalid request got status 400. Faults from the script are not among them."""
        self.totals = Usage()
        self._port = port
        self._cache = PromptCache(clock)
        self._paused: set[bytes] = set()
        self._script_failure: Exception | None = None

    async def __aenter__(self) -> Self:
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=8192).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
        if self._script_failure:
            raise self._script_failure

    async def _handle(self, http: web.BaseRequest) -> web.StreamResponse:
        answer = await self._answer(http)
        if isinstance(answer, Fault):
            return await answer.respond(http)
        return web.Response(body=answer, content_type="application/json")

    async def _answer(self, http: web.BaseRequest) -> bytes | Fault:
        route = PATHS.fullmatch(http.path)
        if route is None or http.method != "POST":
            return http_error(404, f"The scripted model does not serve {http.method} {http.path}")
        if not (http.headers.get("x-api-key") or http.headers.get("authorization")):
            return http_error(401, "x-api-key header is required")
        if (http.content_length or 0) > MAX_BODY_BYTES:
            return http_error(413, f"A request can have at most {MAX_BODY_BYTES} bytes")
        try:
            request, prompt = self._accept(http, route, await http.content.read())
        except (Rejected, msgspec.DecodeError, UnicodeDecodeError) as error:
            self.rejections.append(str(error))
            return http_error(400, str(error))

        self.request_count += 1
        if self.record:
            self.requests.append(request)
        input_usage = self._cache.read(request.model, prompt)
        try:
            answer = await run_script(self.script, request)
            if isinstance(answer, Fault):
                return answer
            return self._encode(answer, request.model, prompt, input_usage)
        except Exception as error:
            log.exception("The script failed")
            self._script_failure = self._script_failure or error
            return http_error(500, f"The script failed: {error!r}")

    def _accept(
        self, http: web.BaseRequest, route: re.Match[str], raw: bytes
    ) -> tuple[Request, Prompt]:
        body = _decode_body(raw)
        model = _model_name(http, route, body)
        prompt = read_prompt(body)
        if prompt.ends_with_assistant and prompt.question not in self._paused:
            raise Rejected("messages: the assistant's turn cannot be prefilled")
        if prompt.tokens > self.context_tokens:
            raise Rejected(
                f"prompt is too long: {prompt.tokens} tokens > {self.context_tokens} maximum"
            )
        system, tools = prompt.preamble.system, prompt.preamble.tools
        return Request(model, system, tools, http.headers, raw, body.messages), prompt

    def _encode(
        self, reply: Reply, model: str, prompt: Prompt, input_usage: dict[str, Any]
    ) -> bytes:
        content = msgspec.json.encode(_stamp(reply, prompt))
        if reply.usage is None:
            usage = {**input_usage, "output_tokens": estimate_tokens(content)}
        else:
            usage = {**dict.fromkeys(Usage.__dataclass_fields__, 0), **reply.usage}
        self.totals.add(usage)
        self._cache.write(model, prompt)
        if reply.stop_reason == "pause_turn":
            self._paused.add(prompt.question)
        return msgspec.json.encode(
            {
                "id": f"msg_{token_hex(12)}",
                "type": "message",
                "role": "assistant",
                "model": model,
                "content": msgspec.Raw(content),
                "stop_reason": reply.stop_reason,
                "stop_sequence": None,
                "usage": usage,
            }
        )


def _model_name(http: web.BaseRequest, route: re.Match[str], body: wire.Body) -> str:
    if cloud := route.lastgroup:
        if not body.anthropic_version:
            raise Rejected("anthropic_version: the field is required")
        if body.model is not None:
            raise Rejected("model: belongs in the path, not in the body")
        return route[cloud]
    if "anthropic-version" not in http.headers:
        raise Rejected("anthropic-version: the header is required")
    if not body.model:
        raise Rejected("model: the field is required")
    return body.model


def _stamp(reply: Reply, prompt: Prompt) -> list[Block]:
    """Signs thinking and gives each call an id, unless the script chose its own."""
    blocks, id_prefix = [], "toolu_"
    for block in reply.content:
        if block.get("type") == "thinking":
            block = {"signature": sign(prompt.question, block["thinking"]), **block}
            id_prefix = REASONED_CALL
        elif block.get("type") == "tool_use":
            block = {"id": id_prefix + token_hex(12), **block}
        blocks.append(block)
    return blocks
