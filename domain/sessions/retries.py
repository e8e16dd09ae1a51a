"""What a new attempt at a batch takes over from the failed ones."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from domain.actions.records import Action
from domain.actions.repeats import finished_changes
from domain.desk import Work
from domain.events.records import Event
from domain.forgetting.records import ERASED
from domain.sessions.records import Briefing, Exchange, Session, Turn, turn_ids

_TRANSCRIPT_LIFE = timedelta(minutes=10)


class Inheritance(NamedTuple):
    previous: Session | None = None
    briefing: Briefing | None = None
    """Set if the stored transcript is continued."""
    exchanges: Sequence[Exchange] = ()
    unrepeatable_session_ids: Sequence[str] = ()
    already_ran: Sequence[Action] = ()


async def inheritance_of(
    work: Work, events: list[Event], model: str, prompt_id: str
) -> Inheritance:
    earlier_ids = events[0].session_ids
    if not earlier_ids:
        return Inheritance()
    previous = await work.db.find(Session, earlier_ids[-1])
    # Thinking blocks are signed over the model, the prompt and the tools.
    if (
        previous
        and (previous.model, previous.prompt_id) == (model, prompt_id)
        and _is_recent(work, previous)
    ):
        briefing = await work.db.get(Briefing, previous.id)
        turns = await work.db.get_all(Turn, turn_ids(previous))
        exchanges = [
            *(briefing.inherited or ()),
            *(turn.exchange for turn in turns if turn.is_sound),
        ]
        is_intact = not any(ERASED in str(each) for each in (briefing.text, *exchanges))
        if exchanges and is_intact and briefing.event_ids == [event.id for event in events]:
            return Inheritance(previous, briefing, exchanges, earlier_ids)
    return Inheritance(previous, None, (), earlier_ids, await finished_changes(work, earlier_ids))


def _is_recent(work: Work, session: Session) -> bool:
    return work.now - (session.ended_at or session.created_at) <= _TRANSCRIPT_LIFE
