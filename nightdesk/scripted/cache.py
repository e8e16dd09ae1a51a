"""Accounts for the prompt cache by the rules that Anthropic documents.

An entry is written only at a breakpoint, and only once the reply begins. A request reads the
longest entry at, or a few blocks before, one of its own breakpoints, and that renews the entry.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from nightdesk.scripted.prompt import Prompt
from nightdesk.scripted.wire import Lifetime

LOOK_BACK_BLOCKS = 20
SECONDS: dict[Lifetime, int] = {"5m": 300, "1h": 3600}


def minimum_tokens(model: str) -> int:
    """The shortest prefix that is cached. A newer model is taken to be like its family's last."""
    return 4096 if any(name in model for name in ("haiku", "opus-4-5", "opus-4-6")) else 1024


@dataclass(slots=True)
class Usage:
    """Tokens summed over replies. As in the API, `input_tokens` leaves out the cached ones."""

    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0

    def add(self, usage: Mapping[str, Any]) -> None:
        for name in self.__dataclass_fields__:
            # A script may report a count that is null or malformed.
            if isinstance(count := usage.get(name), int):
                setattr(self, name, getattr(self, name) + count)

    @property
    def all_input_tokens(self) -> int:
        return self.input_tokens + self.cache_creation_input_tokens + self.cache_read_input_tokens

    @property
    def total_tokens(self) -> int:
        return self.all_input_tokens + self.output_tokens

    @property
    def cached_share(self) -> float:
        """The share of all input that was read from the cache."""
        return self.cache_read_input_tokens / (self.all_input_tokens or 1)


class Entry(NamedTuple):
    lifetime: Lifetime
    expires_at: float


class PromptCache:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._entries: dict[tuple[str, bytes], Entry] = {}
        self._next_sweep = 0.0

    def read(self, model: str, prompt: Prompt) -> dict[str, Any]:
        """The input side of this request's `usage`."""
        breakpoints = _long_enough(model, prompt)
        read = cached = self._longest_hit(model, prompt, breakpoints)
        written = dict.fromkeys(SECONDS, 0)
        for index, lifetime in breakpoints.items():
            if (tokens := prompt.prefixes[index].tokens) > cached:
                written[lifetime] += tokens - cached
                cached = tokens
        return {
            "input_tokens": prompt.tokens - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": n for ttl, n in written.items()},
        }

    def write(self, model: str, prompt: Prompt) -> None:
        now = self._clock()
        if now >= self._next_sweep:
            self._entries = {k: e for k, e in self._entries.items() if e.expires_at > now}
            self._next_sweep = now + SECONDS["5m"]
        for index, lifetime in _long_enough(model, prompt).items():
            key = (model, prompt.prefixes[index].digest)
            if not self._renew(key):
                self._entries[key] = Entry(lifetime, now + SECONDS[lifetime])

    def _longest_hit(self, model: str, prompt: Prompt, breakpoints: Mapping[int, Lifetime]) -> int:
        for index in sorted(breakpoints, reverse=True):
            window = prompt.prefixes[max(0, index + 1 - LOOK_BACK_BLOCKS) : index + 1]
            for prefix in reversed(window):
                if self._renew((model, prefix.digest)):
                    return prefix.tokens
        return 0

    def _renew(self, key: tuple[str, bytes]) -> bool:
        """Starts an entry's lifetime again. False if there is none, or it has expired."""
        entry, now = self._entries.get(key), self._clock()
        if entry is None or entry.expires_at <= now:
            return False
        self._entries[key] = Entry(entry.lifetime, now + SECONDS[entry.lifetime])
        return True


def _long_enough(model: str, prompt: Prompt) -> dict[int, Lifetime]:
    minimum = minimum_tokens(model)
    return {i: ttl for i, ttl in prompt.breakpoints.items() if prompt.prefixes[i].tokens >= minimum}
