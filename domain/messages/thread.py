"""Each reservation's thread: what its guest wrote, and the replies."""

from typing import Annotated, Any

import msgspec

from domain import feed, limits
from domain.desk import Work
from domain.messages.records import GuestMessage, MessageDirection
from domain.messages.secrets import secrets_at
from domain.operations.definition import always, mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Ids, Input, TimeRange, about, text_of
from domain.operations.listing import listing
from domain.rentals.fields import ReservationId
from domain.rentals.records import Reservation
from domain.webhooks.records import WebhookEndpoint

_TEXT_KEYS = ("message", "text", "body")
_ENDPOINTS = WebhookEndpoint.select()


def keep_incoming(work: Work, reservation_id: str, property_id: str, payload: Any) -> None:
    """Puts a guest's message on the thread, where it outlasts its event."""
    places = [payload.get(key) for key in _TEXT_KEYS] if isinstance(payload, dict) else [payload]
    text = next((each for each in places if isinstance(each, str)), None)
    work.db.insert(
        GuestMessage,
        reservation_id=reservation_id,
        property_id=property_id,
        direction=MessageDirection.FROM_GUEST,
        text=msgspec.json.encode(payload).decode() if text is None else text,
        created_at=work.now,
    )


class SendGuestMessageInput(Input):
    reservation_id: ReservationId = about("The stay whose guest is to get it.")
    text: Annotated[str, text_of(limits.TEXT_CHARACTERS)] = about("The message, as plain text.")


@mutation(
    "modify_reservations",
    tool=True,
    guest=always,
    keeps_secrets=True,
    summary="Write to the guest about {reservation} at {property}",
)
async def send_guest_message(work: Work, input: SendGuestMessageInput) -> GuestMessage:
    """Sends a message to a reservation's guest, and keeps it on the stay's thread. It may hold
    that guest's own door code. If the result says `deliverable: false`, no messaging service is
    connected and the guest will not see it, so say that in your summary."""
    stay = await work.db.get(Reservation, input.reservation_id)
    [known] = await secrets_at(work, [stay.property_id])
    held = {each: needs for each, needs in (known | work.secrets).items() if each in input.text}
    endpoints = await work.db.all(WebhookEndpoint, _ENDPOINTS)
    message = work.db.insert(
        GuestMessage,
        reservation_id=stay.id,
        property_id=stay.property_id,
        direction=MessageDirection.TO_GUEST,
        text=input.text,
        secrets=held or None,
        sender_id=work.actor.member_id,
        deliverable=any(each.carries_guest_messages and not each.stopped for each in endpoints),
        created_at=work.now,
    )
    work.announce(feed.Kind.GUEST_MESSAGE_SENT, subject_id=message.id)
    return message


class GuestMessageFilter(Input):
    reservation_ids: Ids | None = about("On the threads of these stays.", None)
    directions: list[MessageDirection] | None = about("From or to the guest.", None)
    created_at: TimeRange | None = about("When they were written.", None)


@listing(GuestMessage)
def guest_messages(work: Work, filter: GuestMessageFilter) -> Conditions:
    """Messages from and to guests."""
    yield from matching(
        (GuestMessage.reservation_id, filter.reservation_ids),
        (GuestMessage.direction, filter.directions),
        (GuestMessage.created_at, filter.created_at),
    )
