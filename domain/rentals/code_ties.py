"""What a door code remembers of its stay, so that it can tell when the stay has changed."""

from datetime import datetime

from domain.db import Col, Record, column, index, reference
from domain.desk import Work
from domain.rentals.records import AccessCode, Device, Reservation, ReservationStatus

FOLLOWED = ("status", "property_id", "check_in_at", "check_out_at")


class CodeTie(Record, table="code_ties", prefix="tie"):
    """A stay as one of its codes last followed it. Its id is the code's."""

    reservation_id: Col[str] = reference(Reservation)
    device_id: Col[str] = reference(Device)
    status: Col[ReservationStatus]
    property_id: Col[str]
    check_in_at: Col[datetime]
    check_out_at: Col[datetime]
    is_provided: Col[bool] = column(default=False)
    """It counts as the code that the property gives this stay on this lock."""

    previewed = False
    indexes = (index("reservation_id", "device_id"),)


async def tie(work: Work, code: AccessCode, stay: Reservation | None) -> CodeTie | None:
    """A code that is given to a guest who has already left is meant to work all the same."""
    earlier = await work.db.find(CodeTie, code.id, lock=True)
    if stay is None or stay.is_over(work.now):
        if earlier:
            work.db.delete(earlier)
        return None
    values = {name: getattr(stay, name) for name in FOLLOWED} | {"reservation_id": stay.id}
    if earlier is None:
        return work.db.insert(CodeTie, id=code.id, device_id=code.device_id, **values)
    is_provided = earlier.is_provided and earlier.reservation_id == stay.id
    return work.db.update(earlier, is_provided=is_provided, **values)
