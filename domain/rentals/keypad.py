"""What can be typed on a lock, and the random PINs that fit it."""

import secrets
from collections.abc import Collection

from msgspec import Struct

from domain.errors import Conflict

USUAL_PIN_LENGTH = 6

_TRIES = 1000


class Keypad(Struct, frozen=True):
    digits: str = "0123456789"
    pin_length: int = USUAL_PIN_LENGTH

    def random_pin(self, taken: Collection[str]) -> str:
        for _ in range(_TRIES):
            pin = "".join(secrets.choice(self.digits) for _ in range(self.pin_length))
            if pin not in taken and not _is_too_plain(pin):
                return pin
        raise Conflict("pin: this lock has no free PIN left. Delete some of its codes.", "pin")


def _is_too_plain(pin: str) -> bool:
    """Some make of lock refuses each of these."""
    threes = [pin[at : at + 3] for at in range(len(pin) - 2)]
    return (
        pin.startswith("12")
        or len(set(pin[:4])) < len(pin[:4])
        or any(each in "0123456789 9876543210" or len(set(each)) == 1 for each in threes)
    )
