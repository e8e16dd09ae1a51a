"""Founds the sample company, through the operations that a person would use."""

from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from random import Random
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from domain.access.actor import Actor
from domain.access.founding import Founding, found_organization
from domain.access.records import Role
from domain.catalog import OPERATIONS
from domain.db import Record
from domain.desk import Desk
from domain.operations.requests import request
from domain.operations.results import plain
from nightdesk.demo import cast

R = TypeVar("R", bound=Record)

_BOOKED_AHEAD = timedelta(days=12)
_DEVICES = {"LOCK": "Front door", "THERMOSTAT": "Thermostat", "SENSOR": "Noise sensor"}


@dataclass
class Company:
    desk: Desk
    owner: Actor
    api_key: str
    chance: Random = field(default_factory=lambda: Random(7))

    async def do(self, operation: str, /, **arguments: Any) -> Any:
        return await request(self.desk, self.owner, OPERATIONS[operation], plain(arguments))

    async def find(self, kind: type[R], *conditions: Any) -> list[R]:
        query = kind.select().where(*conditions).order_by(kind.id)
        return await self.desk.read(self.owner).db.all(kind, query)


async def found_company(desk: Desk) -> Company:
    founding = Founding(
        name=cast.NAME,
        email="you@example.com",
        timezone=cast.TIMEZONE,
        departments=cast.DEPARTMENTS,
    )
    company = Company(desk, *await found_organization(desk, founding))
    await company.do("updateMember", memberId=company.owner.member_id, name="Demo Owner")
    roles = {role.name: role.id for role in await company.find(Role)}
    for name, role in cast.TEAM:
        email = f"{name.split()[0].lower()}@example.com"
        await company.do("inviteMember", name=name, email=email, roleId=roles[role])
    for rule in cast.HOUSE_RULES:
        await company.do("createMemory", scope="ORGANIZATION", content=rule)
    groups = {
        name: (await company.do("createPropertyGroup", name=name)).id
        for name in dict.fromkeys(home.group for home in cast.HOMES)
    }
    for home in cast.HOMES:
        await _add_home(company, home, groups[home.group])
    skill = await company.do("createSkill", **cast.SKILL)
    for settings in cast.AGENTS:
        agent = await company.do(
            "createAgent", batchBy="PROPERTY", batchWindowSeconds=0, **settings
        )
        if "reservation.guest_message" in settings["eventTypes"]:
            await company.do("setAgentSkills", agentId=agent.id, skillIds=[skill.id])
    return company


async def _add_home(company: Company, home: cast.Home, group_id: str) -> None:
    made = await company.do(
        "createProperty",
        name=home.name,
        groupIds=[group_id],
        address=home.address,
        city="Silver Lake",
        region="CO",
        bedrooms=home.bedrooms,
        maxGuests=2 * home.bedrooms,
        wifiName=home.name,
        wifiPassword=f"pinecone-{company.chance.randrange(100, 999)}",
    )
    for kind, name in _DEVICES.items():
        await company.do("createDevice", name=name, type=kind, propertyId=made.id)
    if home.memory:
        await company.do("createMemory", scope="PROPERTY", scopeId=made.id, content=home.memory)
    await _book(company, home, made.id)


async def _book(company: Company, home: cast.Home, property_id: str) -> None:
    chance, zone = company.chance, ZoneInfo(cast.TIMEZONE)
    today = company.desk.clock.now().astimezone(zone).date()
    arrival = today - timedelta(days=chance.randrange(3))
    while arrival < today + _BOOKED_AHEAD:
        nights = chance.randint(3, 6)
        departure = arrival + timedelta(days=nights)
        first, last = chance.choice(cast.FIRST_NAMES), chance.choice(cast.LAST_NAMES)
        await company.do(
            "createReservation",
            propertyId=property_id,
            guestName=f"{first} {last}",
            guestEmail=f"{first}.{last}@example.com".lower(),
            guestPhone=f"+1 970 555 01{chance.randrange(100):02}",
            guestCount=chance.randint(1, 2 * home.bedrooms),
            checkInAt=datetime.combine(arrival, time(15), zone),
            checkOutAt=datetime.combine(departure, time(11), zone),
            totalAmount=str(nights * (90 + 55 * home.bedrooms)),
            channel=chance.choice(cast.CHANNELS),
            confirmationCode=f"LS{chance.randrange(10**5, 10**6)}",
        )
        arrival = departure + timedelta(days=chance.randint(0, 2))
