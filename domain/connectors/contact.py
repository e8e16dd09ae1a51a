"""When another system last answered, and how it last failed."""

from collections.abc import Awaitable
from datetime import timedelta
from typing import TypeVar

from domain.db import Record
from domain.desk import Work
from domain.errors import OutsideFailure

R = TypeVar("R", bound=Record)
T = TypeVar("T")

TIME_TO_RECORD = timedelta(seconds=10)
"""How long the result of an outside call waits for a database that is away."""


async def tried(call: Awaitable[T]) -> T | OutsideFailure:
    try:
        return await call
    except OutsideFailure as failure:
        return failure


def note_contact(work: Work, record: R, outcome: object = None) -> R:
    """Anything but an OutsideFailure is a success. The last error stays on show after one."""
    if isinstance(outcome, OutsideFailure):
        return work.db.update(
            record, working=False, last_error=outcome.message, last_error_at=work.now
        )
    return work.db.update(record, working=True, last_success_at=work.now)
