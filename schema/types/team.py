from domain.access.records import Member, Role
from domain.rentals.records import Department, PropertyGroup
from resolvers.access import living
from schema.declare import field, shows


@shows(Member)
class MemberAssignments:
    departments: list[Department] = field(
        "The departments that they work in.", living(Department, "department_ids")
    )
    property_groups: list[PropertyGroup] = field(
        "The property groups that they look after.", living(PropertyGroup, "property_group_ids")
    )
    external_id: str | None = field("Their id in another system.", permission="view_members")


@shows(Role)
class RoleOwnership:
    is_agent: bool = field("Whether it is an agent's own, and so follows that agent's tools.")
