"""Finds the door codes and passwords in a call's arguments."""

import re
from collections.abc import Iterator
from typing import Any

from domain.actions.masking import SUSPECTED, Secrets, holds_secret
from domain.db.ids import prefix_of
from domain.operations.definition import TOOLS, Operation

_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.+Z-]+)?")
_SHORTEST_PIN = 4


def secrets_in(tool: Operation, arguments: dict[str, Any]) -> Secrets:
    return {
        text: permission
        for name, permission in tool.secret_fields.items()
        for text in _texts_in(arguments.get(name))
    }


def secrets_in_refused(tool: Operation | None, arguments: Any) -> Secrets:
    """A call that is not valid may hold a secret under any name that its tool does not know."""
    named = arguments if isinstance(arguments, dict) else {"": arguments}
    if tool is None:
        strays = set(named)
    elif tool.secret_fields:
        strays = named.keys() - {field.alias for field in tool.input.model_fields.values()}
    else:
        strays = named.keys() & {name for each in TOOLS.values() for name in each.secret_fields}
    suspects = {
        text: SUSPECTED
        for text in _texts_in([named[name] for name in strays])
        if len(text) >= _SHORTEST_PIN and _is_free_text(text)
    }
    return suspects | secrets_in(tool, named) if tool else suspects


def leaking_argument(tool: Operation, arguments: dict[str, Any], secrets: Secrets) -> str | None:
    """The argument that would put one of these secrets into text that is not kept secret."""
    if tool.keeps_secrets or not secrets:
        return None
    for name, value in arguments.items():
        # Another system's tool may take a PIN as a number.
        is_open = _is_free_text(value) or (tool.schema is not None and type(value) is int)
        if is_open and name not in tool.secret_fields and holds_secret(value, secrets):
            return name
    return None


def _texts_in(value: Any) -> Iterator[str]:
    """Its strings and numbers, in a form that can be stored. It may nest too deep to recurse."""
    rest = [value]
    while rest:
        match rest.pop():
            case dict(fields):
                rest += fields.values()
            case list(items):
                rest += items
            case None | bool():
                pass
            case each if text := str(each).strip():
                yield text.encode(errors="replace").decode()


def _is_free_text(value: Any) -> bool:
    """One of our ids or a time may hold a short secret by chance, so neither is searched."""
    if isinstance(value, str):
        return not (prefix_of(value) or _TIME.fullmatch(value))
    if isinstance(value, list):
        return not all(isinstance(each, str) and not _is_free_text(each) for each in value)
    return isinstance(value, dict)
