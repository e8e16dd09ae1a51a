"""Reads a property's iCal calendar."""

import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo
from zoneinfo import ZoneInfo

import icalendar

from domain import limits
from domain.errors import InvalidInput, LimitExceeded
from domain.imports.labels import read_details, read_title
from domain.imports.stays import Problem, Rental, Stay, Unreadable, stay_between
from domain.imports.text import bounded, last_four_digits, quoted, tidy
from domain.imports.values import read_count
from domain.rentals.records import ReservationStatus

# Dates that are taken for longer than this, with no sign of a guest, are a closed season.
MAX_UNVERIFIED_NIGHTS = 90

_OPENING = re.compile(r"[\s\ufeff]*BEGIN:VCALENDAR", re.IGNORECASE)
# Before a folded line, a space is part of the value.
_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]+(?=\n(?![ \t]))")


@dataclass(slots=True)
class Calendar:
    producer: str
    stays: list[Stay] = field(default_factory=list)
    blocks: int = 0
    problems: list[Problem] = field(default_factory=list)
    # The UIDs of entries that gave no stay but may be one. None is an entry without a UID.
    undecided: set[str | None] = field(default_factory=set)

    @property
    def is_empty(self) -> bool:
        return not (self.stays or self.blocks or self.problems)


def is_calendar(content: str) -> bool:
    return _OPENING.match(content) is not None


def read_calendar(content: str, rental: Rental) -> Calendar:
    """Refuses anything but a whole calendar. A bad entry is reported, and the others are read."""
    parts = _parse(content)
    calendar = Calendar(producer=_text(parts[0], "PRODID")[:100])
    events = [event for part in parts for event in part.events]
    zones = {_text(zone, "TZID"): zone for part in parts for zone in part.timezones}
    newest: dict[str, int] = {}
    for event in events:
        newest[_text(event, "UID")] = max(_revision(event), newest.get(_text(event, "UID"), 0))
    for number, event in enumerate(events, start=1):
        uid = _text(event, "UID")
        if uid and _revision(event) < newest[uid]:
            continue
        where = f"Entry {number} ({quoted(uid or _text(event, 'SUMMARY'))})"
        try:
            stay = _read_event(event, rental, calendar.producer, zones)
        except Unreadable as error:
            calendar.problems.append(Problem(where, f"skipped, because {error}"))
            calendar.undecided.add(uid or None)
            continue
        if stay is None:
            calendar.blocks += 1
        elif stay.status is ReservationStatus.UNVERIFIED and stay.nights > MAX_UNVERIFIED_NIGHTS:
            calendar.blocks += 1
            if uid:
                calendar.undecided.add(uid)
        else:
            calendar.stays.append(replace(stay, where=where))
    calendar.stays = _without_shared_uids(calendar.stays)
    return calendar


def _parse(content: str) -> list[icalendar.Calendar]:
    if len(content) > limits.CALENDAR_CHARACTERS:
        raise LimitExceeded(f"A calendar holds {limits.CALENDAR_CHARACTERS:,} characters at most.")
    content = io.StringIO(content, newline=None).read().lstrip("\ufeff").strip()
    if not is_calendar(content):
        found = "it is empty" if not content else "it does not start with BEGIN:VCALENDAR"
        if content.startswith("<"):
            found = "it is a web page"
        raise InvalidInput(f"This is not an iCal calendar: {found}.", "content")
    markers = Counter(re.findall(r"^(BEGIN|END):VCALENDAR", content.upper(), re.MULTILINE))
    if markers["BEGIN"] > markers["END"]:
        raise InvalidInput("The calendar is cut short: END:VCALENDAR is missing.", "content")
    content = _TRAILING_SPACE.sub("", content)
    try:
        parts = icalendar.Calendar.from_ical(content, multiple=True)
    except Exception as error:  # On damaged input the library raises more than ValueError.
        raise InvalidInput(
            f"The calendar is damaged: {tidy(str(error))[:200]}", "content"
        ) from None
    if not isinstance(parts, list) or [p.name for p in parts] != ["VCALENDAR"] * markers["END"]:
        raise InvalidInput("The calendar is damaged: a BEGIN line has no END line.", "content")
    return parts


