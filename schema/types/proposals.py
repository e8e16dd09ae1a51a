from domain.actions.records import Action
from domain.events.records import Event
from resolvers import proposals
from schema.declare import field, shows
from schema.types import actions  # noqa: F401 (declares the type that this adds to)


@shows(Action)
class ProposalFields:
    rationale: str | None = field(
        "What the model wrote beside the call or, if nothing, last wrote in its session.",
        proposals.rationale,
    )
    causes: list[Event] = field(
        f"Up to {proposals.CAUSES} of its session's events: those at its own property first, "
        "then the newest.",
        proposals.causes,
    )
