import sys
from argparse import Namespace

import msgspec
import sqlalchemy as sa

from domain.access.records import Organization
from domain.desk import Desk
from domain.export import export
from nightdesk.errors import CannotStart
from nightdesk.runtime import open_runtime
from nightdesk.settings import Settings


async def run(options: Namespace) -> None:
    async with open_runtime(Settings.load()) as runtime:
        organization_id = await chosen_organization(runtime.desk, options.organization)
        async for line in export(runtime.desk, organization_id):
            sys.stdout.buffer.write(msgspec.json.encode(line) + b"\n")


async def chosen_organization(desk: Desk, wanted: str | None) -> str:
    everyone = await desk.database.unscoped().rows(sa.select(Organization.id, Organization.name))
    fitting = [each[0] for each in everyone if wanted in (None, *each)]
    if len(fitting) == 1:
        return str(fitting[0])
    if not everyone:
        raise CannotStart("this database has no organization. Check NIGHTDESK_DATABASE_URL.")
    choices = ", ".join(f"{organization_id} ({name})" for organization_id, name in everyone)
    raise CannotStart(f"--organization: name one of {choices}")
