"""The sample company's homes, guests, agents and knowledge. All of it is invented."""

from typing import Any, NamedTuple

NAME = "Larkspur Stays"
TIMEZONE = "America/Denver"
DEPARTMENTS = ("Housekeeping", "Maintenance", "Guest care")


class Home(NamedTuple):
    name: str
    group: str
    address: str
    bedrooms: int
    memory: str | None = None


HOMES = (
    Home("Larch 4B", "Downtown", "212 Larch Street", 1, "The front door sticks. Pull, then turn."),
    Home("Larch 2A", "Downtown", "212 Larch Street", 2),
    Home("Depot Loft", "Downtown", "9 Depot Square", 1, "The loft runs hot. Keep it at 68 °F."),
    Home("Mill House", "Downtown", "47 Mill Lane", 3, "The neighbors complain about any noise."),
    Home("Aspen Cabin", "Mountain", "880 Summit Road", 2, "It is drafty. Keep it at 72 °F."),
    Home("Elk Ridge Lodge", "Mountain", "14 Elk Ridge", 5, "The hot tub takes six hours to heat."),
    Home("Juniper A-Frame", "Mountain", "305 Juniper Trail", 2),
    Home("Timberline Chalet", "Mountain", "61 Timberline Drive", 4),
    Home("Heron Cottage", "Lakeside", "3 Heron Point", 2, "The spare key is with Maintenance."),
    Home("Boathouse Studio", "Lakeside", "18 Marina Way", 1),
    Home("Willow Bend", "Lakeside", "740 Shore Road", 3),
    Home("Cattail Bungalow", "Lakeside", "752 Shore Road", 2),
)
FIRST_NAMES = ("Amara", "Ben", "Chloe", "Diego", "Elif", "Farid", "Greta", "Hiro", "Imani", "Jonas")
LAST_NAMES = ("Okafor", "Lindqvist", "Moreau", "Tanaka", "Alvarez", "Novak", "Whitfield", "Rahman")
CHANNELS = ("Airbnb", "Airbnb", "Vrbo", "Booking.com", "Direct")
TEAM = (("Maya Ortiz", "Manager"), ("Theo Brandt", "Manager"), ("Rosa Quinn", "Staff"))
HOUSE_RULES = ("Quiet hours are 22:00 to 07:00.", "Never promise a refund. A manager decides.")
SKILL = {
    "name": "Writing to guests",
    "content": "Be warm and brief. Use the guest's first name. Promise only what has been done.",
}
GUEST_MESSAGES = (
    "Could we get a late check-out? Our flight is in the evening.",
    "We're out of towels. Could someone bring a few more?",
    "The kitchen tap is dripping and it keeps us awake.",
    "We're locked out! The keypad just blinks red.",
    "It's really cold in here, can you turn the heat up?",
    "Any chance of a late check-out on our last day?",
    "Lovely place, thank you for the welcome basket!",
)


def _tools(auto: str, ask: str) -> list[dict[str, str]]:
    modes = {"AUTO": auto, "ASK": ask}
    return [{"name": name, "mode": mode} for mode in modes for name in modes[mode].split()]


AGENTS: tuple[dict[str, Any], ...] = (
    {
        "name": "Climate",
        "instructions": "Keep every home comfortable without wasting energy.\n\n"
        "Keep occupied homes at 70 °F, unless a memory about the home says otherwise.\n"
        "Keep empty homes at 62 °F.\n"
        "Leave a thermostat alone if its target is already right.",
        "eventTypes": ["device.temperature_change"],
        "tools": _tools(
            "listReservations listDevices getDevice save_memory schedule_follow_up",
            "setDeviceTemperature setDeviceMode",
        ),
    },
    {
        "name": "Guest messages",
        "instructions": "Answer guests and get them what they need.\n\n"
        "Offer a late check-out of 3 hours when a guest asks for one.\n"
        "Unlock the door for a guest who is locked out.\n"
        "Set the heat to 74 °F for a guest who is cold.\n"
        "Create a task for supplies and repairs.",
        "eventTypes": ["reservation.guest_message"],
        "tools": _tools(
            "getReservation getProperty listDevices listDepartments save_memory sendGuestMessage",
            "createTask unlockDevice setDeviceTemperature updateReservation",
        ),
    },
    {
        "name": "Turnovers",
        "instructions": "Get each home ready for its next guest.\n\n"
        "After a check-out, create a cleaning task with normal priority and mark the home dirty.\n"
        "When the clean is completed, mark the home ready.",
        "eventTypes": ["reservation.checked_out", "task.completed"],
        "tools": _tools("listDepartments listTasks updatePropertyStatus createTask", "deleteTask"),
    },
    {
        "name": "Security",
        "instructions": "Watch the doors and sensors.\n\n"
        "Lock a door that is opened while the home is empty.\n"
        "For a noise alert, create a task with high priority for Guest care.\n"
        "For a device that goes offline, create a task for Maintenance.",
        "eventTypes": ["device.lock_access", "device.sensor_alert", "device.offline"],
        "tools": _tools(
            "listReservations listDepartments getDevice save_memory", "lockDevice createTask"
        ),
    },
)
