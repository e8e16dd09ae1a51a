"""Organizations, their members and roles, and the keys that members act with."""

from datetime import datetime
from enum import StrEnum
from zoneinfo import ZoneInfo

from domain.access.actor import Confinement
from domain.db import Col, Record, column, index, reference, unscoped_index
from domain.desk import Work

OWNER = "Owner"


class TemperatureUnit(StrEnum):
    """The unit of every temperature that an organization reads and writes."""

    CELSIUS = "CELSIUS"
    FAHRENHEIT = "FAHRENHEIT"


class Organization(Record, table="organizations", prefix="org"):
    name: Col[str]
    timezone: Col[str]
    temperature_unit: Col[TemperatureUnit]
    created_at: Col[datetime]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def open_to(self, guest: Confinement) -> bool:
        return True


class Role(Record, table="roles", prefix="role", viewed_with="view_members"):
    name: Col[str]
    permissions: Col[list[str]]
    is_agent: Col[bool] = column(default=False)
    """An agent's own role follows its tools, and nobody else can be given it."""
    created_at: Col[datetime]


class MemberStatus(StrEnum):
    """Only an ACTIVE member can act."""

    INVITED = "INVITED"
    ACTIVE = "ACTIVE"
    SUSPENDED = "SUSPENDED"


class Member(Record, table="members", prefix="member", viewed_with="view_members"):
    name: Col[str]
    email: Col[str | None]
    """In lower case. An agent has none."""
    role_id: Col[str] = reference(Role)
    status: Col[MemberStatus] = column(default=MemberStatus.ACTIVE)
    is_agent: Col[bool] = column(default=False)
    suspended_from: Col[MemberStatus | None]
    """The status that reinstating gives back."""
    department_ids: Col[list[str]] = column(default=[])
    property_group_ids: Col[list[str]] = column(default=[])
    external_id: Col[str | None]
    created_at: Col[datetime]

    searchable = ("name", "email")
    unlisted = ("suspended_from",)
    indexes = (
        index("email", unique=True),
        index("external_id", unique=True, where="external_id IS NOT NULL"),
    )


class ApiKey(Record, table="api_keys", prefix="key", viewed_with="view_members"):
    name: Col[str]
    member_id: Col[str] = reference(Member)
    digest: Col[str]
    permissions: Col[list[str] | None]
    """Narrows the member's permissions. None leaves them whole."""
    is_sign_in: Col[bool] = column(default=False)
    """A browser's sign-in is a key that expires and is not listed."""
    expires_at: Col[datetime | None]
    revoked_at: Col[datetime | None]
    created_at: Col[datetime]

    unlisted = ("digest",)
    indexes = (unscoped_index("digest", unique=True),)


async def organization_of(work: Work) -> Organization:
    return await work.db.get(Organization, work.actor.organization_id)


async def lock_organization(work: Work) -> Organization:
    """Makes changes take turns when their rule spans rows, as "one owner must remain" does."""
    return await work.db.get(Organization, work.actor.organization_id, lock=True)
