"""An endpoint sends only while its owner could add it. Whoever gave its address is its owner."""

from domain.access.records import Member, MemberStatus, Role
from domain.connectors.contact import note_contact
from domain.desk import Work
from domain.errors import OutsideFailure
from domain.messages.notices import NotifyTeamInput, notify_team
from domain.webhooks.records import WebhookEndpoint


async def objection_to(work: Work, endpoint: WebhookEndpoint) -> str | None:
    owner = await work.db.get(Member, endpoint.owner_id)
    if owner.status is not MemberStatus.ACTIVE:
        return f"its owner {owner.name} is suspended"
    role = await work.db.get(Role, owner.role_id)
    if lacking := sorted({"modify_connectors", *endpoint.permissions} - set(role.permissions)):
        return f"its owner {owner.name} lacks {', '.join(lacking)}"
    return None


async def stop_or_resume(work: Work, endpoint: WebhookEndpoint) -> WebhookEndpoint:
    """Lock the endpoint first. The team is told of a stop, since guests' messages may now wait."""
    objection = await objection_to(work, endpoint)
    if endpoint.stopped == bool(objection):
        return endpoint
    if not objection:
        return work.db.update(endpoint, stopped=False, working=None)
    text = (
        f"The webhook endpoint “{endpoint.name}” has stopped, because {objection}. "
        "To take it over, edit it and enter its address again."
    )
    await notify_team(work, NotifyTeamInput(text=text, urgent=endpoint.carries_guest_messages))
    return note_contact(work, work.db.update(endpoint, stopped=True), OutsideFailure(text))
