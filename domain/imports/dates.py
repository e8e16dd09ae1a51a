"""Dates as exports and spreadsheets write them, and the proof of what 3/4/2027 means."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from functools import lru_cache

from domain.imports.stays import Unreadable
from domain.imports.text import fold, quoted


class DateOrder(StrEnum):
    """Whether 3/4/2027 is in March or in April."""

    MONTH_FIRST = "MONTH_FIRST"
    DAY_FIRST = "DAY_FIRST"


# How each month starts in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STEMS = (
    "jan ene gen, feb fev, mar mrz mrt maa, apr avr abr, may mai mag mei, jun juin giu,"
    "jul juil lug, aug aou ago, sep set, oct okt ott out, nov, dec dez dic"
)
_MONTHS = [tuple(stems.split()) for stems in _MONTH_STEMS.split(",")]
_FILLER = re.compile(r"st|nd|rd|th|of|de|er|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[年月日]")
_TIME = re.compile(
    r"(?:^|,? (?:at )?|(?<=\d)T)(?P<hour>\d\d?)(?=:| ?[ap]\.?m)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_TIME_WITHOUT_COLON = re.compile(  # 16, 16.00, 16h00, 16 Uhr or 4.30 pm
    r"(?P<hour>[1-9]|\d\d)(?:[.:h](?P<minute>\d\d))? ?(?:h|uhr|(?P<half>[ap]\.?m\.?))?",
    re.IGNORECASE,
)
_SERIAL_NUMBER = re.compile(r"([3-6]\d{4})([.,]\d+)?")
_SERIAL_EPOCH = date(1899, 12, 30)
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d")


@lru_cache(maxsize=8192)  # A long file repeats the same few thousand days.
def read_date(text: str, order: DateOrder) -> date:
    """A day, or a datetime if the text has a time."""
    plain = unicodedata.normalize("NFKC", text)
    try:
        if serial := _SERIAL_NUMBER.fullmatch(plain):
            day = _SERIAL_EPOCH + timedelta(days=int(serial[1]))
            minutes = round(float((serial[2] or "0").replace(",", ".")) * 24 * 60)
            return datetime.combine(day, time(*divmod(minutes, 60))) if minutes else day
        if clock := _TIME.search(plain):
            return datetime.combine(_day(plain[: clock.start()], order), _time(clock))
        return _day(plain, order)
    except ValueError:
        raise Unreadable(f"{quoted(text)} is not a date with a day, a month and a year") from None


def read_time(text: str) -> time:
    plain = unicodedata.normalize("NFKC", text)
    if loose := _TIME_WITHOUT_COLON.fullmatch(plain):
        plain = f"{loose['hour']}:{loose['minute'] or '00'}{loose['half'] or ''}"
    with suppress(ValueError):
        if clock := _TIME.match(plain):
            return _time(clock)
    raise Unreadable(f"{quoted(text)} is not a time of day")


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    zone = clock["offset"] or ("Z" if clock["utc"] else "")
    return time.fromisoformat(
        f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{zone}"
    )


def _day(text: str, order: DateOrder) -> date:
    if re.fullmatch(r"\d{8}", text):
        return date.fromisoformat(text)
    numbers = re.findall(r"\d+", text)
    words = [word for word in re.findall(r"[^\d ]+", fold(text)) if not _FILLER.fullmatch(word)]
    if words:
        (word,) = words
        (month,) = (str(n) for n, stems in enumerate(_MONTHS, 1) if word.startswith(stems))
        day, year = numbers[::-1] if numbers and len(numbers[0]) == 4 else numbers
    elif numbers and len(numbers[0]) == 4:
        year, month, day = numbers
    elif order is DateOrder.MONTH_FIRST:
        month, day, year = numbers
    else:
        day, month, year = numbers
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        raise ValueError(text)
    return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))


@dataclass(slots=True)
class OrderEvidence:
    """What a file's rows prove: only one order gives real dates, or the right number of nights."""

    proofs: dict[DateOrder, str] = field(default_factory=dict)
    doubt: str | None = None

    def weigh(self, row: int, texts: list[str], nights: int | None) -> None:
        readings: dict[DateOrder, list[int]] = {}
        for order in DateOrder:
            with suppress(Unreadable):
                readings[order] = [read_date(text, order).toordinal() for text in texts]
        fitting = list(readings)
        if len(readings) == 2:
            if readings[DateOrder.MONTH_FIRST] == readings[DateOrder.DAY_FIRST]:
                return
            fitting = [order for order, days in readings.items() if days[-1] - days[0] == nights]
        example = f"row {row} ({' to '.join(map(quoted, texts))})"
        if len(fitting) == 1:
            self.proofs.setdefault(fitting[0], example)
        elif readings and not _DOTTED.match(texts[0]):
            self.doubt = self.doubt or example

    @property
    def order(self) -> DateOrder | None:
        if len(self.proofs) == 1:
            return next(iter(self.proofs))
        # With no doubt left, the order makes no difference, or the dates are like 03.04.2027.
        return None if self.proofs or self.doubt else DateOrder.DAY_FIRST

    @property
    def question(self) -> str:
        if len(self.proofs) == 2:
            return (
                f"The month comes first in {self.proofs[DateOrder.MONTH_FIRST]}, but the day comes "
                f"first in {self.proofs[DateOrder.DAY_FIRST]}. Correct the file, or choose the "
                "date order."
            )
        return (
            f"Nothing shows whether the month or the day comes first in {self.doubt}. "
            "Choose the date order, or write the dates like 2027-03-04."
        )
