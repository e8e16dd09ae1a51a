"""The words in which scripts are written."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nightdesk.scripted.faults import Fault
from nightdesk.scripted.request import Request

# A content block as the API sends it. It is not checked, so a script can send a malformed one.
Block = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Reply:
    content: Sequence[Block]
    stop_reason: str | None
    usage: Mapping[str, Any] | None = None


# A block, or a list of them, stands for a reply with just those.
Answer = Reply | Fault | Block | list[Block]
Script = Callable[[Request], Answer | Awaitable[Answer]]


def say(text: str) -> Block:
    return {"type": "text", "text": text}


def call(name: str, /, **arguments: Any) -> Block:
    """A tool call. The server gives it a new id each time that it is sent."""
    return {"type": "tool_use", "name": name, "input": arguments}


def thinking(text: str) -> Block:
    """The server signs it, and accepts it back only unchanged and in the same conversation."""
    return {"type": "thinking", "thinking": text}


def reply(
    *blocks: Block, stop_reason: str | None = None, usage: Mapping[str, Any] | None = None
) -> Reply:
    """Stops for `tool_use` if there is a call and for `end_turn` if not, unless told otherwise.

    `usage` replaces the estimated token counts, and any count that it leaves out is 0.
    """
    has_call = any(block.get("type") == "tool_use" for block in blocks)
    return Reply(blocks, stop_reason or ("tool_use" if has_call else "end_turn"), usage)


def play(*turns: Answer | Script) -> Script:
    """Answers turn N of every conversation with the Nth item, and later turns with "Done."."""

    def script(request: Request) -> Answer | Awaitable[Answer]:
        turn = turns[request.turn] if request.turn < len(turns) else say("Done.")
        return turn(request) if callable(turn) else turn

    return script


async def run_script(script: Script, request: Request) -> Reply | Fault:
    answer = script(request)
    if inspect.isawaitable(answer):
        answer = await answer
    if isinstance(answer, Reply | Fault):
        return answer
    return reply(answer) if isinstance(answer, dict) else reply(*answer)
