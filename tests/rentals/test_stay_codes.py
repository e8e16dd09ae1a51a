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


async def windows(app, api):
    await follow_stays(app.desk)
    found = await nodes(api, "accessCodes", "name startsAt endsAt")
    assert len({code["name"] for code in found}) == len(found)
    return {
        code["name"]: [datetime.fromisoformat(code[end]) for end in ("startsAt", "endsAt")]
        for code in found
    }


def span(first_day, last_day):
    return [datetime.fromisoformat(days(each)) for each in (first_day, last_day)]


async def test_a_code_ends_when_its_guest_leaves_early_or_never_comes(app, api):
    home = await create(api, "Property", name="Larch")
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home)
    await api.mutate("setStayCodes", propertyId=home, enabled=True)
    ana, bo = await book(api, home, -1, 3), await book(api, home, 4, 6, guestName="Bo")
    cook = {"name": "Cook", "startsAt": days(4.5), "endsAt": days(5)}
    await create(api, "Code", deviceId=lock, reservationId=bo, **cook)
    assert (await windows(app, api)).keys() == {"Ana", "Bo", "Cook"}

    await api.mutate("updateCheckInState", reservationId=ana, checkInState="CHECKED_OUT")
    await api.mutate("updateCheckInState", reservationId=bo, checkInState="NO_SHOW")
    assert await windows(app, api) == {}

    bag = {"name": "Forgotten bag", "startsAt": days(0), "endsAt": days(0.1)}
    await create(api, "Code", deviceId=lock, reservationId=ana, **bag)
    await api.mutate("updateCheckInState", reservationId=bo, checkInState="NOT_ARRIVED")
    assert await windows(app, api) == {"Forgotten bag": span(0, 0.1), "Bo": span(4, 6)}


async def test_a_code_made_by_hand_follows_its_stay_and_is_never_widened(app, api):
    home = await create(api, "Property", name="Larch")
    lock = await create(api, "Device", name="Door", type="LOCK", propertyId=home)
    stay = await book(api, home, 1, 5, status="TENTATIVE")
    for name, (start, end) in {"Ana": (1, 5), "Cook": (1.5, 2), "Friend": (2.5, 4)}.items():
        window = {"startsAt": days(start), "endsAt": days(end)}
        await create(api, "Code", deviceId=lock, name=name, reservationId=stay, **window)
    await create(api, "Code", deviceId=lock, name="Cleaner", startsAt=days(1), endsAt=days(5))
    assert len(await windows(app, api)) == 4

    await api.mutate("updateReservation", reservationId=stay, checkInAt=days(3), checkOutAt=days(8))
    moved = {"Ana": span(3, 8), "Friend": span(3, 4), "Cleaner": span(1, 5)}
    assert await windows(app, api) == moved
    await api.mutate("cancelReservation", reservationId=stay)
    assert await windows(app, api) == {"Cleaner": span(1, 5)}
