import logging
import socket
from argparse import Namespace

from domain.sessions.heartbeats import live_workers
from nightdesk.errors import CannotStart
from nightdesk.process import stop_signal, until_told_to_stop
from nightdesk.runtime import open_runtime, open_worker
from nightdesk.settings import PREFIX, Settings
from nightdesk.telemetry.logs import start_logging
from nightdesk.telemetry.metrics import serving_metrics

logger = logging.getLogger(__name__)


async def run(options: Namespace) -> None:
    settings = Settings.load()
    if not settings.redis_url:
        raise CannotStart(
            f"{PREFIX}REDIS_URL: is required. Without it, `serve` runs the workers itself"
        )
    start_logging(settings)
    async with open_runtime(settings) as runtime:
        if options.check:
            if all(each.host != socket.gethostname() for each in await live_workers(runtime.desk)):
                raise CannotStart("no worker on this host has reported lately")
            return
        stop = stop_signal()
        async with serving_metrics(runtime), open_worker(runtime):
            logger.info("The worker is ready")
            await until_told_to_stop(stop)
