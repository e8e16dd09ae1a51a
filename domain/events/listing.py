"""Looking events up."""

from domain.agents.records import Agent, Stream
from domain.desk import Work
from domain.events.records import EVENT_TYPES, Event, EventStatus
from domain.operations.definition import query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Ids, Input, Names, NoInput, Output, TimeRange, about
from domain.operations.listing import listing


class EventFilter(Input):
    agent_ids: Ids | None = about("Routed to these agents.", None)
    types: Names | None = about("Of these types.", None)
    statuses: list[EventStatus] | None = about("In these states.", None)
    property_ids: Ids | None = about("At these properties.", None)
    reservation_ids: Ids | None = about("About these stays.", None)
    sandbox: bool | None = about("Only sandbox events, or only live ones.", None)
    created_at: TimeRange | None = about("When they were stored.", None)


@listing(Event)
def events(work: Work, filter: EventFilter) -> Conditions:
    """Everything that has happened, whether or not an agent took it up."""
    yield from matching(
        (Event.agent_id, filter.agent_ids),
        (Event.type, filter.types),
        (Event.status, filter.statuses),
        (Event.property_id, filter.property_ids),
        (Event.reservation_id, filter.reservation_ids),
        (Event.sandbox, filter.sandbox),
        (Event.created_at, filter.created_at),
    )


class EventType(Output):
    """A kind of event."""

    name: str = about("Such as device.offline.")
    description: str = about("When it arises.")
    agent: Agent | None = about("The agent that holds it.")


@query("view_agents")
async def event_types(work: Work, input: NoInput) -> list[EventType]:
    """The built-in event types, and the custom ones that an agent holds."""
    held = {each.id: each.agent_id for each in await work.db.all(Stream, Stream.select())}
    await work.db.preload(Agent, held.values())
    return [
        EventType(
            name=name,
            description=EVENT_TYPES.get(name, "A script publishes it."),
            agent=await work.db.find(Agent, held.get(name)),
        )
        for name in EVENT_TYPES | held
    ]
