"""What the guest behind a confined session is entitled to."""

from typing import Any

import sqlalchemy as sa

from domain.access.actor import Confinement
from domain.db.sql import NEVER
from domain.desk import Work
from domain.rentals.records import Reservation


async def during_stay(work: Work, input: object = None) -> bool:
    """A guest rule: their confirmed stay at this property has begun and has not ended."""
    guest = work.guest
    stay = guest and await work.db.find(Reservation, guest.reservation_id)
    return bool(
        guest and stay and stay.property_id == guest.property_id and stay.is_under_way(work.now)
    )


async def may_enter(work: Work) -> bool:
    """Whether the session may learn what gets a guest through the door and onto the Wi-Fi."""
    return work.guest is None or await during_stay(work)


def of_their_stay(column: sa.ColumnElement[Any], guest: Confinement) -> sa.ColumnElement[bool]:
    return column == guest.reservation_id if guest.reservation_id else NEVER


def at_their_property(column: sa.ColumnElement[Any], guest: Confinement) -> sa.ColumnElement[bool]:
    return column == guest.property_id if guest.property_id else NEVER
