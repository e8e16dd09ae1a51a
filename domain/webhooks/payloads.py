"""What a webhook says of each kind of feed entry.

A payload names what happened and leaves out arguments, results and transcripts, where secrets are.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from domain.actions.masking import Secrets, masked
from domain.actions.records import Action
from domain.agents.records import Agent
from domain.audit import AuditEntry
from domain.db import Place, Record
from domain.desk import Work
from domain.feed import Entry, Kind
from domain.messages.records import GuestMessage, TeamNotice
from domain.messages.secrets import as_read_by, secrets_at
from domain.operations.results import brief
from domain.rentals.records import Property, Reservation
from domain.sessions.records import Session


class Topic(NamedTuple):
    headline: str
    subject: type[Record]


TOPICS = {
    Kind.ACTION_PROPOSED: Topic("An agent asks for approval", Action),
    Kind.ACTION_DECIDED: Topic("A proposal was approved, rejected or expired", Action),
    Kind.ACTION_EXECUTED: Topic("An approved call has an outcome", Action),
    Kind.TEAM_NOTIFIED: Topic("A notice for the team", TeamNotice),
    Kind.GUEST_MESSAGE_SENT: Topic("A message to a guest", GuestMessage),
    Kind.SESSION_STARTED: Topic("A session started", Session),
    Kind.SESSION_TEXT: Topic("An agent wrote in a session", Session),
    Kind.SESSION_ACTION: Topic("An agent called a tool", Action),
    Kind.SESSION_FINISHED: Topic("A session finished", Session),
    Kind.CONFIGURATION_CHANGED: Topic("A setting changed", AuditEntry),
}

_MOMENTS = {
    Kind.ACTION_DECIDED: "decided_at",
    Kind.ACTION_EXECUTED: "executed_at",
    Kind.SESSION_FINISHED: "ended_at",
}
_RECIPIENT = ("guest_name", "guest_email", "guest_phone", "confirmation_code", "channel")


@dataclass(frozen=True)
class Payload:
    type: str
    headline: str
    timestamp: datetime
    data: dict[str, Any]


def permissions_for(kinds: Sequence[Kind] | None, with_guest_text: bool) -> set[str]:
    """What a person needs in order to read in the API what these webhooks would say."""
    needed = {each for kind in kinds or TOPICS for each in TOPICS[kind].subject.viewed_with}
    return needed | {"view_properties"} | ({"view_codes"} if with_guest_text else set())


async def payloads_of(work: Work, entries: Sequence[Entry], with_guest_text: bool) -> list[Payload]:
    """An entry whose subject has been removed gives none, and nor does one from a dry run."""
    sessions = await work.db.get_all(Session, {e.session_id for e in entries if e.session_id})
    dry_runs = {session.id for session in sessions if session.dry_run}
    subjects = await _subjects(work, [each for each in entries if each.session_id not in dry_runs])
    places = [subject.place() for _, subject in subjects]
    known = await secrets_at(work, [place.property_id for place in places])
    payloads = []
    for (entry, subject), place, secrets in zip(subjects, places, known, strict=True):
        data = await _context(work, entry, place) | _details(work, subject, secrets)
        if with_guest_text and isinstance(subject, GuestMessage):
            stay = await work.db.get(Reservation, subject.reservation_id)
            data |= brief(stay, *_RECIPIENT)
            data |= {"reservationExternalId": stay.external_id, "text": subject.text}
        moment = getattr(subject, _MOMENTS.get(entry.kind, "created_at")) or work.now
        payloads.append(Payload(entry.kind.value, TOPICS[entry.kind].headline, moment, data))
    return payloads


async def _subjects(work: Work, entries: Sequence[Entry]) -> list[tuple[Entry, Record]]:
    def key(entry: Entry) -> tuple[type[Record], str]:
        kind = TOPICS[entry.kind].subject
        return kind, (kind is Session and entry.session_id) or entry.subject_id

    wanted: dict[type[Record], list[str]] = defaultdict(list)
    for kind, record_id in map(key, entries):
        wanted[kind].append(record_id)
    for kind, ids in wanted.items():
        await work.db.preload(kind, ids)
    return [(each, subject) for each in entries if (subject := work.db.already_read(*key(each)))]


async def _context(work: Work, entry: Entry, place: Place) -> dict[str, Any]:
    agent = await work.db.find(Agent, entry.agent_id)
    home = await work.db.find(Property, place.property_id)
    context = {
        "agentId": entry.agent_id,
        "agentName": agent and agent.name,
        "sessionId": entry.session_id,
        "propertyId": place.property_id,
        "propertyName": home and home.name,
        "reservationId": place.reservation_id,
    }
    return {name: value for name, value in context.items() if value}


def _details(work: Work, subject: Record, secrets: Secrets) -> dict[str, Any]:
    match subject:
        case Action():
            return _action(work, subject, secrets)
        case TeamNotice():
            text = as_read_by(None, subject.text, secrets)
            return brief(subject, "id", "urgent", "from_guest", "sender_id") | {"text": text}
        case GuestMessage():
            return brief(subject, "id", "sender_id")
        case Session():
            return brief(subject, "id", "status", "failure", "event_count", "sandbox")
    return brief(subject, "id", "change", "subject_id", "member_id")


def _action(work: Work, action: Action, secrets: Secrets) -> dict[str, Any]:
    data = brief(action, "id", "approval_status", "execution_status", "held_reason", "sandbox")
    texts = {"toolName": action.tool_name}
    if action.preview:
        texts["summary"] = action.preview.summary
        data["url"] = f"{work.desk.policy.public_url}/inbox/{action.id}"
    secrets = secrets | (action.secrets or {})
    return data | {name: masked(text, secrets, None) for name, text in texts.items()}
