"""Properties: their details, their secrets and their four status fields."""

from typing import Annotated, Any

from pydantic.alias_generators import to_camel

from domain.access.records import organization_of
from domain.db.sql import holds_any
from domain.desk import Work
from domain.errors import InvalidInput
from domain.operations.definition import always, mutation, query
from domain.operations.filters import Conditions, matching
from domain.operations.inputs import (
    Count,
    Input,
    Name,
    Number,
    Refers,
    Secret,
    Shape,
    Text,
    TimeZone,
    Update,
    about,
    kept,
)
from domain.operations.listing import listing
from domain.operations.results import brief
from domain.rentals import storing
from domain.rentals.fields import (
    EXTERNAL_ID,
    ClockTime,
    Currency,
    GroupIds,
    Headcount,
    PropertyId,
    Tags,
)
from domain.rentals.guests import at_their_property, may_enter
from domain.rentals.records import (
    CleaningStatus,
    InspectionStatus,
    MaintenanceStatus,
    Property,
    PropertyGroup,
    PropertyStatus,
    ReadinessStatus,
)

_STATUS_FIELDS = ("readiness_status", "cleaning_status", "inspection_status", "maintenance_status")
_SHARED_CODES = ("door_code", "gate_code", "lockbox_code")

_Code = Annotated[Name, Secret("view_codes")]
_WifiPassword = Annotated[Name, Secret("view_properties")]


class PropertyFilter(Input):
    search: Name | None = about("Words of the name, address or tags.", None)
    statuses: list[PropertyStatus] | None = about("Active or inactive.", None)
    readiness_statuses: list[ReadinessStatus] | None = about("With this readiness.", None)
    cleaning_statuses: list[CleaningStatus] | None = about("With this cleaning status.", None)
    inspection_statuses: list[InspectionStatus] | None = about("With this inspection status.", None)
    maintenance_statuses: list[MaintenanceStatus] | None = about("With this repair status.", None)
    group_ids: GroupIds | None = about("In any of these groups.", None)
    tags: Tags | None = about("With any of these tags.", None)
    external_id: Name | None = about(EXTERNAL_ID, None)


@listing(Property)
def properties(work: Work, filter: PropertyFilter) -> Conditions:
    """The homes that guests rent."""
    yield from matching(
        (Property.status, filter.statuses),
        (Property.readiness_status, filter.readiness_statuses),
        (Property.cleaning_status, filter.cleaning_statuses),
        (Property.inspection_status, filter.inspection_statuses),
        (Property.maintenance_status, filter.maintenance_statuses),
        (Property.external_id, filter.external_id),
    )
    if filter.group_ids is not None:
        yield holds_any(Property.group_ids, filter.group_ids)
    if filter.tags is not None:
        yield holds_any(Property.tags, filter.tags)


properties.as_tool(
    "listProperties",
    "view_properties",
    "Lists properties with their city, tags and status fields. Filter by status, name, group or "
    "tags. Use getProperty for the address, house rules, Wi-Fi and codes.",
    columns=("id", "name", "city", "tags", "status", *_STATUS_FIELDS),
    for_guest=lambda guest: at_their_property(Property.id, guest),
)


class GetPropertyInput(Input):
    property_id: PropertyId = about("The property.")


@query("view_properties", tool=True, guest=always)
async def get_property(work: Work, input: GetPropertyInput) -> dict[str, Any]:
    """Gives one property in full: address, time zone, capacity, house rules, check-in and
    check-out times, status fields, Wi-Fi and, if you may see them, its shared door codes."""
    home = await work.db.get(Property, input.property_id)
    details, secrets = brief(home), {}
    if await may_enter(work):
        secrets["wifiPassword"] = work.reveal(home.wifi_password, "view_properties")
    else:
        details["withheld"] = "The Wi-Fi password shows only during the guest's confirmed stay."
    if work.guest:
        details.pop("notes", None)
    else:
        for name in _SHARED_CODES:
            secrets[to_camel(name)] = work.reveal(getattr(home, name), "view_codes")
    return details | {name: secret for name, secret in secrets.items() if secret}


