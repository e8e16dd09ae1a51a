from argparse import Namespace

import sqlalchemy as sa

from domain.access.links import sign_in_link
from domain.access.records import Member, MemberStatus, Organization
from domain.errors import NotFound
from nightdesk.runtime import open_runtime
from nightdesk.settings import Settings

_MEMBERSHIPS = (
    sa.select(Organization.name, Organization.id, Member.id.label("member_id"))
    .join_from(Member.table, Organization.table, Organization.id == Member.organization_id)
    .where(Member.email == sa.bindparam("email"), Member.status != MemberStatus.SUSPENDED)
    .order_by(Organization.id)
)


async def run(options: Namespace) -> None:
    async with open_runtime(Settings.load()) as runtime:
        desk, email = runtime.desk, options.email.strip().lower()
        memberships = await desk.database.unscoped().rows(_MEMBERSHIPS, email=email)
        if not memberships:
            raise NotFound(f"--email: no active or invited member has the address {email}")
        for name, organization_id, member_id in memberships:
            print(f"{name}: {await sign_in_link(desk, organization_id, member_id)}")
