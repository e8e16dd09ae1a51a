"""Converts between stored reservations and the stays that the readers work on."""

from collections.abc import Mapping
from datetime import time
from typing import Any
from zoneinfo import ZoneInfo

from domain.imports.changes import Change
from domain.imports.matching import KnownStay, Source, SourceKind
from domain.imports.stays import Rental, Stay
from domain.imports.text import last_four_digits
from domain.rentals.records import Property, Reservation

_COLUMNS: Mapping[str, str] = {
    "check_in_at": "check_in_at",
    "check_out_at": "check_out_at",
    "external_id": "source_uid",
    "confirmation_code": "confirmation_code",
    "guest_name": "guest_name",
    "guest_phone": "guest_phone",
    "guest_email": "guest_email",
    "guests": "guest_count",
    "amount": "total_amount",
    "currency": "currency",
}
"""Each field of a Stay, with the column that holds it."""


def rental_of(home: Property) -> Rental:
    check_in, check_out = map(time.fromisoformat, (home.check_in_time, home.check_out_time))
    return Rental(home.id, home.name, ZoneInfo(home.timezone), check_in, check_out, home.currency)


def known_stay(row: Reservation, rental: Rental) -> KnownStay:
    stay = Stay(
        rental,
        status=row.status,
        phone_last4=row.phone_last4 or last_four_digits(row.guest_phone or ""),
        **{field: getattr(row, column) for field, column in _COLUMNS.items()},
    )
    source = Source(SourceKind(row.source or SourceKind.MANUAL), row.source_key or "")
    is_forgotten = row.forgotten_at is not None
    return KnownStay(row.id, stay, source, row.created_at, row.missing_since, is_forgotten)


def columns_of(change: Change) -> dict[str, Any]:
    stay, source = change.stay, change.source
    return {column: getattr(stay, field) for field, column in _COLUMNS.items()} | {
        "property_id": stay.rental.id,
        "status": stay.status,
        "phone_last4": stay.phone_last4,
        "source": None if source.kind is SourceKind.MANUAL else source.kind.value,
        "source_key": source.key or None,
        "missing_since": change.missing_since,
    }
