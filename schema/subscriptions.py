"""The Subscription root and its messages."""

from domain.actions.records import Action
from domain.operations.inputs import Id
from domain.sessions.records import Session
from resolvers import subscriptions
from resolvers.subscriptions import ActionUpdate, ActionUpdateKind, SessionUpdate, SessionUpdateKind
from schema.build import Fields
from schema.declare import Argument, Field, field, reference, shows


@shows(ActionUpdate)
class ActionUpdateType:
    """A change to the approval inbox."""

    kind: ActionUpdateKind = field("What happened.")
    cursor: str | None = field("For `after`, good for 7 days. Null for RESET and CURRENT.")
    action: Action | None = reference(
        "As it is when the message is sent. Null for RESET and SYNCED."
    )


@shows(SessionUpdate)
class SessionUpdateType:
    """A step in a session."""

    kind: SessionUpdateKind = field("What happened.")
    cursor: str | None = field("For `after`, good for 7 days.")
    session: Session | None = reference("As it is when the message is sent. Null for SYNCED.")
    text: str | None = field("For TEXT: what the model wrote in one turn.", subscriptions.text)
    action: Action | None = reference("For ACTION: the tool call.")


def _message(update: object, context: object, **arguments: object) -> object:
    return update


_AGENT = Argument(Id | None, "Only this agent's.")
_AFTER = Argument(str | None, "The last cursor that the client received.")
_KINDS = "Send only these kinds of message."

SUBSCRIPTIONS: Fields = {
    "pending_actions": (
        ActionUpdate,
        Field(
            "The approval inbox. Without `after`, it catches up with RESET and then one CURRENT "
            "for each action that is pending now.",
            _message,
            arguments={
                "agentId": _AGENT,
                "after": _AFTER,
                "kinds": Argument(list[ActionUpdateKind] | None, _KINDS),
            },
            source=subscriptions.pending_actions,
        ),
    ),
    "session_progress": (
        SessionUpdate,
        Field(
            "Sessions as they run. With `sessionId`, it catches up from that session's start and "
            "completes after FINISHED.",
            _message,
            arguments={
                "sessionId": Argument(Id | None, "Only this session's."),
                "agentId": _AGENT,
                "after": _AFTER,
                "kinds": Argument(list[SessionUpdateKind] | None, _KINDS),
            },
            source=subscriptions.session_progress,
        ),
    ),
}
