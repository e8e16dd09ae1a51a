"""The `search` filter of the back office's lists."""

from domain.db import Record
from domain.db.sql import NEVER
from domain.desk import Work
from domain.operations.listing import Condition
from domain.search.matching import saying


async def mentioning(work: Work, kind: type[Record], text: str) -> Condition:
    if work.guest:
        # Typos are always allowed for: otherwise the answer would tell what other stays say.
        return await saying(work, kind, text, NEVER)
    living = [kind.table.c.deleted_at.is_(None)] if "deleted_at" in kind.table.c else []
    return await saying(work, kind, text, *living)
