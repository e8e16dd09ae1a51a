"""One search across every kind of record."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, NamedTuple

from domain.access.actor import A_GUEST, Confinement
from domain.access.records import Member
from domain.agents.records import Agent, Skill
from domain.db import Record
from domain.db.keywords import Terms, words_of
from domain.db.sql import NEVER
from domain.desk import Work
from domain.errors import InvalidInput
from domain.memory.listing import readable
from domain.memory.records import ACTIVE, MemoryVersion
from domain.operations.definition import ANY_MEMBER, always, query
from domain.operations.filters import Condition
from domain.operations.inputs import Count, Id, Input, Name, Output, about
from domain.operations.results import brief
from domain.rentals.guests import at_their_property, of_their_stay
from domain.rentals.records import (
    AccessCode,
    Department,
    Device,
    Property,
    PropertyGroup,
    Reservation,
    Task,
)
from domain.search.matching import begun, having, misspelled, whole

_RANKED_OF_A_KIND = 100


class SearchKind(StrEnum):
    """What a search can find."""

    PROPERTY = "PROPERTY"
    PROPERTY_GROUP = "PROPERTY_GROUP"
    RESERVATION = "RESERVATION"
    MEMBER = "MEMBER"
    DEVICE = "DEVICE"
    ACCESS_CODE = "ACCESS_CODE"
    TASK = "TASK"
    DEPARTMENT = "DEPARTMENT"
    AGENT = "AGENT"
    SKILL = "SKILL"
    MEMORY = "MEMORY"


class _Shelf(NamedTuple):
    kind: type[Record]
    details: tuple[str, ...] = ()
    for_guest: Callable[[Confinement], Condition] | None = None
    """Without it, a guest's session finds nothing of this kind."""


_SHELVES = {
    SearchKind.PROPERTY: _Shelf(
        Property, ("address", "city"), lambda guest: at_their_property(Property.id, guest)
    ),
    SearchKind.PROPERTY_GROUP: _Shelf(PropertyGroup),
    SearchKind.RESERVATION: _Shelf(
        Reservation,
        ("status", "check_in_at", "check_out_at"),
        lambda guest: of_their_stay(Reservation.id, guest),
    ),
    SearchKind.MEMBER: _Shelf(Member, ("email", "status")),
    SearchKind.DEVICE: _Shelf(
        Device, ("type", "status"), lambda guest: at_their_property(Device.property_id, guest)
    ),
    SearchKind.ACCESS_CODE: _Shelf(AccessCode, ("starts_at", "ends_at")),
    SearchKind.TASK: _Shelf(
        Task, ("status", "due_at"), lambda guest: of_their_stay(Task.reservation_id, guest)
    ),
    SearchKind.DEPARTMENT: _Shelf(Department),
    SearchKind.AGENT: _Shelf(Agent),
    SearchKind.SKILL: _Shelf(Skill),
    SearchKind.MEMORY: _Shelf(MemoryVersion, ("scope", "scope_id"), lambda guest: ACTIVE),
}


class SearchInput(Input):
    query: Name = about("A name or a few keywords, all of which a record must have.")
    kinds: list[SearchKind] | None = about("Only these kinds. Default: all.", None)
    limit: Count = about("Results to return. Default 10.", 10, ge=1, le=50)


class SearchHit(Output):
    """A record that a search found."""

    kind: SearchKind = about("What it is.")
    id: Id = about("Its id.")
    name: str = about("What a person calls it.")
    property_id: Id | None = about("The property that it belongs to.")
    details: dict[str, Any] | None = about("A few fields that tell it from its namesakes.")


class SearchResult(Output):
    """What a search found."""

    hits: list[SearchHit] = about("Best first.")
    has_more: bool = about("Whether the list was cut short. More words or `kinds` narrow it.")


@query(ANY_MEMBER, tool=True, api=True, guest=always)
async def search(work: Work, input: SearchInput) -> SearchResult:
    """Finds records of any kind that the caller may view, by name or keyword.

    Use it to turn a name into an id. Accents and letter case do not matter, and a typo in a
    word is forgiven if nothing matches as typed. Gives each record's kind, id and name, best first.
    """
    if not (words := words_of(input.query)):
        raise InvalidInput("query: must hold a letter or a digit.", "query")
    visible = {
        name: await _visible(work, shelf)
        for name, shelf in _SHELVES.items()
        if (input.kinds is None or name in input.kinds)
        and work.actor.may(*shelf.kind.viewed_with)
        and (shelf.for_guest or not work.guest)
    }
    hits = await _hits(work, visible, whole(words))
    if len(hits) <= input.limit:
        hits |= await _hits(work, visible, begun(words))
    ranked = list((hits or await _hits(work, visible, misspelled(words))).values())
    return SearchResult(
        hits=[_hit(*each) for each in ranked[: input.limit]], has_more=len(ranked) > input.limit
    )


async def _visible(work: Work, shelf: _Shelf) -> list[Condition]:
    conditions = [shelf.for_guest(work.guest)] if work.guest and shelf.for_guest else []
    if "deleted_at" in shelf.kind.table.c:
        conditions.append(shelf.kind.table.c.deleted_at.is_(None))
    if shelf.kind is Member:
        conditions.append(~Member.is_agent)
    if shelf.kind is MemoryVersion:
        conditions += [ACTIVE, *await readable(work)]
    return conditions


async def _hits(
    work: Work, visible: dict[SearchKind, list[Condition]], terms: Terms
) -> dict[str, tuple[SearchKind, Record]]:
    """By id. A match in the name comes first, and then the name that says least besides."""
    found: list[tuple[SearchKind, Record]] = []
    for name, conditions in visible.items():
        kind = _SHELVES[name].kind
        if (match := await having(work, kind, terms)) is not NEVER:
            newest = kind.select().where(match, *conditions).order_by(kind.id.desc())
            found += [
                (name, row) for row in await work.db.all(kind, newest.limit(_RANKED_OF_A_KIND))
            ]
    spellings = [(typed.removesuffix("*"), set(guesses)) for typed, *guesses in terms]

    def rank(hit: tuple[SearchKind, Record]) -> tuple[bool, int, int]:
        name, record = hit
        words = words_of(getattr(record, record.searchable[0]) or "")
        missed = sum(
            not any(word.startswith(typed) or word in guesses for word in words)
            for typed, guesses in spellings
        )
        return name is SearchKind.MEMORY, missed, len(words)

    return {record.id: (name, record) for name, record in sorted(found, key=rank)}


def _hit(name: SearchKind, record: Record) -> SearchHit:
    columns = _SHELVES[name].details
    details = brief(record, *columns) if columns else {}
    match record:
        case Task(guest=Confinement()) | MemoryVersion(from_guest=True):
            details["source"] = A_GUEST
    return SearchHit(
        kind=name,
        id=record.memory_id if isinstance(record, MemoryVersion) else record.id,
        name=record.label(),
        property_id=record.place().property_id,
        details=details or None,
    )
