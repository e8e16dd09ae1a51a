"""What guests write, what they are told, and what the team is told."""

from datetime import datetime
from enum import auto

from domain.access.records import Member
from domain.db import Col, Record, column, index, reference, sealed
from domain.rentals.records import Property, Reservation, Word


class MessageDirection(Word):
    """Who wrote to whom."""

    FROM_GUEST = auto()
    TO_GUEST = auto()


class GuestMessage(Record, table="guest_messages", prefix="msg", viewed_with="view_reservations"):
    reservation_id: Col[str] = reference(Reservation)
    property_id: Col[str] = reference(Property)
    direction: Col[MessageDirection]
    text: Col[str] = sealed()
    secrets: Col[dict[str, str] | None] = sealed()
    """The secrets that it held when it was sent, so that they stay masked once they change."""
    sender_id: Col[str | None] = reference(Member)
    deliverable: Col[bool | None]
    created_at: Col[datetime]

    previewed = False
    indexes = (index("reservation_id", "id"),)


class TeamNotice(Record, table="team_notices", prefix="notice", viewed_with="view_tasks"):
    text: Col[str] = sealed()
    urgent: Col[bool] = column(default=False)
    property_id: Col[str | None] = reference(Property)
    reservation_id: Col[str | None] = reference(Reservation)
    sender_id: Col[str | None] = reference(Member)
    from_guest: Col[bool] = column(default=False)
    created_at: Col[datetime]

    previewed = False
