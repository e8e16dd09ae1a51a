"""Counts and amounts of money, as different countries write them."""

import re
import unicodedata
from decimal import Decimal

from domain.imports.stays import Unreadable
from domain.imports.text import quoted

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


def read_count(text: str) -> int:
    plain = unicodedata.normalize("NFKC", text).replace(",", ".")
    if number := re.fullmatch(r"(\d{1,4}(?:\.\d+)?(?:[eE]\+?0?\d)?)(?: [^\W\d]+)?", plain):
        value = Decimal(number[1])
        if value == int(value) < 10_000:
            return int(value)
    raise Unreadable(f"{quoted(text)} is not a whole number")


def read_currency(text: str, usual: str | None) -> str | None:
    sign = unicodedata.normalize("NFKC", text).upper().replace(" ", "").strip(".")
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
