"""Looking sessions up."""

from domain.desk import Work
from domain.operations.filters import Condition, ids_around, matching
from domain.operations.inputs import Ids, Input, TimeRange, about
from domain.operations.listing import listing
from domain.sessions.records import Session, SessionStatus


class SessionFilter(Input):
    agent_ids: Ids | None = about("Of these agents.", None)
    statuses: list[SessionStatus] | None = about("In these states.", None)
    sandbox: bool | None = about("Only sandbox sessions, or only live ones.", None)
    created_at: TimeRange | None = about("When they started.", None)


@listing(Session)
async def sessions(work: Work, filter: SessionFilter) -> list[Condition]:
    """Each time that an agent took up a batch of events."""
    conditions = matching(
        (Session.agent_id, filter.agent_ids),
        (Session.status, filter.statuses),
        (Session.sandbox, filter.sandbox),
        (Session.created_at, filter.created_at),
    )
    return [*conditions, *await ids_around(work, Session, filter.created_at)]
