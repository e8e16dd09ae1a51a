import logging
from argparse import Namespace

from nightdesk.process import stop_signal, until_told_to_stop
from nightdesk.runtime import open_runtime
from nightdesk.server import listen_on, serving
from nightdesk.settings import Settings
from nightdesk.telemetry.logs import start_logging
from nightdesk.telemetry.metrics import serving_metrics

logger = logging.getLogger(__name__)


async def run(options: Namespace) -> None:
    settings = Settings.load()
    start_logging(settings)
    async with open_runtime(settings) as runtime:
        stop = stop_signal()
        with listen_on(options.host, options.port) as listener:
            async with (
                serving(runtime, listener) as server,
                serving_metrics(runtime, server.open_sockets),
            ):
                logger.info("Serving on http://%s:%d", *listener.getsockname()[:2])
                await until_told_to_stop(stop)
