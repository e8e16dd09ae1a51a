"""Ids that name their kind and sort by age, such as `task_65d1c0a3f2b4e9c41d07a`."""

import re
import secrets
import time

ID_TAIL = "_[0-9a-f]{21}"
_FORM = re.compile(f"([a-z]+){ID_TAIL}")
_last_microsecond = 0


def new_id(prefix: str) -> str:
    global _last_microsecond
    _last_microsecond = max(_last_microsecond + 1, time.time_ns() // 1000)
    return f"{prefix}_{_last_microsecond:013x}{secrets.token_hex(4)}"


def prefix_of(text: str) -> str | None:
    """The kind that an id names, or None if the text is not an id."""
    found = _FORM.fullmatch(text)
    return found[1] if found else None
