"""Organizations and their settings."""

from typing import Any

import sqlalchemy as sa

from domain import audit
from domain.access.records import Organization, TemperatureUnit, lock_organization, organization_of
from domain.desk import Desk, Work
from domain.operations.definition import always, mutation, query
from domain.operations.inputs import Name, NoInput, TimeZone, Update, kept
from domain.operations.results import brief


class UpdateOrganizationInput(Update):
    name: Name = kept("Its name.")
    timezone: TimeZone = kept("The IANA zone in which budgets reset. Properties keep their own.")
    temperature_unit: TemperatureUnit = kept("The unit of every temperature from now on.")


@mutation("modify_organization")
async def update_organization(work: Work, input: UpdateOrganizationInput) -> Organization:
    """Changes the organization's settings."""
    organization = await lock_organization(work)
    audit.note_changes(work, "organization.updated", organization, input.given())
    return work.db.update(organization, **input.given())


@query("view_organization", tool=True, guest=always)
async def get_organization(work: Work, input: NoInput) -> dict[str, Any]:
    """Gives the organization's name, time zone and temperature unit."""
    return brief(await organization_of(work), "id", "name", "timezone", "temperature_unit")


async def organization_names(desk: Desk) -> dict[str, str]:
    """Every organization's name by its id, for the server's operator."""
    rows = await desk.database.unscoped().rows(sa.select(Organization.id, Organization.name))
    return {row[0]: row[1] for row in rows}
