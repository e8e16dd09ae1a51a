"""Property groups: portfolios and collections."""

from typing import Any

from domain.access.records import Member
from domain.db.sql import holds_any
from domain.desk import Work
from domain.operations.definition import mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import Input, Name, Text, Update, about, kept
from domain.operations.listing import listing
from domain.operations.results import brief
from domain.rentals import storing
from domain.rentals.fields import EXTERNAL_ID, GroupId
from domain.rentals.properties import properties
from domain.rentals.records import Property, PropertyGroup


class PropertyGroupFilter(Input):
    search: Name | None = about("Words of the name or description.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


@listing(PropertyGroup)
def property_groups(work: Work, filter: PropertyGroupFilter) -> Conditions:
    """Portfolios and collections of properties."""
    yield PropertyGroup.deleted_at.is_(None)
    yield from matching((PropertyGroup.external_id, filter.external_id))


property_groups.as_tool(
    "listPropertyGroups",
    "view_properties",
    "Lists property groups (portfolios or collections) by id and name. "
    "Pass an id to listProperties to see a group's properties.",
    columns=("id", "name"),
)


class GetPropertyGroupInput(Input):
    property_group_id: GroupId = about("The group.")


@query("view_properties", tool=True)
async def get_property_group(work: Work, input: GetPropertyGroupInput) -> dict[str, Any]:
    """Gives one property group's name and description, and how many properties it holds."""
    group = await work.db.get(PropertyGroup, input.property_group_id)
    count = await properties.count(work, [holds_any(Property.group_ids, [group.id])])
    return brief(group) | {"propertyCount": count}


class CreatePropertyGroupInput(Input):
    name: Name = about("Such as Beach houses.")
    description: Text | None = about("What its properties have in common.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


@mutation("modify_properties")
async def create_property_group(work: Work, input: CreatePropertyGroupInput) -> PropertyGroup:
    """Adds a group. A property joins it through its own `groupIds`."""
    return await storing.add(work, PropertyGroup, input.given())


storing.define_upsert(
    PropertyGroup, "modify_properties", CreatePropertyGroupInput, create_property_group
)


class UpdatePropertyGroupInput(Update):
    property_group_id: GroupId = about("The group.")
    name: Name = kept("Its name.")
    description: Text | None = kept("What its properties have in common.")
    external_id: Name | None = kept(EXTERNAL_ID)


@mutation("modify_properties", locks="property_group_id")
async def update_property_group(work: Work, input: UpdatePropertyGroupInput) -> PropertyGroup:
    """Changes a group."""
    group = await work.db.get(PropertyGroup, input.property_group_id)
    return await storing.change(work, group, input.given("property_group_id"))


class DeletePropertyGroupInput(Input):
    property_group_id: GroupId = about("The group.")


@mutation("modify_properties", locks="property_group_id")
async def delete_property_group(work: Work, input: DeletePropertyGroupInput) -> PropertyGroup:
    """Deletes a group. Its properties stay."""
    group = await work.db.get(PropertyGroup, input.property_group_id)
    await storing.strike_from(work, Property, "group_ids", group.id)
    await storing.strike_from(work, Member, "property_group_ids", group.id)
    return storing.remove(work, group)
