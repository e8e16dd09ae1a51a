"""The back office's computed fields."""

from datetime import datetime

from domain.access.records import Organization
from domain.forgetting.records import Erasure
from domain.rentals.records import AccessCode, CodeStatus, Device, Reservation, Task
from domain.rentals.temperatures import converted
from resolvers.context import Context
from resolvers.records import Resolver


def in_local_unit(attribute: str) -> Resolver:
    async def resolve(device: Device, context: Context) -> float | None:
        degrees = getattr(device, attribute)
        if degrees is None or device.temperature_unit is None:
            return None
        organization = await context.get(Organization, device.organization_id)
        return converted(degrees, device.temperature_unit, organization.temperature_unit)

    return resolve


def is_overdue(task: Task, context: Context) -> bool:
    return task.is_overdue(context.work.now)


def is_from_guest(task: Task, context: Context) -> bool:
    return task.guest is not None


def code_status(code: AccessCode, context: Context) -> CodeStatus:
    return code.status_at(context.work.now)


async def erasure_completed_at(stay: Reservation, context: Context) -> datetime | None:
    return (await context.get(Erasure, stay.id)).completed_at if stay.forgotten_at else None
