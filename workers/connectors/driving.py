"""What the device drivers share: waiting for a device's word, and staying connected."""

import asyncio
import math
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TypeVar

from domain.connectors.driver import Update
from domain.errors import InvalidInput, OutcomeUnknown, OutsideFailure

T = TypeVar("T")

# A thermostat may round to a whole degree Fahrenheit, which moves a target by up to 0.28 °C.
TARGET_TOLERANCE = 0.3
# For a thermostat that states no range. It stops a Fahrenheit figure given as Celsius.
USUAL_TARGETS = (4.0, 37.0)


@dataclass(frozen=True, slots=True)
class Pace:
    """All in seconds. `patience` bounds each request, and then the wait for confirmation."""

    patience: float = 30
    first_pause: float = 0.25
    event_poll: float = 10
    longest_reconnect: float = 60


DEFAULT_PACE = Pace()


async def confirm(
    read: Callable[[], Awaitable[T]], is_done: Callable[[T], bool], what: str, pace: Pace
) -> T:
    """Read until `is_done`, which raises if the reading shows that the command failed.

    The command is already out, so a read that fails proves nothing and is tried again.
    """
    pause = pace.first_pause
    with suppress(TimeoutError):
        async with asyncio.timeout(pace.patience):
            while True:
                try:
                    reading = await read()
                except OutsideFailure:
                    pass
                else:
                    if is_done(reading):
                        return reading
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, pace.patience / 10)
    raise OutcomeUnknown(
        f"The command was sent, but {what} did not confirm it in {pace.patience:g} seconds."
    )


async def reconnecting(
    follow: Callable[[str | None], AsyncGenerator[Update]], cursor: str | None, pace: Pace
) -> AsyncGenerator[Update]:
    """Run `follow` again from the last cursor whenever it ends, and report each failure."""
    pause = pace.first_pause
    while True:
        try:
            async with aclosing(follow(cursor)) as updates:
                async for update in updates:
                    cursor, pause = update.cursor, pace.first_pause
                    yield update
        except OutsideFailure as failure:
            yield Update(cursor, problem=failure.message)
        await asyncio.sleep(pause)
        pause = min(pause * 2, pace.longest_reconnect)


def check_target(name: str, celsius: float, lowest: float | None, highest: float | None) -> None:
    if not math.isfinite(celsius):
        raise InvalidInput("The temperature must be a number.", "temperature")
    lowest = USUAL_TARGETS[0] if lowest is None else lowest
    highest = USUAL_TARGETS[1] if highest is None else highest
    if not round(lowest, 1) <= round(celsius, 1) <= round(highest, 1):
        raise OutsideFailure(
            f"{name} takes targets from {_in_both_units(lowest)} to {_in_both_units(highest)}."
        )


def is_near(reported: float | None, wanted: float) -> bool:
    return reported is not None and abs(reported - wanted) <= TARGET_TOLERANCE


def needs_one_target(name: str, mode: str | None) -> OutsideFailure:
    return OutsideFailure(
        f"{name} is in {mode or 'an unknown'} mode, which has no single target. "
        "Set its mode to heat or cool first."
    )


def _in_both_units(celsius: float) -> str:
    return f"{celsius:.1f} °C ({celsius * 1.8 + 32:.0f} °F)"
