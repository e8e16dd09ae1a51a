"""A stay's door code follows the stay, here on simulated locks."""

from datetime import datetime

from domain.rentals.stay_codes import follow_stays
from tests.support.rentals import book, days
from tests.support.scenes import create, nodes


async def test_a_code_is_made_moved_and_removed_with_its_stay(app, api):
    async def codes():
        await follow_stays(app.desk)
        found = await nodes(api, "accessCodes", "id pin endsAt reservation { id }")
        assert len({code["reservation"]["id"] for code in found}) == len(found)
        return {code["reservation"]["id"]: code for code in found}

    home, other = [await create(api, "Property", name=name) for name in ("Larch", "Oak")]
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home)
    await create(api, "Device", name="Hall", type="THERMOSTAT", propertyId=home)
    await create(api, "Device", name="Door", type="LOCK", propertyId=other)
    stay, told = await book(api, home, 1, 3), await book(api, home, 10, 12)
    await create(api, "Code", deviceId=lock, name="Bo", pin="4321", reservationId=told)
    maybe = await book(api, home, 20, 22, status="TENTATIVE")
    await book(api, home, -5, -2)
    await book(api, other, 1, 3)
    assert (await codes()).keys() == {told}

    await api.mutate("setStayCodes", propertyId=home, enabled=True)
    first = await codes()
    assert (first.keys(), first[told]["pin"]) == ({stay, told}, "4321")

    await api.mutate("simulateDevice", deviceId=lock, status="OFFLINE")
    await api.mutate("updateReservation", reservationId=stay, checkOutAt=days(5))
    assert await codes() == first
    await api.mutate("simulateDevice", deviceId=lock, status="ONLINE")
    moved = (await codes())[stay]
    assert (moved["id"], moved["pin"]) == (first[stay]["id"], first[stay]["pin"])
    assert datetime.fromisoformat(moved["endsAt"]) == datetime.fromisoformat(days(5))

    # What a person does to a code stands.
    late = await api.mutate("updateCode", "endsAt", codeId=moved["id"], endsAt=days(5.25))
    await api.mutate("deleteCode", codeId=first[told]["id"])
    await api.mutate("updateReservation", reservationId=maybe, status="CONFIRMED")
    now = await codes()
    assert (now.keys(), now[stay]["endsAt"]) == ({stay, maybe}, late["endsAt"])

    await api.mutate("setStayCodes", propertyId=home, enabled=False)
    await api.mutate("cancelReservation", reservationId=stay)
    await book(api, home, 30, 32)
    assert (await codes()).keys() == {maybe}
