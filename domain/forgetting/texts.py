"""Takes a guest's name, contact details and words out of any stored value."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from domain.db.ids import prefix_of
from domain.forgetting.records import ERASED, Traces
from domain.memory.records import MemoryScope
from domain.rentals.records import Word

_SHORTEST_PHRASE, _SHORTEST_TELLING_PHRASE = 8, 30
_PHONE_DIGITS = range(7, 16)
_NATIONAL_DIGITS = 9
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+Z-]+")
# In JSON text, the letter of an escape such as \n comes right before a word.
_WHOLE = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))(?:{})(?![a-z0-9])"


def texts_in(value: Any) -> Iterator[str]:
    match value:
        case str():
            yield value
        case dict():
            yield from texts_in(list(value.values()))
        case list() | tuple():
            for each in value:
                yield from texts_in(each)
        case msgspec.Struct():
            yield from texts_in(msgspec.structs.astuple(value))


def rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    match value:
        case str():
            return rewrite(value)
        case dict():
            return {name: rewritten(each, rewrite) for name, each in value.items()}
        case list() | tuple():
            return [rewritten(each, rewrite) for each in value]
        case msgspec.Struct():
            return type(value)(*rewritten(msgspec.structs.astuple(value), rewrite))
    return value


def is_free_text(text: str) -> bool:
    """Ids, times and fixed words say nothing of a person."""
    choices: list[Any] = [MemoryScope, *Word.__subclasses__()]
    is_fixed = any(text in each.__members__ for each in choices)
    return not (is_fixed or prefix_of(text) or _TIME.fullmatch(text))


def blanked(value: Any) -> Any:
    return rewritten(value, lambda text: ERASED if is_free_text(text) else text)


class Eraser:
    """A first name or a short phrase may be anyone's, so it goes only from a related record."""

    def __init__(self, traces: Traces) -> None:
        words = {word for name in traces.names for word in re.findall(r"[^\s,]{2,}", name)}
        phrases = {each for each in traces.phrases if len(each) >= _SHORTEST_PHRASE}
        identity = traces.contacts | (traces.names - words)
        self.identity = _spellings(identity)
        self.telling = _spellings(
            identity | {each for each in phrases if len(each) >= _SHORTEST_TELLING_PHRASE}
        )
        self.everything = _spellings(identity | words | phrases)
        numbers = [re.sub(r"\D", "", each) for each in traces.contacts if "@" not in each]
        self._phones = [_phone(each) for each in numbers if len(each) in _PHONE_DIGITS]

    def without(self, terms: list[str], value: Any) -> Any:
        """The value itself if it holds none of the terms."""
        whole = "\n".join(texts_in(value)).lower()
        patterns = [each.pattern for each in self._phones if each.search(whole)]
        patterns = [re.escape(each) for each in terms if each.lower() in whole] + patterns
        if not patterns:
            return value
        found = re.compile(_WHOLE.format("|".join(patterns)), re.IGNORECASE)
        return rewritten(
            value,
            lambda text: (
                found.sub(ERASED, text) if found.search(text) and is_free_text(text) else text
            ),
        )


def _spellings(terms: Iterable[str]) -> list[str]:
    """Each as it is and as JSON writes it, longest first."""
    escaped = {
        json.dumps(term, ensure_ascii=only_ascii)[1:-1]
        for term in terms
        for only_ascii in (True, False)
    }
    return sorted((escaped | set(terms)) - {ERASED, ERASED.strip("[]")}, key=len, reverse=True)


def _phone(digits: str) -> re.Pattern[str]:
    """However it is punctuated, and with or without its country code."""
    gap = r"[ .()-]{0,2}"
    prefix = "".join(f"(?:{each}{gap})?" for each in digits[:-_NATIONAL_DIGITS])
    return re.compile(rf"[+(]?0?{prefix}{gap.join(digits[-_NATIONAL_DIGITS:])}")
