"""The demo's scripted model. It is no AI: it matches a few words and numbers in its instructions.

Each way of handling an event is a generator that yields a reason with a call, is sent the call's
result, and returns a summary. Every request plays it again from the start.
"""

import re
from collections.abc import Callable, Generator
from datetime import datetime, timedelta
from typing import Any

from nightdesk.demo.reading import Reading, number_in
from nightdesk.scripted import Block, Request, call, say

MODEL = "scripted-demo"

Json = dict[str, Any]
Steps = Generator[tuple[str | None, Block], Any, Any]

_EVENTS_PER_SESSION = 5
_NOT_TOLD = "My instructions do not ask for anything here, so I left it."


def answer(request: Request) -> list[Block]:
    reading = Reading(request)
    steps = _session(reading, request.events[-_EVENTS_PER_SESSION:])
    try:
        reason, block = next(steps)
        for result in reading.results():
            if isinstance(result, str):
                return [say(f"I stopped here. {result}")]
            reason, block = steps.send(result)
    except StopIteration as end:
        return [say(end.value)]
    except LookupError:
        return [say("The event or the records lack something that I need, so I did nothing.")]
    if block["name"] not in request.tool_names:
        return [say(f"I would use {block['name']} next, but it is not one of my tools.")]
    return [say(reason), block] if reason else [block]


def _session(reading: Reading, events: list[Json]) -> Steps:
    summaries = []
    for event in {each["type"]: each for each in events}.values():
        handle = _HANDLERS.get(event["type"])
        summaries.append((yield from handle(reading, event)) if handle else _NOT_TOLD)
    return " ".join(summaries)


def _outcome(result: Json, deed: str) -> str:
    if result.get("status") == "PROPOSED":
        return f"Proposed, and waiting for a person: {deed}."
    return f"Done: {deed}."


def _is_occupied(event: Json) -> Steps:
    here = [event["propertyId"]]
    stays = yield None, call("listReservations", propertyIds=here, checkInStates=["CHECKED_IN"])
    return bool(stays["items"])


def _device(event: Json, kind: str) -> Steps:
    devices = yield None, call("listDevices", propertyIds=[event["propertyId"]], types=[kind])
    return devices["items"][0]


def _task(event: Json, reason: str, name: str, department: str, instruction: str) -> Steps:
    departments = yield None, call("listDepartments")
    level = re.search(r"(low|normal|high|urgent) priority", instruction, re.IGNORECASE)
    task = call(
        "createTask",
        name=name,
        departmentId={each["name"]: each["id"] for each in departments["items"]}[department],
        propertyId=event["propertyId"],
        priority=level[1].upper() if level else "NORMAL",
    )
    return _outcome((yield reason, task), f"the task “{name}” for {department}")


def _set_temperature(device_id: str, reason: str, degrees: int) -> Steps:
    result = yield reason, call("setDeviceTemperature", deviceId=device_id, temperature=degrees)
    return _outcome(result, f"the thermostat to {degrees} °F")


def _temperature_changed(reading: Reading, event: Json) -> Steps:
    payload, is_occupied = event["payload"], (yield from _is_occupied(event))
    wanted = number_in(reading.told("occupied" if is_occupied else "empty|vacant"))
    if wanted is None:
        return _NOT_TOLD
    if is_occupied:
        wanted = number_in(reading.remembered(event["propertyId"], "°F")) or wanted
    if payload.get("targetTemperature") == wanted:
        return f"The target is already {wanted} °F, so the room will follow."
    who = "A guest is staying" if is_occupied else "The home is empty"
    reason = f"{who} and it reads {payload['temperature']:g} °F. It should be {wanted} °F."
    return (yield from _set_temperature(payload["deviceId"], reason, wanted))


def _guest_wrote(reading: Reading, event: Json) -> Steps:
    stay = yield None, call("getReservation", reservationId=event["reservationId"])
    guest = stay.get("guestName", "Guest").split()[0]
    summary = yield from _help(reading, event, stay, guest)
    news = "I've asked the team to see to it." if summary else "Enjoy the rest of your stay!"
    reply = f"Thanks for writing, {guest}. {news}"
    yield None, call("sendGuestMessage", reservationId=stay["id"], text=reply)
    return f"{summary or 'The message needs nothing from the team.'} I replied to {guest}."


