"""Reads one row of a reservation export as a stay."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from typing import TypeVar

from domain.imports.columns import Column
from domain.imports.dates import DateOrder, read_date, read_time
from domain.imports.statuses import read_status
from domain.imports.stays import Problem, Rental, Stay, Unreadable, stay_between
from domain.imports.table import Row, Table
from domain.imports.text import bounded, fold, last_four_digits, quoted
from domain.imports.values import (
    read_amount,
    read_count,
    read_currency,
    read_id,
    read_yes_or_no,
    unrounded,
)
from domain.rentals.records import ReservationStatus

T = TypeVar("T")
Values = Mapping[Column, str]

_PARTY = (Column.ADULTS, Column.CHILDREN, Column.INFANTS)


@dataclass(frozen=True, slots=True)
class RowReader:
    """It holds what the file as a whole has proved, or a person has said."""

    table: Table[Column]
    date_order: DateOrder
    decimal_mark: str | None
    listings: Mapping[str, Rental | None]
    statuses: Mapping[str, ReservationStatus]

    def read(self, row: Row[Column]) -> Iterator[Stay | Problem]:
        left_out: list[str] = []
        try:
            row.require_aligned()
            stay = self._with_details(self._stay(row.values, row.where), row.values, left_out)
        except Unreadable as error:
            yield Problem(row.where, f"skipped, because {error}")
        else:
            yield stay
            yield from (Problem(row.where, cause) for cause in left_out)

    def _stay(self, row: Values, where: str) -> Stay:
        for value in row.values():
            bounded(value)
        status = self._status(row)
        listing = row.get(Column.LISTING, "")
        if (rental := self.listings[listing]) is None:
            if not listing:
                raise Unreadable("it names no property")
            raise Unreadable(f"the listing {quoted(listing)} does not match exactly one property")
        stay = stay_between(rental, *self._span(row))
        names = [row[part] for part in (Column.FIRST_NAME, Column.LAST_NAME) if part in row]
        return replace(
            stay,
            status=status or ReservationStatus.CONFIRMED,
            confirmation_code=read_id(row.get(Column.CONFIRMATION_CODE, "")).upper() or None,
            guest_name=row.get(Column.GUEST_NAME) or bounded(" ".join(names)) or None,
            guest_email=row.get(Column.EMAIL),
            where=where,
            assumed=stay.assumed if status else (*stay.assumed, "status"),
        )

    def _status(self, row: Values) -> ReservationStatus | None:
        """None if the file does not say."""
        if Column.STATUS not in self.table.positions:
            cancelled = _says_cancelled(row.get(Column.CANCELLED_ON, "no"))
            return ReservationStatus.CANCELLED if cancelled else None
        text = row.get(Column.STATUS, "")
        status = read_status(text, self.statuses)
        if status is None:
            raise Unreadable(f"{quoted(text)} marks blocked dates, not a guest's stay")
        return status

    def _span(self, row: Values) -> tuple[date, date]:
        if Column.CHECK_IN not in row:
            raise Unreadable("it has no check-in date")
        start, nights = read_date(row[Column.CHECK_IN], self.date_order), nights_in(row)
        if Column.CHECK_OUT in row:
            end = read_date(row[Column.CHECK_OUT], self.date_order)
        elif nights is None:
            raise Unreadable("it has no check-out date")
        else:
            end = date.fromordinal(min(start.toordinal() + nights, date.max.toordinal()))
        # A time can put an end on the day next to the one that the nights count from.
        slack = isinstance(start, datetime) or isinstance(end, datetime)
        apart = end.toordinal() - start.toordinal()
        if nights is not None and apart > 0 and abs(apart - nights) > slack:
            raise Unreadable(f"{start} to {end} is {apart} nights, but the row says {nights}")
        if nights is None and apart >= 365 and not re.search(r"\d{4}", row[Column.CHECK_IN]):
            raise Unreadable(f"{start} to {end} is {apart} nights; write the years in full")
        return (
            _at_time(start, row.get(Column.CHECK_IN_TIME)),
            _at_time(end, row.get(Column.CHECK_OUT_TIME)),
        )

    def _with_details(self, stay: Stay, row: Values, left_out: list[str]) -> Stay:
        """A detail that cannot be read is reported and left out: the guest is still coming."""

        def detail(column: Column, read: Callable[[str], T]) -> T | None:
            try:
                return read(row[column]) if column in row else None
            except Unreadable as error:
                header = quoted(self.table.header_of(column))
                left_out.append(f"imported without {header}, because {error}")
                return None

        def money(text: str) -> tuple[Decimal, str | None]:
            value, unit = read_amount(text, self.decimal_mark, currency or usual)
            if currency and unit != currency:
                raise Unreadable(f"{quoted(text)} is not in the row's currency, {currency}")
            return value, unit

        detail(Column.NIGHTS, read_count)
        party = [detail(c, read_count) for c in _PARTY if c in row]
        guests = detail(Column.GUESTS, read_count)
        if guests is None and None not in party and Column.ADULTS in row:
            guests = sum(filter(None, party))
        usual = self._currency_in_header() or stay.rental.currency
        currency = detail(Column.CURRENCY, lambda text: read_currency(text, usual))
        amount, currency = detail(Column.AMOUNT, money) or (None, None)
        phone, email = detail(Column.PHONE, unrounded), stay.guest_email
        if phone and "@" in phone:  # A column named "Contact" may hold either.
            phone, email = None, email or phone
        return replace(
            stay,
            guest_phone=phone,
            phone_last4=last_four_digits(phone or ""),
            guest_email=email,
            guests=guests or None,
            amount=amount,
            currency=currency,
        )

    def _currency_in_header(self) -> str | None:
        if Column.AMOUNT in self.table.positions:
            header = self.table.header_of(Column.AMOUNT)
            if unit := re.search(r"\((?!NET|VAT|TAX)([A-Z]{3}|[€£])\)", header):
                return read_currency(unit[1])
        return None


def nights_in(row: Values) -> int | None:
    with suppress(KeyError, Unreadable):
        return read_count(row[Column.NIGHTS])
    return None


def _says_cancelled(text: str) -> bool:
    """Its column holds the day of the cancellation, or a yes or no."""
    is_dated = re.search(r"[1-9]", text) is not None
    return is_dated or fold(text) in ("cancelled", "canceled") or read_yes_or_no(text)


def _at_time(day: date, text: str | None) -> date:
    """A time column may also say "flexible", which leaves the usual time."""
    return datetime.combine(day, read_time(text)) if text and re.search(r"\d", text) else day
