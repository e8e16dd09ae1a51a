"""What the scripted model makes of a request: its instructions, memories and results."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from nightdesk.scripted import Request

_FORBIDS = re.compile(r"\b(never|do not|don't|no longer|stop)\b", re.IGNORECASE)


class Reading:
    def __init__(self, request: Request) -> None:
        self._request = request
        instructions = request.system.partition("# Your instructions\n")[2]
        self._sentences = re.split(r"(?<=[.!?])\s+|\n", instructions)

    def told(self, about: str) -> str | None:
        """The last instruction on a subject, unless there is none or it forbids."""
        found = [each for each in self._sentences if re.search(about, each, re.IGNORECASE)]
        return found[-1] if found and not _FORBIDS.search(found[-1]) else None

    def remembered(self, scope_id: str, about: str) -> str | None:
        memories = self._section("Background knowledge")
        contents = (each["content"] for each in memories if each.get("scopeId") == scope_id)
        return next((each for each in contents if about in each), None)

    def results(self) -> Iterator[Any]:
        """The answer to each call so far: parsed JSON, or the text of an error."""
        for message in self._request.messages[1:]:
            for block in message["content"] if message["role"] == "user" else ():
                if block["type"] == "tool_result":
                    answer = block["content"]
                    with suppress(ValueError):
                        answer = json.loads(answer)
                    yield answer

    def _section(self, heading: str) -> Any:
        line = self._request.briefing.partition(f"# {heading}\n")[2].partition("\n")[0]
        return json.loads(line)


def number_in(sentence: str | None) -> int | None:
    found = re.search(r"\d+", sentence or "")
    return int(found[0]) if found else None
