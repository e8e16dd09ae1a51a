"""Waits on a condition instead of sleeping for a guessed time."""

import asyncio
import inspect
import time

FIRST_PAUSE, LONGEST_PAUSE = 0.005, 0.1


async def eventually(check, timeout=15):
    """Returns the first truthy value of `check()`, which may be async.

    A falsy value or an AssertionError means "not yet", so a check that only asserts must still
    end by returning something.
    """
    deadline, pause = time.monotonic() + timeout, FIRST_PAUSE
    while True:
        try:
            value = check()
            if inspect.isawaitable(value):
                value = await value
            if value:
                return value
            failure = AssertionError(f"{getattr(check, '__qualname__', check)} gave {value!r}")
        except AssertionError as error:
            failure = error
        if time.monotonic() >= deadline:
            failure.add_note(f"Still so after {timeout} s.")
            raise failure
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE)
