"""Who changed what: the lasting record of changes to agents, keys, roles and other settings."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic.alias_generators import to_camel

from domain import feed
from domain.access.actor import Actor
from domain.access.records import Member
from domain.db import Col, Record, index, reference, sealed
from domain.desk import Work
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Ids, Input, Names, TimeRange, about
from domain.operations.listing import listing
from domain.operations.results import plain


class AuditEntry(Record, table="audit_entries", prefix="audit", viewed_with="view_organization"):
    change: Col[str]
    subject_id: Col[str]
    subject_name: Col[str]
    member_id: Col[str | None] = reference(Member)
    before: Col[dict[str, Any]] = sealed()
    after: Col[dict[str, Any]] = sealed()
    created_at: Col[datetime]

    previewed = False
    indexes = (index("subject_id", "id"),)

    def hidden_from(self, actor: Actor) -> bool:
        subject = Record.kind_of(self.subject_id)
        return subject is not None and not actor.may(*subject.viewed_with)


def note(
    work: Work, change: str, subject: Record, before: Mapping[str, Any], after: Mapping[str, Any]
) -> None:
    """Records the values that differ. `change` reads like `agent.budget_changed`."""
    differing = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if not differing:
        return
    entry = work.db.insert(
        AuditEntry,
        change=change,
        subject_id=subject.id,
        subject_name=subject.label(),
        member_id=work.actor.member_id,
        before={to_camel(name): plain(before[name]) for name in differing if name in before},
        after={to_camel(name): plain(after[name]) for name in differing if name in after},
        created_at=work.now,
    )
    work.announce(feed.Kind.CONFIGURATION_CHANGED, subject_id=entry.id)


def note_changes(work: Work, change: str, subject: Record, changes: Mapping[str, Any]) -> None:
    """Records new values for a record's own columns."""
    note(work, change, subject, {name: getattr(subject, name) for name in changes}, changes)


class AuditEntryFilter(Input):
    changes: Names | None = about("Kinds of change, such as agent.tools_changed.", None)
    subject_ids: Ids | None = about("The agents, keys, roles or members that were changed.", None)
    member_ids: Ids | None = about("Who made the change.", None)
    created_at: TimeRange | None = about("When it was made.", None)


@listing(AuditEntry)
def audit_entries(work: Work, filter: AuditEntryFilter) -> Conditions:
    """Changes to agents, keys, roles and settings, each with its values before and after."""
    yield from matching(
        (AuditEntry.change, filter.changes),
        (AuditEntry.subject_id, filter.subject_ids),
        (AuditEntry.member_id, filter.member_ids),
        (AuditEntry.created_at, filter.created_at),
    )
    for kind in Record.kinds.values():  # An entry shows its subject's values.
        if not work.actor.may(*kind.viewed_with):
            yield ~AuditEntry.subject_id.startswith(f"{kind.prefix}_", autoescape=True)