class _Details(Shape):
    status: PropertyStatus = kept("An INACTIVE property takes no new stays.")
    timezone: TimeZone = kept("Its IANA time zone. At first, the organization's.")
    group_ids: Annotated[GroupIds, Refers(PropertyGroup)] = kept("All the groups that it is in.")
    tags: Tags = kept("All its tags. They are kept in lower case, and hold no comma or quote.")
    address: Name | None = kept("Street and number.")
    city: Name | None = kept("Its town or city.")
    region: Name | None = kept("Its state or province.")
    postal_code: Name | None = kept("Its postal code.")
    country: Name | None = kept("Its country.")
    max_guests: Headcount | None = kept("How many people it sleeps.")
    bedrooms: Count | None = kept("How many bedrooms it has.", ge=0, le=1_000)
    bathrooms: Number | None = kept("How many bathrooms, such as 1.5.", ge=0, le=1_000)
    wifi_name: Name | None = kept("The Wi-Fi network's name.")
    wifi_password: _WifiPassword | None = kept("The Wi-Fi password.")
    door_code: _Code | None = kept("The team's code for the door. This programs no lock.")
    gate_code: _Code | None = kept("The code for the gate or building.")
    lockbox_code: _Code | None = kept("The code for the key box.")
    pets_allowed: bool = kept("Whether guests may bring pets.")
    smoking_allowed: bool = kept("Whether guests may smoke.")
    events_allowed: bool = kept("Whether guests may hold parties.")
    check_in_time: ClockTime = kept("The usual local check-in time, as HH:MM. At first, 15:00.")
    check_out_time: ClockTime = kept("The usual local check-out time, as HH:MM. At first, 11:00.")
    currency: Currency = kept("The ISO 4217 code of its stays' amounts. At first, USD.")
    notes: Text | None = kept("For the team. A guest's session never sees them.")
    external_id: Name | None = kept(EXTERNAL_ID)


class CreatePropertyInput(_Details, Input):
    name: Name = about("What the team calls it.")


@mutation("modify_properties")
async def create_property(work: Work, input: CreatePropertyInput) -> Property:
    """Adds a property."""
    timezone = input.timezone or (await organization_of(work)).timezone
    return await storing.add(work, Property, input.given() | {"timezone": timezone})


storing.define_upsert(Property, "modify_properties", CreatePropertyInput, create_property)


class UpdatePropertyInput(_Details, Update):
    property_id: PropertyId = about("The property.")
    name: Name = kept("What the team calls it.")


@mutation("modify_properties", tool=True, locks="property_id", summary="Update {property}")
async def update_property(work: Work, input: UpdatePropertyInput) -> Property:
    """Changes a property's name, address, capacity, Wi-Fi, shared codes, house rules, groups or
    tags, and gives the property. Send only the fields to change; null clears one. For cleaning,
    readiness, inspection and maintenance use updatePropertyStatus."""
    home = await work.db.get(Property, input.property_id)
    return await storing.change(work, home, input.given("property_id"))


class UpdatePropertyStatusInput(Update):
    property_id: PropertyId = about("The property.")
    readiness_status: ReadinessStatus = kept("Whether a guest could walk in.")
    cleaning_status: CleaningStatus = kept("Where housekeeping stands.")
    inspection_status: InspectionStatus = kept("How the inspection went, or that one is due.")
    maintenance_status: MaintenanceStatus = kept("Whether something needs repair.")


@mutation(
    "modify_properties", tool=True, locks="property_id", summary="Change the status of {property}"
)
async def update_property_status(work: Work, input: UpdatePropertyStatusInput) -> Property:
    """Sets one or more of a property's readiness, cleaning, inspection and maintenance statuses,
    as after a check-out or a clean, and gives the property."""
    if not (statuses := input.given("property_id")):
        names = ", ".join(map(to_camel, _STATUS_FIELDS))
        raise InvalidInput(f"Give at least one of {names}.", "readinessStatus")
    return await storing.change(work, await work.db.get(Property, input.property_id), statuses)
