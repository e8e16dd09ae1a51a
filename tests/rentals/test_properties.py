import asyncio

from tests.support.rentals import days, events_of, furnish, ids, rejects
from tests.support.scenes import create, fetch, key_with


async def test_properties_are_found_by_status_group_and_tag(app):
    api = await app.new_organization(timezone="America/Denver")
    coast = await create(api, "PropertyGroup", name="Coast")
    seaview = await create(
        api,
        "Property",
        name="Seaview",
        groupIds=[coast, coast],
        tags=["Hot tub", "hot tub", "Café"],
    )
    hilltop = await create(api, "Property", name="Hilltop", tags=["tub"], timezone="Europe/Rome")
    assert await fetch(api, "property", seaview, "timezone tags groups { name }") == {
        "timezone": "America/Denver",
        "tags": ["hot tub", "café"],
        "groups": [{"name": "Coast"}],
    }
    await api.mutate("updatePropertyStatus", propertyId=hilltop, cleaningStatus="DIRTY")
    for filter, found in {
        'tags: ["TUB"]': {hilltop},
        'tags: ["tub", "CAFÉ"]': {hilltop, seaview},
        'tags: ["t_b"]': set(),
        "tags: []": set(),
        'search: "nowhere"': set(),
        f'groupIds: ["{coast}"]': {seaview},
        "cleaningStatuses: [DIRTY]": {hilltop},
        'cleaningStatuses: [DIRTY], search: "sea"': set(),
    }.items():
        assert await ids(api, "properties", filter) == found, filter

    for field, value in [
        ("name", None),
        ("checkInTime", "3pm"),
        ("timezone", "Mars/Base"),
        ("timezone", "Factory"),
        ("timezone", "MST"),
    ]:
        refusal = await rejects(api, "updateProperty", propertyId=seaview, **{field: value})
        assert refusal == ("INVALID_INPUT", field)
    assert (await api.refused("updatePropertyStatus", propertyId=seaview)).code == "INVALID_INPUT"
    await api.mutate("deletePropertyGroup", propertyGroupId=coast)
    assert await fetch(api, "property", seaview, "groups { name }") == {"groups": []}


async def test_secrets_need_their_own_permission(api):
    rental = await furnish(api)
    viewer = await key_with(api, "view_properties", "view_devices", "modify_codes")
    body = await viewer.raw(f'{{ property(id: "{rental.home}") {{ wifiPassword doorCode }} }}')
    assert body["data"]["property"] == {"wifiPassword": "Seaview-wifi-secret", "doorCode": None}
    assert [each["extensions"]["code"] for each in body["errors"]] == ["FORBIDDEN"]
    assert (await viewer.refused("updateCode", "pin", codeId=rental.code)).code == "FORBIDDEN"

    editor = await key_with(api, "modify_properties", "modify_devices")
    refusal = await editor.refused("updateProperty", "wifiPassword", propertyId=rental.home)
    assert refusal.code == "FORBIDDEN"
    assert (await editor.refused("deleteDevice", deviceId=rental.lock)).code == "FORBIDDEN"


async def test_every_kind_syncs_by_external_id(app, api):
    rental = await furnish(api)
    here = {"propertyId": rental.home}
    for kind, name, input in [
        ("Department", "name", {}),
        ("PropertyGroup", "name", {}),
        ("Property", "name", {}),
        ("Task", "name", here | {"departmentId": rental.department}),
        ("Device", "name", here | {"type": "LOCK"}),
        ("Code", "name", {"deviceId": rental.lock, "pin": "2468"}),
        ("Reservation", "guestName", here | {"checkInAt": days(5), "checkOutAt": days(6)}),
    ]:
        first = input | {"externalId": "pms-1", name: "First"}
        twins = await asyncio.gather(
            *(api.mutate(f"upsert{kind}", "id", **first) for _ in range(4))
        )
        again = await api.mutate(f"upsert{kind}", f"id {name}", **first | {name: "Second"})
        assert [twin | {name: "Second"} for twin in twins] == [again] * 4, kind
        assert (await api.refused(f"create{kind}", **first)).code == "CONFLICT"
    assert len(await events_of(api, "reservation.created")) == 2

    neighbour = await app.new_organization("Other", "other@example.com")
    await neighbour.mutate("upsertProperty", externalId="pms-1", name="Theirs")
    [ours] = await ids(api, "properties", 'externalId: "pms-1"')
    assert await fetch(api, "property", ours, "name") == {"name": "Second"}
    taken = await rejects(api, "updateProperty", externalId="pms-1", **here)
    assert taken == ("CONFLICT", "externalId")
