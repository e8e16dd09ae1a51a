"""Text from other people's files: tidied for keeping, and folded for comparing."""

import re
import unicodedata

from domain.imports.stays import Unreadable

MAX_VALUE_LENGTH = 255

_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", _SPACE_OR_CONTROL.sub(" ", text).strip())


def fold(text: str) -> str:
    """The words alone, so that case, accents and punctuation make no difference."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return " ".join(_WORD.findall(plain.casefold()))


def has_words(text: str) -> bool:
    return _WORD.search(text) is not None


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'


def bounded(text: str) -> str:
    if len(text) > MAX_VALUE_LENGTH:
        raise Unreadable(f"{quoted(text)} is longer than {MAX_VALUE_LENGTH} characters")
    return text


def last_four_digits(phone: str) -> str | None:
    number = re.split(r"(?i)(?<=\d)\W*(?:ext|x|#)", phone)[0]
    digits = re.sub(r"[^0-9]", "", number)
    return digits[-4:] if len(digits) >= 4 else None
