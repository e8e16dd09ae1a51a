"""Notices for the team, which a webhook can carry to their chat."""

from typing import Annotated

from domain import feed, limits
from domain.desk import Work
from domain.errors import InvalidInput
from domain.messages.records import TeamNotice
from domain.operations.definition import mutation
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Ids, Input, TimeRange, about, text_of
from domain.operations.listing import listing
from domain.rentals.fields import PropertyId, ReservationId
from domain.rentals.records import Reservation


class NotifyTeamInput(Input):
    text: Annotated[str, text_of(limits.NOTICE_CHARACTERS)] = about("What they need to know.")
    urgent: bool = about("Whether it is worth waking someone for.", False)
    property_id: PropertyId | None = about("The property that it concerns.", None)
    reservation_id: ReservationId | None = about("The stay that it concerns.", None)


@mutation("modify_tasks", tool=True, summary="Tell the team: “{text}”")
async def notify_team(work: Work, input: NotifyTeamInput) -> TeamNotice:
    """Tells the team something that they should know now, in the console and in their chat if one
    is connected. For work that someone has to do, use createTask."""
    stay = await work.db.find(Reservation, input.reservation_id)
    if stay and input.property_id not in (None, stay.property_id):
        raise InvalidInput("propertyId is not the reservation's property.", "propertyId")
    notice = work.db.insert(
        TeamNotice,
        text=input.text,
        urgent=input.urgent,
        property_id=stay.property_id if stay else input.property_id,
        reservation_id=input.reservation_id,
        sender_id=work.actor.member_id,
        from_guest=work.guest is not None,
        created_at=work.now,
    )
    work.announce(feed.Kind.TEAM_NOTIFIED, subject_id=notice.id)
    return notice


class TeamNoticeFilter(Input):
    property_ids: Ids | None = about("About these properties.", None)
    urgent: bool | None = about("Only the urgent ones, or only the rest.", None)
    created_at: TimeRange | None = about("When they were written.", None)


@listing(TeamNotice)
def team_notices(work: Work, filter: TeamNoticeFilter) -> Conditions:
    """What agents, members and Nightdesk itself have told the team."""
    yield from matching(
        (TeamNotice.property_id, filter.property_ids),
        (TeamNotice.urgent, filter.urgent),
        (TeamNotice.created_at, filter.created_at),
    )
