"""What every long-running command does around its work."""

import asyncio
import gc
import signal

# Few young collections, and frequent full ones: what a model call leaves behind is old by then.
_COLLECTION_THRESHOLDS = (10_000, 2, 2)


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C, from now on."""
    stop = asyncio.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    return stop


async def until_told_to_stop(stop: asyncio.Event | None = None) -> None:
    gc.collect()
    gc.freeze()  # What start-up built lives for ever, so collections need not walk it.
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    await (stop or stop_signal()).wait()