def _help(reading: Reading, event: Json, stay: Json, guest: str) -> Steps:
    words = str(event["payload"]).lower()
    if "late check" in words and (hours := number_in(reading.told("late check"))):
        until = datetime.fromisoformat(stay["checkOutAt"]) + timedelta(hours=hours)
        change = call("updateReservation", reservationId=stay["id"], checkOutAt=until.isoformat())
        result = yield f"{guest} asks to leave later, and we offer {hours} more hours.", change
        return _outcome(result, f"a check-out {hours} hours later")
    if "locked out" in words and reading.told("unlock"):
        lock = yield from _device(event, "LOCK")
        reason = f"{guest} is checked in, and is locked out because the keypad does not answer."
        return _outcome((yield reason, call("unlockDevice", deviceId=lock["id"])), "unlocking")
    if "cold" in words and (degrees := number_in(reading.told("cold"))):
        thermostat = yield from _device(event, "THERMOSTAT")
        note = "This guest feels the cold, and likes the heat turned up."
        yield None, call("save_memory", scope="RESERVATION", scopeId=stay["id"], content=note)
        return (yield from _set_temperature(thermostat["id"], f"{guest} is cold.", degrees))
    if "towel" in words and (told := reading.told("supplies")):
        reason = f"{guest} has run out of towels."
        return (yield from _task(event, reason, "Bring fresh towels", "Housekeeping", told))
    if re.search("drip|leak|broken", words) and (told := reading.told("repair")):
        reason = f"{guest} reports something that needs a repair."
        return (yield from _task(event, reason, "Repair a reported fault", "Maintenance", told))
    return None


def _checked_out(reading: Reading, event: Json) -> Steps:
    if not (told := reading.told("cleaning task")):
        return _NOT_TOLD
    dirty = {"readinessStatus": "NOT_READY", "cleaningStatus": "DIRTY"}
    yield (
        "The guest has left.",
        call("updatePropertyStatus", propertyId=event["propertyId"], **dirty),
    )
    return (yield from _task(event, "It needs a clean.", "Turnover clean", "Housekeeping", told))


def _task_completed(reading: Reading, event: Json) -> Steps:
    if event["payload"]["name"] != "Turnover clean" or not reading.told("mark the home ready"):
        return _NOT_TOLD
    ready = {"readinessStatus": "READY", "cleaningStatus": "CLEAN"}
    change = call("updatePropertyStatus", propertyId=event["propertyId"], **ready)
    return _outcome((yield "The clean is finished.", change), "marking the home ready")


def _door_opened(reading: Reading, event: Json) -> Steps:
    if (yield from _is_occupied(event)):
        return "A guest is staying, so an open door is expected."
    if not reading.told(r"\block\b"):
        return _NOT_TOLD
    lock = call("lockDevice", deviceId=event["payload"]["deviceId"])
    return _outcome((yield "The door was opened, and nobody is staying.", lock), "locking it")


def _sensor_alert(reading: Reading, event: Json) -> Steps:
    if not (told := reading.told("noise")):
        return _NOT_TOLD
    note = "The noise sensor here has gone off before."
    yield None, call("save_memory", scope="PROPERTY", scopeId=event["propertyId"], content=note)
    reason = "The sensor reports sustained noise."
    return (yield from _task(event, reason, "Check on a noise alert", "Guest care", told))


def _went_offline(reading: Reading, event: Json) -> Steps:
    if not (told := reading.told("offline")):
        return _NOT_TOLD
    name = f"Check the {event['payload']['name'].lower()}"
    return (yield from _task(event, "The device stopped answering.", name, "Maintenance", told))


_HANDLERS: dict[str, Callable[[Reading, Json], Steps]] = {
    "device.temperature_change": _temperature_changed,
    "reservation.guest_message": _guest_wrote,
    "reservation.checked_out": _checked_out,
    "task.completed": _task_completed,
    "device.lock_access": _door_opened,
    "device.sensor_alert": _sensor_alert,
    "device.offline": _went_offline,
}
