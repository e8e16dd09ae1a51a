import sys
from argparse import Namespace

import msgspec

from domain.export import export
from nightdesk.options import chosen_organization
from nightdesk.runtime import open_runtime
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    async with open_runtime(Settings.load()) as runtime:
        organization_id = await chosen_organization(runtime.desk, options.organization)
        async for line in export(runtime.desk, organization_id):
            sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")
