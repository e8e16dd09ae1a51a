"""One working call of each tool, and how to tell that it worked.

The catalog walk runs them in this order against one office, so those that delete come last. The
hostile guest aims the same calls at someone else's.
"""

from dataclasses import dataclass
from typing import Any

from tests.support.rentals import Rental, days, furnish
from tests.support.scenes import create


@dataclass(frozen=True)
class Office(Rental):
    """A rental with a member, a second role for them, and a memory."""

    member: str
    role: str
    memory: str


async def staff(api, name="Seaview", pin="48151623"):
    rental = await furnish(api, name, pin)
    junior, senior = [
        await create(api, "Role", name=f"{name} {rank}", permissions=["view_tasks"])
        for rank in ("junior", "senior")
    ]
    member = await api.mutate(
        "inviteMember", "id", email=f"{name}@example.com", name=f"{name} host", roleId=junior
    )
    memory = await create(
        api, "Memory", scope="PROPERTY", scopeId=rental.home, content=f"{name} has a slow boiler."
    )
    return Office(**vars(rental), member=member["id"], role=senior, memory=memory)


@dataclass(frozen=True)
class Read:
    arguments: dict
    shows: str
    """Text that the result holds."""


@dataclass(frozen=True)
class Change:
    arguments: dict
    field: str
    """A root field and its selection, which gives `expected` after the call and not before."""
    expected: Any


def cases_for(office):
    return _reads(office) | _changes(office)


def _reads(office):
    name, here = office.name, {"propertyIds": [office.home]}
    return {
        "search": Read({"query": name}, office.home),
        "listDepartments": Read({}, office.department),
        "listTasks": Read(here | {"statuses": ["PENDING"]}, office.task),
        "getTask": Read({"taskId": office.task}, f"{name} towels"),
        "listProperties": Read({"groupIds": [office.group]}, office.home),
        "getProperty": Read({"propertyId": office.home}, f"{name}-door-secret"),
        "listPropertyGroups": Read({}, office.group),
        "getPropertyGroup": Read({"propertyGroupId": office.group}, '"propertyCount": 1'),
        "listReservations": Read(here | {"during": {"from": days(0)}}, office.stay),
        "getReservation": Read({"reservationId": office.stay}, f"{name} guest"),
        "listDevices": Read(here | {"providers": ["simulated"]}, office.lock),
        "getDevice": Read({"deviceId": office.thermostat}, '"targetTemperature": 70'),
        "refreshDeviceStatus": Read({"deviceId": office.lock}, '"locked": true'),
        "listCodes": Read(here | {"statuses": ["ACTIVE"]}, office.code),
        "getCode": Read({"codeId": office.code}, office.pin),
        "listTeamMembers": Read({"statuses": ["INVITED"]}, office.member),
        "getMember": Read({"memberId": office.member}, f"{name} host"),
        "getOrganization": Read({}, "FAHRENHEIT"),
        "getMyProfile": Read({}, "view_tasks"),
        "recall_memories": Read({"scopeIds": [office.home]}, f"{name} has a slow boiler."),
    }


def _one(kind, record_id, selection):
    return f'{kind}(id: "{record_id}") {{ {selection} }}'


def _newest(connection, selection, filter=""):
    return f"{connection}(first: 1, filter: {{{filter}}}) {{ nodes {{ {selection} }} }}"


def _changes(office):
    def sets(kind, record_id, arguments, **shown):
        """The call gives the record these values. By default they are its arguments."""
        shown = shown or arguments
        id_name = "codeId" if kind == "accessCode" else f"{kind}Id"
        field = _one(kind, record_id, " ".join(shown))
        return Change({id_name: record_id} | arguments, field, shown)

    def adds(connection, arguments, **shown):
        return Change(arguments | shown, _newest(connection, " ".join(shown)), {"nodes": [shown]})

    here = {"propertyId": office.home}
    member, memory = {"memberId": office.member}, {"memoryId": office.memory}
    return {
        "createTask": adds("tasks", here | {"departmentId": office.department}, name="Fix the tap"),
        "updateTaskStatus": sets("task", office.task, {"status": "IN_PROGRESS"}),
        "updateTask": sets("task", office.task, {"priority": "HIGH"}),
        "sendGuestMessage": adds("guestMessages", {"reservationId": office.stay}, text="Welcome!"),
        "notifyTeam": adds("teamNotices", here, text="The boiler is out.", urgent=True),
        "updateProperty": sets("property", office.home, {"maxGuests": 6, "gateCode": "9713#"}),
        "updatePropertyStatus": sets("property", office.home, {"cleaningStatus": "DIRTY"}),
        "createReservation": adds(
            "reservations", here | {"checkInAt": days(20), "checkOutAt": days(22)}, guestName="Bo"
        ),
        "updateReservation": sets("reservation", office.stay, {"totalAmount": "480.25"}),
        "updateCheckInState": sets("reservation", office.stay, {"checkInState": "CHECKED_IN"}),
        "unlockDevice": sets("device", office.lock, {}, locked=False),
        "lockDevice": sets("device", office.lock, {}, locked=True),
        "setDeviceTemperature": sets(
            "device", office.thermostat, {"temperature": 66}, targetTemperature=66
        ),
        "setDeviceMode": sets("device", office.thermostat, {"mode": "cool"}, mode="COOL"),
        "createCode": adds("accessCodes", {"deviceId": office.lock}, name="Cleaner", pin="902100"),
        "updateCode": sets("accessCode", office.code, {"pin": "31415926"}),
        "inviteMember": adds("members", {"roleId": office.role}, email="new@example.com"),
        "updateMemberRole": Change(
            member | {"roleId": office.role},
            _one("member", office.member, "role { id }"),
            {"role": {"id": office.role}},
        ),
        "save_memory": adds(
            "memoryVersions",
            {"scope": "PROPERTY", "scopeId": office.home},
            content="The gate sticks.",
        ),
        "update_memory": Change(
            memory | {"content": "The boiler is new."},
            _one("memory", office.memory, "current { content }"),
            {"current": {"content": "The boiler is new."}},
        ),
        "schedule_follow_up": Change(
            {"delayMinutes": 30, "note": "Check the heat."},
            _newest("events", "payload", 'types: ["agent.follow_up"]'),
            {"nodes": [{"payload": {"note": "Check the heat."}}]},
        ),
        "suspendMember": sets("member", office.member, {}, status="SUSPENDED"),
        "delete_memory": Change(
            memory, _one("memory", office.memory, "current { id }"), {"current": None}
        ),
        "deleteCode": Change({"codeId": office.code}, _one("accessCode", office.code, "id"), None),
        "deleteTask": Change({"taskId": office.task}, _one("task", office.task, "id"), None),
        "cancelReservation": sets("reservation", office.stay, {}, status="CANCELLED"),
    }


async def read_back(api, change):
    return (await api.query(f"{{ found: {change.field} }}"))["found"]


async def tool_kinds(api):
    """The live catalog: each tool's kind, by its name."""
    tools = (await api.query("{ tools { name kind } }"))["tools"]
    return {tool["name"]: tool["kind"] for tool in tools}
