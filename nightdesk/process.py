"""What every long-running command does around its work."""

import asyncio
import gc
import logging
import signal

from nightdesk.settings import Settings

_ALLOCATIONS_BETWEEN_COLLECTIONS = 10_000


def start_logging(settings: Settings) -> None:
    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    # Libraries stay at WARNING: their debug lines quote requests, which hold secrets.
    for package in ("nightdesk", "schema", "resolvers", "workers", "domain"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C, from now on."""
    stop = asyncio.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    return stop


async def until_told_to_stop(stop: asyncio.Event | None = None) -> None:
    gc.freeze()  # What start-up built lives for ever, so collections need not walk it.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    await (stop or stop_signal()).wait()
