"""`nightdesk demo` as a real process."""

import re
from contextlib import asynccontextmanager

from tests.support.processes import WAIT_SECONDS, Install
from tests.support.servers import free_port
from tests.support.waiting import eventually


@asynccontextmanager
async def running_demo(folder):
    """Gives the process, with the `link` and `key` that it printed."""
    unused = f"http://127.0.0.1:{free_port()}"
    async with Install(folder, model_url=unused, env={"TMPDIR": folder}) as install:
        port = free_port()
        demo = await install.start("demo", "--port", str(port), port=port)
        printed = await eventually(
            lambda: re.search(r"(http://\S+)\s+API key:\s+(\S+)\s", demo.log), WAIT_SECONDS
        )
        demo.link, demo.key = printed.groups()
        yield demo
