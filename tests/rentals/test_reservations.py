import asyncio

import pytest

from tests.support.client import ApiError
from tests.support.rentals import book, days, events_of, ids, rejects
from tests.support.scenes import create, fetch, key_with


async def test_confirmed_stays_never_overlap(api):
    home = await create(api, "Property", name="Seaview")
    first = await book(api, home, 1, 4)
    second = await book(api, home, 4, 6)
    maybe = await book(api, home, 2, 3, status="TENTATIVE")
    await book(api, await create(api, "Property", name="Hilltop"), 1, 4)
    clash = {"propertyId": home, "guestName": "Bo", "checkInAt": days(2), "checkOutAt": days(3)}

    error = await api.refused("createReservation", **clash)
    assert (error.code, first in error.message) == ("CONFLICT", True)
    blind = await key_with(api, "modify_reservations")
    assert first not in (await blind.refused("createReservation", **clash)).message
    longer = {"reservationId": first, "checkOutAt": days(5)}
    assert await rejects(api, "updateReservation", **longer) == ("CONFLICT", "checkOutAt")
    confirm = {"reservationId": maybe, "status": "CONFIRMED"}
    assert (await api.refused("updateReservation", **confirm)).code == "CONFLICT"

    await api.mutate("cancelReservation", reservationId=first, reason="Flight cancelled")
    await api.mutate("updateReservation", **confirm)
    reinstate = {"reservationId": first, "status": "CONFIRMED"}
    assert (await api.refused("updateReservation", **reinstate)).code == "CONFLICT"
    during = f'during: {{from: "{days(3)}", to: "{days(5)}"}}'
    filter = f'propertyIds: ["{home}"], statuses: [CONFIRMED], {during}'
    assert await ids(api, "reservations", filter) == {second}

    racing = [book(api, home, 10, 12 + each) for each in range(12)]
    outcomes = await asyncio.gather(*racing, return_exceptions=True)
    assert [each.code for each in outcomes if isinstance(each, ApiError)] == ["CONFLICT"] * 11


async def test_a_stay_from_booking_to_check_out(api):
    home = await create(api, "Property", name="Seaview", currency="eur", maxGuests=4)
    stay = await book(api, home, 0, 2, totalAmount="1250.10", guestPhone="+1 555 0100")
    assert await fetch(api, "reservation", stay, "status totalAmount currency checkInState") == {
        "status": "CONFIRMED",
        "totalAmount": "1250.10",
        "currency": "EUR",
        "checkInState": "NOT_ARRIVED",
    }
    for field, value in [
        ("checkOutAt", days(0)),
        ("checkInAt", None),
        ("totalAmount", "-1"),
        ("currency", "euros"),
        ("guestCount", 5),
        ("guestEmail", "nobody"),
        ("status", "CANCELLED"),
    ]:
        refusal = await rejects(api, "updateReservation", reservationId=stay, **{field: value})
        assert refusal == ("INVALID_INPUT", field)
    changed = await api.mutate(
        "updateReservation", "guestName guestPhone", reservationId=stay, guestPhone=None
    )
    assert changed == {"guestName": "Ana", "guestPhone": None}

    for state in ("CHECKED_IN", "CHECKED_IN", "CHECKED_OUT"):
        await api.mutate("updateCheckInState", reservationId=stay, checkInState=state)
    for type in ("created", "checked_in", "checked_out"):
        [payload] = await events_of(api, f"reservation.{type}")
        assert payload["reservationId"] == stay

    cancelled = await book(api, home, 5, 6)
    await api.mutate("cancelReservation", reservationId=cancelled)
    arrival = {"reservationId": cancelled, "checkInState": "CHECKED_IN"}
    assert await rejects(api, "updateCheckInState", **arrival) == ("CONFLICT", "checkInState")

    await api.mutate("updateProperty", propertyId=home, status="INACTIVE")
    later = {"propertyId": home, "guestName": "Bo", "checkInAt": days(8), "checkOutAt": days(9)}
    assert await rejects(api, "createReservation", **later) == ("CONFLICT", "propertyId")


async def test_stays_are_paged_by_arrival_in_both_directions(api):
    home = await create(api, "Property", name="Seaview")
    booked = [await book(api, home, day, day + 1, status="TENTATIVE") for day in (5, 1, 3, 3, 2)]
    in_order = [booked[at] for at in (1, 4, 2, 3, 0)]

    async def page(window):
        edge = "edges { cursor node { id } }"
        asked = f"{{ reservations(filter: {{byArrival: true}}, {window}) {{ {edge} }} }}"
        edges = (await api.query(asked))["reservations"]["edges"]
        return [each["node"]["id"] for each in edges], [each["cursor"] for each in edges]

    stays, cursors = await page("first: 5")
    assert stays == in_order
    assert (await page("last: 2"))[0] == in_order[3:]
    assert (await page(f'last: 2, before: "{cursors[3]}"'))[0] == in_order[1:3]
    await api.mutate(
        "updateReservation", reservationId=stays[2], checkInAt=days(8), checkOutAt=days(9)
    )
    assert (await page(f'first: 2, after: "{cursors[2]}"'))[0] == in_order[3:]
    for cursor in (stays[0], f"{stays[0]}~soon~later"):
        with pytest.raises(ApiError, match="not a cursor"):
            await page(f'after: "{cursor}"')
