"""Counts, amounts, codes and yes or no, as different countries and spreadsheets write them."""

import re
import unicodedata
from decimal import Decimal

from domain.imports.stays import Unreadable
from domain.imports.text import fold, quoted

_SIGNS = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₱": "PHP", "฿": "THB", "₪": "ILS", "₺": "TRY",
    "₫": "VND", "ZŁ": "PLN", "KČ": "CZK", "RP": "IDR", "R$": "BRL", "US$": "USD", "CA$": "CAD",
    "C$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "MX$": "MXN", "HK$": "HKD", "S$": "SGD",
}  # fmt: skip
# A shared sign means the property's own currency if that is one of these, or else the first.
_SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "MXN", "SGD", "HKD", "ARS", "CLP", "COP"),
    "¥": ("JPY", "CNY"),
    "KR": (None, "SEK", "NOK", "DKK", "ISK"),
    "R": ("ZAR",),
}
_THREE_DECIMALS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
_AMOUNT = re.compile(r"(\D*?)(\d(?:[\d.,'’ ]*\d)?)(\D*)")
_DIGITS = {
    mark: re.compile(rf"(\d+|[1-9]\d{{0,2}}(?:[{groups}'’ ]\d\d)*(?:[{groups}'’ ]\d{{3}})+)"
                     rf"(?:[{mark}](\d+))?")
    for mark, groups in (".,", ",.")
}  # fmt: skip
_MAX_AMOUNT = 10**12
_SMALL_NUMBER = re.compile(r"(\d{1,4}(?:\.\d+)?(?:[eE]\+?0?\d)?)(?: [^\W\d]+)?")
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+?\d+|\dE\+\d+", re.IGNORECASE)
_FORMATTED_NUMBER = re.compile(r"(\d{1,3}(?:[ ,.'’]\d{3})+|\d+)(?:[.,]00?)?")
# A spreadsheet saves TRUE and FALSE in its own language.
_YES = ("yes", "y", "x", "1", "true", "ja", "wahr", "oui", "vrai", "si", "verdadero")
_NO = ("no", "n", "0", "false", "nein", "falsch", "non", "faux", "falso")


def read_yes_or_no(text: str) -> bool:
    if fold(text) not in _YES + _NO:
        raise Unreadable(f"{quoted(text)} is neither yes nor no")
    return fold(text) in _YES


def unrounded(text: str) -> str:
    """A spreadsheet turns a long run of digits into 1.23457E+11, and the rest is lost."""
    if _ROUNDED_BY_SPREADSHEET.fullmatch(text):
        raise Unreadable(f"a spreadsheet has rounded {quoted(text)}; save that column as text")
    return text


def read_id(text: str) -> str:
    """Without the separators and decimals that a spreadsheet gives to one that is all digits."""
    number = _FORMATTED_NUMBER.fullmatch(unrounded(text))
    return re.sub(r"\D", "", number[1]) if number else text


def read_number(text: str) -> float:
    """A small one, of rooms or people, so that a comma in it can only be a decimal mark."""
    if number := _SMALL_NUMBER.fullmatch(unicodedata.normalize("NFKC", text).replace(",", ".")):
        return float(number[1])
    raise Unreadable(f"{quoted(text)} is not a number")


def read_count(text: str) -> int:
    number = read_number(text)
    if not number.is_integer() or number >= 10_000:
        raise Unreadable(f"{quoted(text)} is not a whole number under 10,000")
    return int(number)


def read_currency(text: str, usual: str | None = None) -> str | None:
    sign = unicodedata.normalize("NFKC", text).upper().replace(" ", "").strip(".")
    if sign in _SHARED_SIGNS and usual is None:
        raise Unreadable(f"{quoted(text)} is the sign of several currencies; write it like USD")
    if sign in _SHARED_SIGNS:
        return usual if usual in _SHARED_SIGNS[sign] else _SHARED_SIGNS[sign][0]
    if sign in _SIGNS:
        return _SIGNS[sign]
    if code := re.fullmatch(r"[$€£¥]?([A-Z]{3})[$€£¥]?", sign):
        return code[1]
    raise Unreadable(f"{quoted(text)} is not a currency")


def proven_decimal_mark(text: str) -> str | None:
    readings = _readings(parts[2]) if (parts := _AMOUNT.fullmatch(text)) else {}
    return next(iter(readings)) if len(readings) == 1 else None


def read_amount(text: str, mark: str | None, usual: str | None) -> tuple[Decimal, str | None]:
    """The amount and its currency. `mark` is the decimal mark that the rest of the file uses."""
    parts = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text))
    readings = _readings(parts[2]) if parts else {}
    if not parts or not readings or max(readings.values()) >= _MAX_AMOUNT:
        raise Unreadable(f"{quoted(text)} is not an amount")
    around = re.sub(r"^[.,]-", "", parts[3]) + parts[1]
    sign = re.sub(r"[-−+() ]", "", around)
    currency = read_currency(sign, usual) if sign else usual
    if len(set(readings.values())) == 1:
        amount = next(iter(readings.values()))
    elif mark:
        amount = readings[mark]
    elif currency and currency not in _THREE_DECIMALS:
        amount = max(readings.values())
    else:
        raise Unreadable(f"{quoted(text)} may have decimals or thousands; write it like 1234.00")
    is_negative = "-" in around or "−" in around or "(" in parts[1]
    return -amount if is_negative else amount, currency


def _readings(digits: str) -> dict[str, Decimal]:
    """The number under each decimal mark that can explain it."""
    return {
        mark: Decimal(re.sub(r"\D", "", match[1]) + "." + (match[2] or ""))
        for mark, pattern in _DIGITS.items()
        if (match := pattern.fullmatch(digits))
    }
