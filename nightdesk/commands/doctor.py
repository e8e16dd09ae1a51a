from argparse import Namespace
from collections.abc import AsyncIterator

from nightdesk.doctor.checks import SET_IT, examine
from nightdesk.doctor.findings import Finding
from nightdesk.doctor.live import try_a_session
from nightdesk.errors import CannotStart
from nightdesk.providers import client_options
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    faults = 0
    async for finding in _findings(options.live):
        print(finding, flush=True)
        faults += finding.fix is not None
    if faults:
        raise CannotStart(f"{faults} to fix")


async def _findings(is_live: bool) -> AsyncIterator[Finding]:
    try:
        settings = Settings.load()
        async for finding in examine(settings):
            yield finding
        if is_live and client_options(settings):
            async for finding in try_a_session(settings):
                yield finding
    except CannotStart as error:
        yield Finding("Settings", str(error), SET_IT)
