"""The columns of a reservation export, and what booking sites call them."""

from enum import StrEnum

from domain.imports.headers import header_keys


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

HEADERS = header_keys(_NAMES)
