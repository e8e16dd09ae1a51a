from argparse import Namespace

from domain.access.links import sign_in_links
from nightdesk.errors import CannotStart
from nightdesk.runtime import open_runtime
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    async with open_runtime(Settings.load()) as runtime:
        links = await sign_in_links(runtime.desk, options.email)
    if not links:
        raise CannotStart(f"--email: no active or invited member has the address {options.email}")
    for organization, link in links:
        print(f"{organization}: {link}")
