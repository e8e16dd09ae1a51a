"""Stale proposals, and reasons that are kept as memories."""

from datetime import timedelta

from domain.db.link import Link
from nightdesk.scripted import call
from tests.autonomy.support import actions_of
from tests.support.marks import one_database
from tests.support.rentals import book, days, rejects
from tests.support.scenes import create_agent, fetch, key_with, nodes

OUTCOME = "approvalStatus executionStatus error stale"


async def reasons(api, action):
    found = await fetch(api, "action", action["id"], "stale staleReasons")
    assert found["stale"] == bool(found["staleReasons"])
    return found["staleReasons"]


async def test_a_proposal_whose_stay_changed_needs_confirming(api, model, rental):
    await create_agent(api, ask=["unlockDevice", "createCode"])
    unlock = call("unlockDevice", deviceId=rental.lock)
    [door] = await actions_of(api, model, unlock, reservationId=rental.stay)
    later = await book(api, rental.home, 5, 7)
    [code] = await actions_of(
        api, model, call("createCode", deviceId=rental.lock, name="Ana", reservationId=later)
    )

    await api.mutate("updateReservation", reservationId=rental.stay, guestPhone="555 0100")
    await api.mutate("updateCheckInState", reservationId=rental.stay, checkInState="CHECKED_IN")
    assert await reasons(api, door) == await reasons(api, code) == []

    await api.mutate("cancelReservation", reservationId=rental.stay)
    await api.mutate("updateReservation", reservationId=later, checkOutAt=days(8))
    assert await reasons(api, door) == ["The stay has been cancelled."]
    assert await reasons(api, code) == ["The stay has moved to other dates or another property."]
    for each in (door, code):
        assert await rejects(api, "approveAction", actionId=each["id"]) == (
            "CONFLICT",
            "confirmStale",
        )
    assert await fetch(api, "device", rental.lock, "locked") == {"locked": True}

    async def confirming(action):
        seen = await fetch(api, "action", action["id"], "staleKey")
        return {"actionId": action["id"], "confirmStale": True, **seen}

    as_it_was = await confirming(code)
    await api.mutate("updateReservation", reservationId=later, checkOutAt=days(9))
    assert await rejects(api, "approveAction", **as_it_was) == ("CONFLICT", "confirmStale")

    done = await api.mutate("approveAction", OUTCOME, **await confirming(door))
    assert list(done.values()) == ["APPROVED", "SUCCEEDED", None, False]
    assert await fetch(api, "device", rental.lock, "locked") == {"locked": False}


@one_database
async def test_a_door_is_not_opened_for_a_stay_that_has_run_out(app, api, model, rental):
    await create_agent(api, ask=["unlockDevice"])
    unlock = call("unlockDevice", deviceId=rental.lock)
    [door] = await actions_of(api, model, unlock, reservationId=rental.stay)
    app.clock.set(app.clock.now() + timedelta(days=3))
    assert await reasons(api, door) == ["The stay's check-out time has passed."]
    assert await rejects(api, "approveAction", actionId=door["id"]) == ("CONFLICT", "confirmStale")


@one_database
async def test_only_what_a_proposal_would_overwrite_makes_it_stale(app, api, model, rental):
    await create_agent(api, ask=["setDeviceTemperature", "updateCode", "updateTaskStatus"])
    heat, pin, task = await actions_of(
        api,
        model,
        call("setDeviceTemperature", deviceId=rental.thermostat, temperature=72),
        call("updateCode", codeId=rental.code, pin="11223344"),
        call("updateTaskStatus", taskId=rental.task, status="COMPLETED"),
        reservationId=rental.stay,
    )
    await api.mutate("simulateDevice", deviceId=rental.thermostat, temperature=55)
    await api.mutate("updateTask", taskId=rental.task, priority="HIGH")
    assert [await reasons(api, each) for each in (heat, pin, task)] == [[], [], []]

    await api.mutate("setDeviceTemperature", deviceId=rental.thermostat, temperature=65)
    await api.mutate("updateCode", codeId=rental.code, pin="99887766")
    assert await reasons(api, heat) == ["Seaview hall: target temperature was 70 and is now 65."]
    assert await reasons(api, pin) == ["Seaview guest: pin has changed."]
    edited = {"actionId": heat["id"], "editedArguments": {"temperature": 71}}
    assert await rejects(api, "approveAction", **edited) == ("CONFLICT", "confirmStale")

    await api.mutate("deleteTask", taskId=rental.task)
    await api.mutate("cancelReservation", reservationId=rental.stay)
    gone = await api.mutate("approveAction", OUTCOME, actionId=task["id"])
    assert list(gone.values()) == ["APPROVED", "FAILED", "taskId: there is no such task.", False]


@one_database
async def test_a_reason_is_kept_as_a_memory_in_the_same_call(api, model, rental):
    await create_agent(api, ask=["setDeviceTemperature"])
    heat = call("setDeviceTemperature", deviceId=rental.thermostat, temperature=85)
    [action] = await actions_of(api, model, heat)
    decision = {"actionId": action["id"], "reason": "Never above 75 here."}

    approver = await key_with(api, "approve_actions", "view_agents", "modify_devices")
    here = {"remember": {"scope": "PROPERTY"}}
    assert (await approver.refused("rejectAction", **decision, **here)).code == "FORBIDDEN"
    no_reason = await rejects(api, "rejectAction", actionId=action["id"], **here)
    assert no_reason == ("INVALID_INPUT", "reason")
    no_stay = await rejects(api, "rejectAction", **decision, remember={"scope": "RESERVATION"})
    assert no_stay == ("INVALID_INPUT", "scopeId")

    await api.mutate("rejectAction", **decision, **here)
    assert await nodes(api, "memories", "scopeId current { content source }") == [
        {"scopeId": rental.home, "current": {"content": decision["reason"], "source": "HUMAN_SET"}}
    ]


@one_database
async def test_the_inbox_learns_what_is_stale_without_a_query_for_each_row(
    api, model, rental, monkeypatch
):
    await create_agent(api, ask=["updateReservation"])
    stays = [await book(api, rental.home, day, day + 1) for day in range(10, 20)]
    calls = [call("updateReservation", reservationId=each, guestCount=2) for each in stays]
    await actions_of(api, model, *calls)
    await api.mutate("cancelReservation", reservationId=stays[-1])
    send, reads = Link.send, []

    def counting(link, statement, params):
        reads.extend([statement] if statement.tables == {"reservations"} else [])
        return send(link, statement, params)

    monkeypatch.setattr(Link, "send", counting)
    inbox = await nodes(api, "actions", "stale staleReasons")
    assert [each["stale"] for each in inbox] == [True] + [False] * 9
    assert len(reads) == 1
