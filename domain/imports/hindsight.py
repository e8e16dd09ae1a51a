"""What the last good poll of each of a property's feeds has shown."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from domain.imports.matching import KnownStay, Source, names_a_guest
from domain.imports.stays import Stay

Entries = Mapping[str, bool]
"""For each `entry_key` of a calendar, whether it was taken for a repeat of another's stay."""


@dataclass(frozen=True, slots=True)
class Hindsight:
    entries_by_feed: Mapping[str, Entries | None] = field(default_factory=dict)
    suspect_feeds: Collection[str] = ()
    polled_at: Mapping[str, datetime | None] = field(default_factory=dict)

    def entries_of(self, source: Source) -> Entries | None:
        """None for a file, and before a feed's first good poll."""
        return self.entries_by_feed.get(source.key)

    def may_be_gone(self, record: KnownStay) -> bool:
        return bool(record.missing_since) or record.source.key in self.suspect_feeds

    def came_before(self, record: KnownStay, source: Source) -> bool:
        """It was here when that feed was last polled, so it mirrors nothing that is new there."""
        polled_at = self.polled_at.get(source.key)
        return polled_at is not None and record.stored_at < polled_at

    def is_bare_in_its_feed(self, record: KnownStay) -> bool:
        """Its feed gives only the dates, whatever an export has added since."""
        return _bare_key(record.stay) in (self.entries_of(record.source) or ())


def entry_key(entry: Stay) -> str:
    """Holds nothing of the guest. Some feeds give bare dates a new UID each time."""
    key = _bare_key(entry)
    return f"{key} uid:{entry.external_id or ''}" if names_a_guest(entry) else key


def _bare_key(stay: Stay) -> str:
    return f"{stay.arrival_day} {stay.departure_day}"
