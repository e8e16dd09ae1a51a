"""Finds the door codes and passwords that free text about a property may repeat."""

import re
from collections.abc import Sequence

from domain.access.actor import Actor
from domain.actions.masking import MASK, Secrets, masked
from domain.db.sql import among
from domain.desk import Work
from domain.rentals.records import AccessCode, Property

_NUMBER = re.compile(r"\d{4,}")
_KEYPAD_CODE = re.compile(r"\W*\d{4,}\W*")
# Deleted codes too: one that was abandoned with its lock still opens the door.
_PINS = AccessCode.select(AccessCode.property_id, AccessCode.pin).where(
    among(AccessCode.property_id, "properties")
)


async def secrets_at(work: Work, property_ids: Sequence[str | None]) -> list[Secrets]:
    found: dict[str, Secrets] = {each: {} for each in property_ids if each}
    if not found:
        return [{} for _ in property_ids]
    for home in await work.db.get_all(Property, found):
        if home.wifi_password:
            found[home.id][home.wifi_password] = "view_properties"
        codes = (home.door_code, home.gate_code, home.lockbox_code)
        found[home.id] |= dict.fromkeys(filter(None, codes), "view_codes")
    for property_id, pin in await work.db.rows(_PINS, properties=found):
        found[property_id][pin] = "view_codes"
    return [found[each] if each else {} for each in property_ids]


def as_read_by(reader: Actor | None, text: str, secrets: Secrets) -> str:
    """Hides every long number from a reader who may not see codes. None may see no secret.

    Hiding only the right ones would let someone write out all PINs and see which one vanishes.
    """
    if reader and reader.may("view_codes"):
        return str(masked(text, secrets, reader))
    words = {each: needs for each, needs in secrets.items() if not _KEYPAD_CODE.fullmatch(each)}
    return _NUMBER.sub(MASK, masked(text, words, reader))
