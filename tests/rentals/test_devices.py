from tests.support.rentals import days, events_of, furnish, ids, rejects
from tests.support.scenes import create, fetch


async def test_a_simulated_lock_jams_and_goes_offline(api):
    rental = await furnish(api)
    lock = {"deviceId": rental.lock}
    for status in ("JAMMED", "OFFLINE", "OFFLINE"):
        await api.mutate("simulateDevice", status=status, **lock)
        error = await api.refused("unlockDevice", **lock)
        assert (error.code, status.lower() in error.message) == ("UNAVAILABLE", True)
        assert await ids(api, "devices", f"statuses: [{status}]") == {rental.lock}
    assert await fetch(api, "device", rental.lock, "locked") == {"locked": True}
    assert len(await events_of(api, "device.offline")) == 1
    assert (await api.refused("deleteCode", codeId=rental.code)).code == "UNAVAILABLE"

    await api.mutate("simulateDevice", status="ONLINE", **lock)
    assert await api.mutate("unlockDevice", "locked", **lock) == {"locked": False}
    assert await api.mutate("lockDevice", "locked", **lock) == {"locked": True}
    await api.mutate("simulateDevice", locked=False, **lock)
    accesses = await events_of(api, "device.lock_access")
    assert [each["method"] for each in accesses] == ["remote", "manual"]

    wrong = await rejects(api, "unlockDevice", deviceId=rental.thermostat)
    assert wrong == ("INVALID_INPUT", "deviceId")
    assert await rejects(api, "simulateDevice", alert="noise", **lock) == ("INVALID_INPUT", "alert")
    sensor = await create(api, "Device", name="Patio", type="SENSOR", propertyId=rental.home)
    await api.mutate("simulateDevice", deviceId=sensor, alert="noise")
    assert [each["alert"] for each in await events_of(api, "device.sensor_alert")] == ["noise"]


async def test_temperatures_read_back_exactly_and_survive_a_change_of_unit(api):
    rental = await furnish(api)
    thermostat = {"deviceId": rental.thermostat}

    async def shown():
        device = await fetch(api, "device", rental.thermostat, "temperature targetTemperature")
        return device["temperature"], device["targetTemperature"]

    for unsafe in (21, 90.5):
        refusal = await rejects(api, "setDeviceTemperature", temperature=unsafe, **thermostat)
        assert refusal == ("INVALID_INPUT", "temperature")
    await api.mutate("setDeviceTemperature", temperature=71.3, **thermostat)
    assert await events_of(api, "device.temperature_change") == []
    await api.mutate("simulateDevice", temperature=86, **thermostat)
    [change] = await events_of(api, "device.temperature_change")
    assert (change["previousTemperature"], change["temperature"]) == (70, 86)
    assert await shown() == (86, 71.3)

    await api.mutate("updateOrganization", temperatureUnit="CELSIUS")
    assert await shown() == (30, 21.83)
    error = await api.refused("setDeviceTemperature", temperature=72, **thermostat)
    assert "7 and 32 °C" in error.message
    await api.mutate("setDeviceTemperature", temperature=20.5, **thermostat)
    assert await shown() == (30, 20.5)
    await api.mutate("updateOrganization", temperatureUnit="FAHRENHEIT")
    assert await shown() == (86, 68.9)


async def test_access_codes_have_a_form_a_window_and_a_pin_of_their_own(app, api):
    rental = await furnish(api)
    cleaner = {"deviceId": rental.lock, "name": "Cleaner"}
    for field, input in [
        ("pin", {"pin": "123"}),
        ("pin", {"pin": "12a456"}),
        ("pin", {"pin": "١٢٣٤"}),
        ("endsAt", {"startsAt": days(1)}),
        ("endsAt", {"startsAt": days(2), "endsAt": days(1)}),
        ("endsAt", {"startsAt": days(-2), "endsAt": days(-1)}),
        ("deviceId", {"deviceId": rental.thermostat}),
    ]:
        assert await rejects(api, "createCode", **cleaner | input) == ("INVALID_INPUT", field)
    assert await rejects(api, "createCode", pin=rental.pin, **cleaner) == ("CONFLICT", "pin")

    permanent = await api.mutate("createCode", "id pin", **cleaner)
    assert (len(permanent["pin"]), permanent["pin"].isdigit()) == (6, True)
    later = await create(api, "Code", pin="0042", startsAt=days(3), endsAt=days(4), **cleaner)
    assert await rejects(api, "updateCode", codeId=later, pin=rental.pin) == ("CONFLICT", "pin")
    assert await ids(api, "accessCodes", "statuses: [ACTIVE]") == {rental.code, permanent["id"]}
    assert await ids(api, "accessCodes", "statuses: [SCHEDULED]") == {later}
    assert await ids(api, "accessCodes", "statuses: []") == set()

    app.clock.advance(days=3)
    assert await ids(api, "accessCodes", "statuses: [EXPIRED]") == {rental.code}
    reused = await api.mutate("updateCode", "pin status", codeId=later, pin=rental.pin)
    assert reused == {"pin": rental.pin, "status": "ACTIVE"}
    revived = await rejects(api, "updateCode", codeId=rental.code, endsAt=days(9))
    assert revived == ("CONFLICT", "pin")

    move = {"deviceId": rental.lock, "propertyId": await create(api, "Property", name="Hilltop")}
    assert await rejects(api, "updateDevice", **move) == ("INVALID_INPUT", "propertyId")
    await api.mutate("deleteDevice", deviceId=rental.lock)
    assert await ids(api, "accessCodes", "") == set()
