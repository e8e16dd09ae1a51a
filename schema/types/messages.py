from datetime import datetime

from domain.access.records import Member
from domain.messages.records import GuestMessage, MessageDirection, TeamNotice
from domain.rentals.records import Property, Reservation
from resolvers.messages import readable_text
from schema.declare import field, reference, shows

_TEXT = "Without `view_codes`, its codes and all numbers of four digits or more are masked."


@shows(GuestMessage)
class GuestMessageType:
    """One message on a reservation's thread."""

    reservation: Reservation = reference("Whose thread it is on.")
    direction: MessageDirection = field("Whether the guest wrote it or gets it.")
    text: str = field(_TEXT, readable_text)
    sender: Member | None = reference("The member or agent who wrote it.", public=True)
    deliverable: bool | None = field(
        "Whether a webhook endpoint was there to carry it. Null if the guest wrote it."
    )
    created_at: datetime = field("When it was written or received.")


@shows(TeamNotice)
class TeamNoticeType:
    """Something that the team should know."""

    text: str = field(_TEXT, readable_text)
    urgent: bool = field("Whether it is worth waking someone for.")
    property: Property | None = reference("The property that it concerns.")
    reservation: Reservation | None = reference("The stay that it concerns.")
    sender: Member | None = reference("Who wrote it. Null for Nightdesk itself.", public=True)
    from_guest: bool = field("Whether a guest's message led to it, so that it may be their words.")
    created_at: datetime = field("When it was written.")
