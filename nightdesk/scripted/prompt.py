"""A request as the model reads it: tools, then system, then messages, one block after another.

Each block carries a digest of everything up to and including itself. The prompt cache is keyed by
those digests, and thinking is signed with them.
"""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

import msgspec

from nightdesk.scripted import rules, wire
from nightdesk.scripted.wire import Lifetime, Rejected

BYTES_PER_TOKEN = 4
MAX_BREAKPOINTS = 4
# A call made after thinking gets this id, which shows when its thinking has been dropped.
REASONED_CALL = "toolu_reasoned_"


class Prefix(NamedTuple):
    digest: bytes = b""
    tokens: int = 0
    breakpoint: Lifetime | None = None


@dataclass(frozen=True, slots=True)
class Preamble:
    """The tools and system prompt, which many requests share."""

    tools: list[wire.Object]
    system: str
    prefixes: list[Prefix]


@dataclass(frozen=True, slots=True)
class Prompt:
    preamble: Preamble
    prefixes: list[Prefix]
    breakpoints: dict[int, Lifetime]
    # The digest of all that the assistant's current turn answers.
    question: bytes
    ends_with_assistant: bool

    @property
    def tokens(self) -> int:
        return self.prefixes[-1].tokens


def estimate_tokens(encoded: bytes) -> int:
    return -(-len(encoded) // BYTES_PER_TOKEN)


def sign(question: bytes, thought: str) -> str:
    return sha256(question + thought.encode()).hexdigest()


def read_prompt(body: wire.Body) -> Prompt:
    """Raises `Rejected` or `msgspec.DecodeError` for a request that the real API refuses."""
    rules.check_options(body)
    rules.check_messages(body.messages)
    preamble = _read_preamble(bytes(body.tools), bytes(body.system))
    prefixes = preamble.prefixes.copy()
    question = b""
    for index, message in enumerate(body.messages):
        _check_thinking(f"messages.{index}", message, question)
        for block in message.blocks:
            _append(prefixes, message.role, block)
        if message.role != "assistant":
            question = prefixes[-1].digest
    breakpoints = _find_breakpoints(prefixes, body.cache_control)
    return Prompt(preamble, prefixes, breakpoints, question, body.messages[-1].role == "assistant")


@lru_cache(maxsize=256)
def _read_preamble(raw_tools: bytes, raw_system: bytes) -> Preamble:
    tools = msgspec.json.decode(raw_tools, type=list[wire.Tool])
    system: str | list[wire.Text] = msgspec.json.decode(raw_system, type=str | list[wire.Text])
    if isinstance(system, str):
        system = [wire.Text(system)] if system else []
    rules.check_tools(tools)
    rules.check_texts("system", system)
    prefixes: list[Prefix] = []
    for tool in tools:
        _append(prefixes, "tools", tool)
    for text in system:
        _append(prefixes, "preamble", text)
    return Preamble(msgspec.json.decode(raw_tools), "\n\n".join(t.text for t in system), prefixes)


def _append(prefixes: list[Prefix], section: str, block: wire.Block | wire.Tool) -> None:
    lifetime = None
    if isinstance(block, wire.Cacheable) and block.cache_control:
        # A breakpoint is no part of the content: moving it changes no digest.
        lifetime = block.cache_control.ttl
        block = msgspec.structs.replace(block, cache_control=None)
    encoded = msgspec.json.encode(block)
    before = prefixes[-1] if prefixes else Prefix()
    digest = sha256(before.digest + section.encode() + encoded).digest()
    prefixes.append(Prefix(digest, before.tokens + estimate_tokens(encoded), lifetime))


def _check_thinking(where: str, message: wire.Message, question: bytes) -> None:
    has_thought = False
    for block in message.blocks:
        if isinstance(block, wire.Thinking):
            has_thought = True
            if block.signature != sign(question, block.thinking):
                raise Rejected(
                    f"{where}: invalid signature in a thinking block. It, the system prompt, the"
                    " tools or an earlier message has changed"
                )
        elif (
            isinstance(block, wire.ToolUse)
            and block.id.startswith(REASONED_CALL)
            and not has_thought
        ):
            raise Rejected(f"{where}: the thinking block before this tool_use is missing")


def _find_breakpoints(
    prefixes: list[Prefix], automatic: wire.CacheControl | None
) -> dict[int, Lifetime]:
    found = {index: prefix.breakpoint for index, prefix in enumerate(prefixes) if prefix.breakpoint}
    if automatic and found.setdefault(len(prefixes) - 1, automatic.ttl) != automatic.ttl:
        raise Rejected("cache_control: the last block has a breakpoint with another ttl")
    if len(found) > MAX_BREAKPOINTS:
        raise Rejected(f"cache_control: at most {MAX_BREAKPOINTS} breakpoints, not {len(found)}")
    lifetimes = list(found.values())
    if "5m" in lifetimes and "1h" in lifetimes[lifetimes.index("5m") :]:
        raise Rejected("cache_control: a ttl of 1h cannot come after a ttl of 5m")
    return found
