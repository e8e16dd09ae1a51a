"""Caches for values that never change."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

K = TypeVar("K")
V = TypeVar("V")
F = TypeVar("F", bound=Callable[..., Any])


def memoized(function: F) -> F:
    """`functools.cache`, but keeping the function's signature for the type checker."""
    return cast(F, functools.cache(function))


class Recent(Generic[K, V]):
    """Keeps the newest entries."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._entries: dict[K, V] = {}
        self.get = self._entries.get

    def put(self, key: K, value: V) -> V:
        if len(self._entries) >= self._size and key not in self._entries:
            del self._entries[next(iter(self._entries))]
        self._entries[key] = value
        return value
