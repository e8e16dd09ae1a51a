"""What a proposal records for its approver, and how to tell that it has gone stale since."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from domain.actions.records import Action, ApprovalStatus
from domain.db import Record
from domain.desk import Work
from domain.errors import Conflict, Forbidden, InvalidInput, OutsideFailure
from domain.operations.perform import Call, is_within_confinement, resolve
from domain.operations.preview import Preview, rehearse, summarize
from domain.operations.results import plain, shown_columns
from domain.rentals.records import AWAY_FOR_GOOD, Reservation, ReservationStatus

_STAY_CHANGES = (
    "The stay has been cancelled.",
    "The guest has left, or never came.",
    "The stay's check-out time has passed.",
    "The stay has moved to other dates or another property.",
)


class Staleness(NamedTuple):
    reasons: list[str]
    key: str | None
    """Differs after any further change, even one whose reason reads the same."""


_FRESH = Staleness([], None)


async def is_beyond_confinement(work: Work, call: Call) -> bool:
    if work.guest is None or not call.operation.has_effect:
        return False
    return not await is_within_confinement(work, call, await resolve(work, call))


async def preview_of(work: Work, call: Call, stay_ids: Iterable[str | None] = ()) -> Preview:
    """The proposal depends on these stays, as well as on what it changes."""
    try:
        preview = (await rehearse(work, call))[0]
    except (InvalidInput, Conflict, Forbidden, OutsideFailure):
        if not await is_beyond_confinement(work, call):
            raise
        # Why it would fail could tell a guest about another stay, so a person gets it as it is.
        preview = Preview(await summarize(work, call), [])
    if not (wanted := set(filter(None, stay_ids))):
        return preview
    stays = await work.db.get_all(Reservation, wanted)
    return replace(preview, stays={stay.id: _standing(stay, work.now) for stay in stays})


async def changes_since(work: Work, actions: Sequence[Action]) -> list[Staleness]:
    """For each pending action, what has changed among the things that it depends on."""
    previews = [
        each.preview if each.approval_status is ApprovalStatus.PENDING else None for each in actions
    ]
    wanted: dict[type[Record] | None, list[str]] = defaultdict(list)
    for preview in filter(None, previews):
        targets = (each.record_id for each in preview.changes if each.premises and each.record_id)
        for record_id in (*targets, *preview.stays):
            wanted[Record.kind_of(record_id)].append(record_id)
    current = {
        record.id: record
        for kind, ids in wanted.items()
        if kind
        for record in await work.db.get_all(kind, ids)
    }
    return [_staleness(work, each, current) if each else _FRESH for each in previews]


def _staleness(work: Work, preview: Preview, current: dict[Any, Any]) -> Staleness:
    if not (changes := list(_changes(preview, current, work.now))):
        return _FRESH
    key = work.desk.database.cipher.digest(msgspec.json.encode(changes))
    return Staleness(list(dict.fromkeys(reason for reason, _ in changes)), key)


def _changes(
    preview: Preview, current: dict[Any, Any], moment: datetime
) -> Iterator[tuple[str, Any]]:
    """Each in words, with the new value."""
    targets = [(each, current.get(each.record_id)) for each in preview.changes if each.premises]
    if any(record is None or record.is_gone() for _, record in targets):
        return  # The call can only fail, which does no harm.
    for stay_id, before in preview.stays.items():
        standing = _standing(current[stay_id], moment)
        for old, new, news in zip(before, standing, _STAY_CHANGES, strict=True):
            if new and new != old:
                yield news, new
    for change, _ in targets:
        record = current[change.record_id]
        for name, before in change.premises.items():
            if (now := plain(getattr(record, name))) == before:
                continue
            what = f"{change.label}: {name.removesuffix('_id').replace('_', ' ')}"
            if name in shown_columns(type(record)):
                yield f"{what} was {_spoken(before)} and is now {_spoken(now)}.", now
            else:
                yield f"{what} has changed.", now


def _standing(stay: Reservation, now: datetime) -> tuple[bool, bool, bool, list[str]]:
    return (
        stay.status is ReservationStatus.CANCELLED,
        stay.check_in_state in AWAY_FOR_GOOD,
        stay.check_out_at <= now,
        plain([stay.property_id, stay.check_in_at, stay.check_out_at]),
    )


def _spoken(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "empty" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
