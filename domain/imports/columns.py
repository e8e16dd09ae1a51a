"""The columns of a reservation export, and what booking sites call them and their values."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum

from domain.errors import InvalidInput
from domain.imports.stays import StayStatus
from domain.imports.text import fold, quoted


class Column(StrEnum):
    """What a column of a reservation export holds."""

    CONFIRMATION_CODE = "CONFIRMATION_CODE"
    LISTING = "LISTING"
    STATUS = "STATUS"
    CANCELLED_ON = "CANCELLED_ON"
    GUEST_NAME = "GUEST_NAME"
    FIRST_NAME = "FIRST_NAME"
    LAST_NAME = "LAST_NAME"
    PHONE = "PHONE"
    EMAIL = "EMAIL"
    GUESTS = "GUESTS"
    ADULTS = "ADULTS"
    CHILDREN = "CHILDREN"
    INFANTS = "INFANTS"
    CHECK_IN = "CHECK_IN"
    CHECK_IN_TIME = "CHECK_IN_TIME"
    CHECK_OUT = "CHECK_OUT"
    CHECK_OUT_TIME = "CHECK_OUT_TIME"
    NIGHTS = "NIGHTS"
    AMOUNT = "AMOUNT"
    CURRENCY = "CURRENCY"


# When a file has several of a column's names, the one that comes first here wins.
_NAMES = {
    Column.CONFIRMATION_CODE: """confirmation code, confirmation number, confirmation, book number,
        reservation code, reservation number, reservation id, booking number, booking reference,
        booking ref, booking id, booking code, reservation no, booking no, res id, reference,
        reservation, code, id, bestätigungs-code, buchungsnummer, reservierungsnummer,
        code de confirmation, numéro de réservation, código de confirmación, número de reserva""",
    Column.LISTING: """listing, listing name, listing nickname, listing's nickname, property name,
        property, rental, rental name, unit, unit name, accommodation, apartment, house, unit type,
        room, inserat, unterkunft, annonce, logement, anuncio, alojamiento""",
    Column.STATUS: "reservation status, booking status, status, statut, estado",
    Column.CANCELLED_ON: """cancellation date, cancelation date, cancelled on, canceled on,
        cancelled at, canceled at, cancelled, canceled""",
    Column.GUEST_NAME: """guest name, guest name(s), guest's name, guest full name, guest,
        traveler name, traveller name, inquirer, customer name, customer, full name, booked by,
        name, name des gastes, gast, nom du voyageur, nom du client, nombre del huésped,
        nombre del cliente""",
    Column.FIRST_NAME: "guest first name, traveler first name, first name",
    Column.LAST_NAME: "guest last name, traveler last name, last name, surname",
    Column.PHONE: """guest phone, guest phone number, phone, phone number, mobile, telephone, tel,
        contact, kontakt, telefon, teléfono, contacto""",
    Column.EMAIL: "guest email, traveler email, email, email address",
    Column.GUESTS: """guests, total guests, guest count, people, persons, pax, party size,
        personen, personnes, personas""",
    Column.ADULTS: "adults, erwachsene, adultes, adultos",
    Column.CHILDREN: "children, kids, kinder, enfants, niños",
    Column.INFANTS: "infants, babies, kleinkinder, bébés",
    Column.CHECK_IN: """check-in, check-in date, check-in at, arrival, arrival date, date arrival,
        arrive, start date, start, from, date from, anreise, startdatum, arrivée, date de début,
        entrada, llegada, fecha de inicio""",
    Column.CHECK_IN_TIME: "check-in time, arrival time",
    Column.CHECK_OUT: """check-out, check-out date, check-out at, departure, departure date,
        date departure, depart, end date, end, to, date to, until, abreise, enddatum, date de fin,
        salida, fecha de finalización""",
    Column.CHECK_OUT_TIME: "check-out time, departure time",
    Column.NIGHTS: "nights, nights stay, duration (nights), length of stay, nächte, nuits, noches",
    Column.AMOUNT: """earnings, total payout, payout, total price, total amount, price, amount,
        total, gross amount, revenue, einkünfte, preis, revenus, tarif, ingresos, precio""",
    Column.CURRENCY: "currency, currency code, währung, devise, moneda",
}

_STATUS_NAMES = {
    StayStatus.CONFIRMED: """confirmed, ok, booked, reserved, accepted, active, new, modified, paid,
        currently hosting, past guest, review guest, awaiting guest review, upcoming, current, past,
        arriving, checking out, checked in, checked out, in house, completed, stayed, trip change,
        bestätigt, confirmée, confirmé, confirmada, confirmado""",
    StayStatus.TENTATIVE: """tentative, pending, provisional, unconfirmed, not confirmed, inquiry,
        enquiry, request, requested, booking request, reservation request, hold, on hold, option,
        quote, awaiting payment, pre-approved, cancellation requested, cancellation pending,
        new inquiry, new request""",
    StayStatus.CANCELLED: """cancelled, canceled, declined, denied, rejected, expired, withdrawn,
        no-show, void, deleted, not possible, storniert, annulée, annulé, cancelada, cancelado""",
    StayStatus.UNVERIFIED: "unverified",
}
_BLOCK_NAMES = ("block", "blocked", "owner stay", "owner block", "maintenance", "unavailable")


def header_key(header: str) -> str:
    """One key for "Check-in" and "checkIn", and one for "# of adults" and "Adults"."""
    return re.sub(r"^(?:number ?of|no of|of )| ", "", fold(header))


_KEYS = {column: [header_key(n) for n in names.split(",")] for column, names in _NAMES.items()}
KNOWN_HEADERS = frozenset(key for keys in _KEYS.values() for key in keys)
_STATUSES: dict[str, StayStatus | None] = {
    **{fold(n): status for status, names in _STATUS_NAMES.items() for n in names.split(",")},
    **dict.fromkeys(_BLOCK_NAMES),
}


def map_columns(headers: Sequence[str], by_hand: Mapping[Column, str | None]) -> dict[Column, int]:
    """Where each column is. A choice made by hand wins, and None leaves a column out."""
    positions: dict[Column, int] = {}
    keys = [header_key(header) for header in headers]
    for column, header in by_hand.items():
        if header is None:
            continue
        if header_key(header) not in keys:
            raise InvalidInput(f"The file has no column named {quoted(header)}.", "mapping")
        exact = header in headers
        positions[column] = headers.index(header) if exact else keys.index(header_key(header))
    free = {key: at for at, key in reversed(list(enumerate(keys))) if at not in positions.values()}
    # A unit or a format in brackets, as in "Total (EUR)", is no part of the name.
    for key, at in list(free.items()):
        if key not in KNOWN_HEADERS:
            free.setdefault(header_key(headers[at].partition("(")[0]), at)
    for column, names in _KEYS.items():
        if column not in by_hand and (name := next((n for n in names if n in free), None)):
            positions[column] = free[name]
    return positions


def read_status(text: str, by_hand: Mapping[str, StayStatus]) -> StayStatus | None:
    """None for an owner's block. Raises KeyError for a word that nobody has explained."""
    words = fold(text).split()
    if (whole := " ".join(words)) in by_hand:
        return by_hand[whole]
    if not words:
        return StayStatus.UNVERIFIED
    if whole in _STATUSES:
        return _STATUSES[whole]
    if {"cancelled", "canceled"} & set(words) and "not" not in words:
        return StayStatus.CANCELLED
    # Sites add details, as in "Arriving in 3 days". A detail that is another status is a doubt.
    starts = (" ".join(words[:length]) for length in range(len(words), 0, -1))
    status = _STATUSES[next((start for start in starts if start in _STATUSES), whole)]
    if any(_STATUSES.get(word, status) is not status for word in words):
        raise KeyError(whole)
    return status
