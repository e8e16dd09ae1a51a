"""What both readers produce, and the property that gives a stay its times."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

from domain.rentals.records import ReservationStatus

# A year outside this range is a typing mistake.
PLAUSIBLE_YEARS = range(1990, 2100)


class Unreadable(ValueError):
    """One row or value cannot be read. The rest of the file still can."""


@dataclass(frozen=True, slots=True)
class Problem:
    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Rental:
    """As much of a property as an import needs."""

    id: str
    name: str
    zone: ZoneInfo
    check_in_time: time
    check_out_time: time
    currency: str

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()


@dataclass(frozen=True, slots=True)
class Stay:
    """One reservation. Its times are in UTC, and None means that the source does not say."""

    rental: Rental
    check_in_at: datetime
    check_out_at: datetime
    status: ReservationStatus = ReservationStatus.CONFIRMED
    external_id: str | None = None
    confirmation_code: str | None = None
    guest_name: str | None = None
    guest_phone: str | None = None
    phone_last4: str | None = None
    guest_email: str | None = None
    guests: int | None = None
    amount: Decimal | None = None
    currency: str | None = None
    where: str = field(default="", compare=False)
    # The fields that hold a default, which must not replace something that is known.
    assumed: tuple[str, ...] = field(default=(), compare=False)

    @property
    def arrival_day(self) -> date:
        return self.rental.day_of(self.check_in_at)

    @property
    def departure_day(self) -> date:
        return self.rental.day_of(self.check_out_at)

    @property
    def days(self) -> tuple[date, date]:
        return self.arrival_day, self.departure_day

    @property
    def is_cancelled(self) -> bool:
        return self.status is ReservationStatus.CANCELLED

    @property
    def nights(self) -> int:
        return (self.departure_day - self.arrival_day).days


def stay_between(rental: Rental, start: date, end: date) -> Stay:
    """A bare day takes the property's usual time, and a time without a zone is its local time."""
    for value in (start, end):
        if value.year not in PLAUSIBLE_YEARS:
            raise Unreadable(f"the year {value.year} cannot be right")
    start, end = _as_whole_days(start, end, rental.zone)
    check_in_at = _moment(start, rental.check_in_time, rental.zone)
    check_out_at = _moment(end, rental.check_out_time, rental.zone)
    if check_out_at <= check_in_at:
        raise Unreadable(f"the check-out ({end}) is not after the check-in ({start})")
    ends = {"check_in_at": start, "check_out_at": end}
    assumed = tuple(name for name, value in ends.items() if not isinstance(value, datetime))
    return Stay(rental, check_in_at, check_out_at, assumed=assumed)


def _as_whole_days(start: date, end: date, zone: ZoneInfo) -> tuple[date, date]:
    """Midnight to midnight is how many programs write days; nobody arrives and leaves then."""
    if isinstance(start, datetime) and isinstance(end, datetime):
        local = [value.astimezone(zone) if value.tzinfo else value for value in (start, end)]
        for first, last in (local, (start, end)):
            if first.time() == time.min and not time.min < last.time() < time(23, 59):
                return first.date(), last.date()
    return start, end


def _moment(value: date, usual_time: time, zone: ZoneInfo) -> datetime:
    moment = value if isinstance(value, datetime) else datetime.combine(value, usual_time)
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
