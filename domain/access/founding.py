"""Starts an organization: its standard roles and departments, its owner and the owner's key."""

from typing import NamedTuple

from pydantic import EmailStr

from domain.access.actor import Actor
from domain.access.authentication import issue_key
from domain.access.permissions import AREAS, PERMISSIONS
from domain.access.records import OWNER, Member, Organization, Role, TemperatureUnit
from domain.db.ids import new_id
from domain.desk import Desk, Work
from domain.feed import FeedHead
from domain.operations.inputs import Input, Name, TimeZone
from domain.rentals.records import Department

_VIEWING = {f"view_{area}" for area in AREAS} - {"view_codes", "view_connectors"}
_STANDARD_ROLES = {
    OWNER: PERMISSIONS,
    "Manager": PERMISSIONS - {"modify_organization", "modify_connectors"},
    "Staff": (_VIEWING - {"view_agents", "view_memories"}) | {"modify_tasks"},
    "Viewer": _VIEWING,
}


class Founding(Input):
    name: Name
    email: EmailStr
    timezone: TimeZone = "UTC"
    temperature_unit: TemperatureUnit = TemperatureUnit.FAHRENHEIT
    departments: tuple[Name, ...] = ("Cleaning", "Maintenance")
    """Every task belongs to a department, and an agent cannot add one."""


class Founded(NamedTuple):
    owner: Actor
    api_key: str


async def found_organization(desk: Desk, founding: Founding) -> Founded:
    organization_id = new_id(Organization.prefix)

    async def found(work: Work) -> Founded:
        db, email = work.db, founding.email.lower()
        settings = founding.model_dump(exclude={"email", "departments"})
        db.insert(Organization, id=organization_id, created_at=work.now, **settings)
        db.insert(FeedHead, id=organization_id)
        roles = {
            name: db.insert(Role, name=name, permissions=sorted(permissions), created_at=work.now)
            for name, permissions in _STANDARD_ROLES.items()
        }
        for name in founding.departments:
            db.insert(Department, name=name, created_at=work.now)
        name = email.partition("@")[0]
        owner = db.insert(
            Member, name=name, email=email, role_id=roles[OWNER].id, created_at=work.now
        )
        _, secret = issue_key(work, owner.id, "First key")
        return Founded(Actor(organization_id, owner.id, PERMISSIONS), secret)

    return await desk.transact(Actor.system(organization_id), found)
