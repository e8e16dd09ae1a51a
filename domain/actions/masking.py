"""Hides door codes and passwords in the log from readers who may not see them at their source.

Secrets are found by value, because a model may repeat one anywhere.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from domain.access.actor import Actor
from domain.db.ids import ID_TAIL

MASK = "••••"

Secrets = dict[str, str]
"""Each secret, with the permission to see it."""

SUSPECTED = "suspected"
"""In place of a permission, for text that may be a secret of any kind, or none at all."""


def masked(value: Any, secrets: Mapping[str, str] | None, reader: Actor | None) -> Any:
    """With no reader, every secret is hidden."""
    if not secrets:
        return value
    hidden = [text for text, needs in secrets.items() if not (reader and _may_see(reader, needs))]
    return _without(value, _pattern(hidden)) if hidden else value


def holds_secret(value: Any, secrets: Mapping[str, str]) -> bool:
    return bool(masked(value, _certain(secrets), None) != value)


def joined(known: Secrets, found: Secrets) -> Secrets:
    """A suspicion never takes the place of a certainty."""
    return known | found | _certain(known)


def _certain(secrets: Mapping[str, str]) -> Secrets:
    return {text: needs for text, needs in secrets.items() if needs != SUSPECTED}


def _may_see(reader: Actor, needs: str) -> bool:
    if needs == SUSPECTED:
        return reader.may("view_codes") and reader.may("view_properties")
    return reader.may(needs)


def _pattern(secrets: Iterable[str]) -> re.Pattern[str]:
    spellings = {
        each for text in secrets for each in (text, msgspec.json.encode(text).decode()[1:-1])
    }
    longest_first = sorted(spellings, key=len, reverse=True)
    words = [re.escape(text) for text in longest_first if not text.isdigit()]
    pins = [rf"(?<!\d){text}(?!\d)" for text in longest_first if text.isdigit()]
    # An id is matched so as to be stepped over, since it may hold a PIN by chance.
    return re.compile("|".join([*words, rf"(?P<id>{ID_TAIL}\b)", *pins]))


def _replacement(found: re.Match[str]) -> str:
    return found["id"] or MASK


def _without(value: Any, pattern: re.Pattern[str]) -> Any:
    match value:
        case str():
            return pattern.sub(_replacement, value) if pattern.search(value) else value
        case int() | float() if pattern.fullmatch(str(value)):
            return MASK
        case dict():
            return {
                _without(name, pattern): _without(each, pattern) for name, each in value.items()
            }
        case list():
            return [_without(each, pattern) for each in value]
        case msgspec.Struct():
            return type(value)(
                *(_without(each, pattern) for each in msgspec.structs.astuple(value))
            )
    return value
