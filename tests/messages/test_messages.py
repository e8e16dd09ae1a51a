from nightdesk.scripted import call, play
from tests.support.rentals import furnish, rejects
from tests.support.scenes import create, create_agent, fetch, key_with, nodes, publish, run_session

MESSAGE = "reservation.guest_message"


async def test_a_thread_holds_both_sides_and_masks_codes(api, model):
    rental = await furnish(api)
    await create_agent(api, auto=["getCode", "sendGuestMessage"], eventTypes=[MESSAGE])
    reply = f"Your code is {rental.pin}, and the Wi-Fi is Seaview-wifi-secret."
    script = play(
        call("getCode", codeId=rental.code),
        call("sendGuestMessage", reservationId=rental.stay, text=reply),
    )
    asked = {"reservationId": rental.stay, "payload": {"message": "Is it Seaview-door-secret?"}}
    session = await run_session(api, model, script, type=MESSAGE, idempotencyKey="once", **asked)
    await publish(api, MESSAGE, idempotencyKey="once", **asked)
    sent = session["actions"][-1]
    assert (sent["executionStatus"], sent["result"]["deliverable"]) == ("SUCCEEDED", False)
    assert await nodes(api, "guestMessages", "direction text sender { name }") == [
        {"direction": "TO_GUEST", "text": reply, "sender": {"name": "Night agent"}},
        {"direction": "FROM_GUEST", "text": "Is it Seaview-door-secret?", "sender": None},
    ]

    await api.mutate("updateProperty", propertyId=rental.home, wifiPassword="another")
    clerk = await key_with(api, "view_reservations", "modify_reservations", "view_agents")
    assert [each["text"] for each in await nodes(clerk, "guestMessages", "text")] == [
        "Your code is ••••, and the Wi-Fi is ••••.",
        "Is it ••••?",
    ]
    assert rental.pin not in str(await fetch(clerk, "action", sent["id"], "arguments"))
    guesses = f"{int(rental.pin) - 1} {rental.pin} at 15:30"
    echo = await clerk.mutate("sendGuestMessage", "text", reservationId=rental.stay, text=guesses)
    assert echo == {"text": "•••• •••• at 15:30"}

    elsewhere = await create(api, "Property", name="Hilltop")
    refusal = await rejects(
        api, "notifyTeam", text="Hi", reservationId=rental.stay, propertyId=elsewhere
    )
    assert refusal == ("INVALID_INPUT", "propertyId")