def _read_event(
    event: icalendar.Event, rental: Rental, producer: str, zones: dict[str, icalendar.Timezone]
) -> Stay | None:
    title = read_title(bounded(_text(event, "SUMMARY")), producer)
    if title is None:
        return None
    if "RRULE" in event or "RDATE" in event:
        raise Unreadable("it repeats, which a stay does not")
    details = read_details(str(event.get("DESCRIPTION", "")))
    code = bounded(details.get("code", title.code))
    has_guest = bool(code or details.keys() & {"name", "last4"})
    status = title.status or (
        ReservationStatus.CONFIRMED if has_guest else ReservationStatus.UNVERIFIED
    )
    # STATUS:CONFIRMED proves nothing: calendar programs put it on every entry.
    stated = _text(event, "STATUS").upper()
    if stated in ("CANCELLED", "CANCELED"):
        status = ReservationStatus.CANCELLED
    elif stated == "TENTATIVE" and status is not ReservationStatus.CANCELLED:
        status = ReservationStatus.TENTATIVE
    phone, guests = bounded(details.get("phone", "")), None
    with suppress(KeyError, Unreadable):
        guests = read_count(details["guests"]) or None
    return replace(
        stay_between(rental, *_read_span(event, zones)),
        status=status,
        external_id=bounded(_text(event, "UID")) or None,
        confirmation_code=code.upper() or None,
        guest_name=bounded(details.get("name", title.name)) or None,
        guest_phone=phone or None,
        phone_last4=last_four_digits(details.get("last4", phone)),
        guest_email=bounded(details.get("email", "")) or None,
        guests=guests,
    )


def _read_span(event: icalendar.Event, zones: dict[str, icalendar.Timezone]) -> tuple[date, date]:
    start = _read_moment(event, "DTSTART", zones)
    if "DTEND" in event:
        return start, _read_moment(event, "DTEND", zones)
    if event.errors:
        raise Unreadable("its end cannot be read")
    try:
        return start, start + event.duration
    except (ValueError, OverflowError):
        raise Unreadable("its DURATION cannot be read") from None


def _read_moment(event: icalendar.Event, name: str, zones: dict[str, icalendar.Timezone]) -> date:
    if name not in event:
        raise Unreadable(f"it has no {name}")
    value = event[name]
    if not isinstance(value, icalendar.vDDDTypes) or not isinstance(value.dt, date):
        raise Unreadable(f"its {name} is not one valid date")
    zone_id = value.params.get("TZID")
    if zone_id and isinstance(value.dt, datetime) and not isinstance(value.dt.tzinfo, ZoneInfo):
        return value.dt.replace(tzinfo=_own_zone(str(zone_id), zones))
    return value.dt


def _own_zone(zone_id: str, zones: dict[str, icalendar.Timezone]) -> tzinfo:
    """The library remembers a custom zone by its name, from whichever calendar came first."""
    if zone_id not in zones:
        raise Unreadable(f"its time zone {quoted(zone_id)} is unknown")
    try:
        zone: tzinfo = zones[zone_id].to_tz(lookup_tzid=False)
    except ValueError:
        raise Unreadable(f"its time zone {quoted(zone_id)} is damaged") from None
    return zone


def _without_shared_uids(stays: list[Stay]) -> list[Stay]:
    """A UID that several different stays carry identifies none of them."""
    distinct = list(dict.fromkeys(stays))
    uses = Counter(stay.external_id for stay in distinct)
    return [s if uses[s.external_id] == 1 else replace(s, external_id=None) for s in distinct]


def _revision(event: icalendar.Event) -> int:
    sequence = event.get("SEQUENCE")
    return max(sequence, 0) if isinstance(sequence, int) else 0


def _text(component: icalendar.Component, name: str) -> str:
    value = component.get(name, "")
    return tidy(str(value[0] if isinstance(value, list) else value))
