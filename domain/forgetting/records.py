"""Erasures of guests."""

from datetime import datetime

import msgspec

from domain.db import Col, Record, sealed, unscoped_index

ERASED = "[erased]"


class Traces(msgspec.Struct, frozen=True):
    """What to look for in order to forget a guest."""

    names: set[str] = set()
    contacts: set[str] = set()
    phrases: set[str] = set()
    record_ids: set[str] = set()
    """The stay, and what was made for it."""
    session_ids: set[str] = set()
    """The sessions that were about this stay alone."""


class Erasure(Record, table="erasures", prefix="erasure"):
    """A guest who has been forgotten. Its id is the reservation's."""

    traces: Col[Traces | None] = sealed()
    """Kept only until the erasure is complete, so that an interrupted one can go on."""
    last_found_at: Col[datetime]
    completed_at: Col[datetime | None]

    indexes = (unscoped_index("last_found_at", where="completed_at IS NULL"),)
