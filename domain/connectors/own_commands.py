"""Tells our own commands to a lock from what other people do to it.

A command's sender and the connector's watcher both learn that the door opened, in either order and
perhaps in different processes. The first of them announces it, with the origin of the session that
sent it. So it is one event, and it keeps its depth.
"""

from datetime import timedelta

from msgspec.structs import replace

from domain.connectors.driver import DeviceEvent
from domain.connectors.records import DeviceTrace, OwnCommand
from domain.desk import Origin, Work
from domain.operations.results import brief
from domain.rentals.device_events import announce
from domain.rentals.records import AccessCode, Device

LOCKED, UNLOCKED, JAMMED = "locked", "unlocked", "jammed"

_TIME_TO_ACT = timedelta(minutes=3)
_MOST_REMEMBERED = 50
_IN_PERSON = {"keycode", "manual", "card", "mobile_key"}


async def expect(work: Work, lock: Device, command_id: str, action: str) -> None:
    trace = await work.db.get(DeviceTrace, lock.id, lock=True)
    command = OwnCommand(command_id, action, work.origin, work.now + _TIME_TO_ACT)
    work.db.update(trace, own_commands=[*trace.own_commands, command][-_MOST_REMEMBERED:])


async def conclude(work: Work, lock: Device, command_id: str, *, failed: bool) -> None:
    """The sender knows how its command ended."""
    trace = await work.db.get(DeviceTrace, lock.id, lock=True)
    commands = []
    for command in trace.own_commands:
        if command.id == command_id and failed:
            command = replace(command, failed=True)
        elif command.id == command_id:
            await _announce_once(work, lock, command)
            command = replace(command, announced_at=work.now)
        commands.append(command)
    work.db.update(trace, own_commands=commands)


async def report(work: Work, lock: Device, event: DeviceEvent) -> None:
    """The lock's system says that it locked, unlocked or jammed."""
    trace = await work.db.get(DeviceTrace, lock.id, lock=True)
    action = event.details["action"]
    own = next((each for each in trace.own_commands if _explains(each, event)), None)
    waiting = [
        each for each in trace.own_commands if each is not own and not _is_overtaken(each, event)
    ]
    work.db.update(trace, own_commands=waiting)
    if action == JAMMED:
        await announce(
            _as(work, own.origin if own else None), "device.sensor_alert", lock, alert=JAMMED
        )
    elif own:
        await _announce_once(work, lock, own)
    elif action == UNLOCKED:
        await announce(work, "device.lock_access", lock, **await _how(work, lock, event))


def _explains(command: OwnCommand, event: DeviceEvent) -> bool:
    if event.occurred_at > command.expires_at:
        return False
    if event.details["action"] == JAMMED:
        return command.announced_at is None
    in_person = "code_id" in event.details or event.details.get("method") in _IN_PERSON
    return command.action == event.details["action"] and not command.failed and not in_person


def _is_overtaken(command: OwnCommand, event: DeviceEvent) -> bool:
    """Unlocking an open lock brings no report, and must not hide the next person's unlock."""
    if command.announced_at and event.details["action"] != command.action:
        return event.occurred_at > command.announced_at
    return event.occurred_at > command.expires_at


async def _announce_once(work: Work, lock: Device, command: OwnCommand) -> None:
    if command.action == UNLOCKED and command.announced_at is None:
        await announce(_as(work, command.origin), "device.lock_access", lock, method="remote")


async def _how(work: Work, lock: Device, event: DeviceEvent) -> dict[str, object]:
    """The method and, if one of our codes was typed, whose it is."""
    how: dict[str, object] = {"method": event.details.get("method", "unknown")}
    if typed := event.details.get("code_id"):
        ours = AccessCode.device_id == lock.id, AccessCode.remote_id == typed
        if code := await work.db.first(AccessCode, AccessCode.select().where(*ours)):
            how |= {"codeId": code.id} | brief(code, "reservation_id")
    return how


def _as(work: Work, origin: Origin | None) -> Work:
    return work.acting_as(work.actor, origin)
