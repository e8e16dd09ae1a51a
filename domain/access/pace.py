"""Limits the requests that each key sends to this process in a second."""

import time
from collections import Counter

from domain import limits
from domain.access.actor import Actor
from domain.errors import LimitExceeded


class Pace:
    def __init__(self, desk: object) -> None:
        self._second = 0
        self._requests: Counter[str | None] = Counter()

    def admit(self, actor: Actor) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second = second
            self._requests.clear()
        self._requests[actor.credential_id] += 1
        if self._requests[actor.credential_id] > limits.REQUESTS_PER_SECOND:
            raise LimitExceeded(
                f"A key may send {limits.REQUESTS_PER_SECOND:,} requests a second at most."
            )
