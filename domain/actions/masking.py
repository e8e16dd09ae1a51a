"""Hides door codes and passwords in the log from readers who may not see them at their source.

Secrets are found by value, because a model may repeat one anywhere.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from domain.access.actor import Actor
from domain.db.ids import ID_TAIL

MASK = "••••"
_MOST_GUESSES = 10
_ESCAPED = re.compile(r'["\\\x00-\x1f]')

Secrets = dict[str, str]
"""Each secret, with the permission to see it."""

SUSPECTED = "suspected"
"""In place of a permission, for text that may be a secret of any kind, or none at all."""


def masked(value: Any, secrets: Mapping[str, str] | None, reader: Actor | None) -> Any:
    """With no reader, every secret is hidden."""
    if not secrets:
        return value
    hidden = [text for text, needs in secrets.items() if not (reader and _may_see(reader, needs))]
    if codes := [text for text in hidden if secrets[text] in ("view_codes", SUSPECTED)]:
        # Someone could write out all PINs and see which one vanishes, so among many they all do.
        without_guesses, guesses = _without(value, _pattern(hidden, codes))
        if len(guesses) > _MOST_GUESSES:
            return without_guesses
    return _without(value, _pattern(hidden))[0] if hidden else value


def masked_exactly(value: Any, secrets: Iterable[str]) -> Any:
    """Hides these secrets and no guess at them. It is quick on a value that holds none."""
    text = msgspec.json.encode(value).decode()
    present = [each for each in secrets if all(part in text for part in _ESCAPED.split(each))]
    return _without(value, _pattern(present))[0] if present else value


def holds_secret(value: Any, secrets: Mapping[str, str]) -> bool:
    return bool(masked_exactly(value, _certain(secrets)) != value)


def may_hold_secret(value: Any, secrets: Mapping[str, str], writer: Actor) -> bool:
    """For a writer who may not see a code, many guesses at it count, right or wrong."""
    return holds_secret(value, secrets) or bool(masked(value, _certain(secrets), writer) != value)


def joined(known: Secrets, found: Secrets) -> Secrets:
    """A suspicion never takes the place of a certainty."""
    return known | found | _certain(known)


def _certain(secrets: Mapping[str, str]) -> Secrets:
    return {text: needs for text, needs in secrets.items() if needs != SUSPECTED}


def _may_see(reader: Actor, needs: str) -> bool:
    if needs == SUSPECTED:
        return reader.may("view_codes") and reader.may("view_properties")
    return reader.may(needs)


def _pattern(secrets: Iterable[str], codes: Iterable[str] = ()) -> re.Pattern[str]:
    """Matches the secrets, and whatever differs from one of the codes in its digits alone."""
    forms = {each: re.escape(each) for each in _spellings(secrets)}
    forms |= {each: re.sub("[0-9]", "[0-9]", re.escape(each)) for each in _spellings(codes)}
    longest_first = sorted(forms, key=len, reverse=True)
    words = [forms[text] for text in longest_first if not text.isdigit()]
    pins = [rf"(?<!\d){forms[text]}(?!\d)" for text in longest_first if text.isdigit()]
    # An id is matched so as to be stepped over, since it may hold a PIN by chance.
    return re.compile("|".join([*words, rf"(?P<id>{ID_TAIL}\b)", *pins]))


def _spellings(secrets: Iterable[str]) -> set[str]:
    return {each for text in secrets for each in (text, msgspec.json.encode(text).decode()[1:-1])}


def _without(value: Any, pattern: re.Pattern[str]) -> tuple[Any, set[str]]:
    """The value with each match masked, and the texts that matched."""
    matched: set[str] = set()

    def mask(found: re.Match[str]) -> str:
        if not found["id"]:
            matched.add(found[0])
        return found["id"] or MASK

    def within(value: Any) -> Any:
        match value:
            case str():
                return pattern.sub(mask, value) if pattern.search(value) else value
            case int() | float() if found := pattern.fullmatch(str(value)):
                return mask(found)
            case dict():
                names = _distinct(map(within, value))
                return dict(zip(names, map(within, value.values()), strict=True))
            case list():
                return list(map(within, value))
            case msgspec.Struct():
                return type(value)(*map(within, msgspec.structs.astuple(value)))
        return value

    return within(value), matched


def _distinct(names: Iterable[Any]) -> Iterator[Any]:
    """Masking can make two names the same, and one entry must not hide another."""
    seen: Counter[Any] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"
