"""What the title and description of a calendar entry say about it."""

import re
from dataclasses import dataclass

from domain.imports.headers import header_key
from domain.imports.text import fold, tidy
from domain.rentals.records import ReservationStatus

_SITE = r"(?:airbnb|vrbo|homeaway|booking\.com)"
# These sites say "Reserved" of every guest, so dates that are merely unavailable have none.
_NAMES_ITS_GUESTS = re.compile(r"airbnb|vrbo|homeaway", re.IGNORECASE)
_BLOCK = re.compile(
    r"\bblocked\b|^airbnb not available$|^(?:owners?|maintenance|blackout|renovations?)\b"
    r"|^(?:calendar |manual )?block(?: dates?| off)?$|^(?:preparation|prep|buffer) time$"
)
_TAKEN = re.compile(r"\b(?:not available|unavailable)\b|^(?:closed(?: period)?|busy|occupied)$")
_STATUS_WORDS = {
    ReservationStatus.CANCELLED: r"cancell?ed|declined|expired",
    ReservationStatus.TENTATIVE: r"tentative|pending|provisional|unconfirmed|[ie]nquiry"
    r"|request(?:ed)?|(?:on )?hold",
    ReservationStatus.CONFIRMED: r"reserved|reservation|booked|booking(?!\.com)|confirmed|guest",
}
_LEADING_WORD = re.compile(
    r"[\W_]*(?:{}|{}|for|by)(?![\w'’])[\s:#|,.\])–—-]*".format(
        "|".join(f"(?P<{status}>{words})" for status, words in _STATUS_WORDS.items()), _SITE
    ),
    re.IGNORECASE,
)
_TRAILING_WORD = re.compile(
    r"(?:[(\[]|[|–—-] )({})[)\]]?$".format("|".join([*_STATUS_WORDS.values(), _SITE])),
    re.IGNORECASE,
)
_CODE = r"(?=[A-Z-]*\d|HM[A-Z]{8}\b|HA-)[A-Z0-9][A-Z0-9-]{4,39}"
_CODE_IN_TITLE = re.compile(rf"[(\[#]({_CODE})[)\]]?$|^({_CODE})$")
_CODE_IN_LINK = re.compile(r"/reservations?/(?:details/|itinerary\?code=)([A-Za-z0-9]{6,40})\b")
# A long line is folded in the file, and an editor may leave spaces at the fold. Those that cannot
# be meant, inside this link or a label, are dropped.
_LINK_ON_ITS_OWN = re.compile(r"(?<=Reservation URL: https:)[^:\n]*$", re.MULTILINE)
_DETAILS = {
    "code": r"(?:confirmation|reservation|booking)(?:code|id|number|no|ref|reference)",
    "name": r"guest|(?:guest)?name",
    "last4": r"phone(?:number)?last(?:4|four)(?:digits)?",
    "phone": r"(?:guest)?(?:phone|telephone|tel|mobile)(?:number)?",
    "email": r"(?:guest)?email(?:address)?",
    "guests": r"(?:total)?guests",
}
_DETAIL = re.compile("|".join(f"(?P<{name}>{label})" for name, label in _DETAILS.items()))


@dataclass(frozen=True, slots=True)
class Title:
    status: ReservationStatus | None
    name: str = ""
    code: str = ""


def read_title(title: str, producer: str) -> Title | None:
    """None for dates that the host blocked. A title that does not tell has no status."""
    said: set[str | None] = set()
    if trailing := _TRAILING_WORD.search(title):
        title = f"{trailing[1]} {title[: trailing.start()]}"
    rest = title
    while word := _LEADING_WORD.match(rest):
        said.add(word.lastgroup)
        rest = rest[word.end() :]
    status = next((status for status in _STATUS_WORDS if status in said), None)
    if _BLOCK.search(fold(title)) or _BLOCK.search(fold(rest)):
        return None
    if _TAKEN.search(fold(rest)):
        return None if not status and _NAMES_ITS_GUESTS.search(producer) else Title(status)
    if code := _CODE_IN_TITLE.search(rest.strip()):
        return Title(status, rest[: code.start()].strip(" -"), code[1] or code[2])
    return Title(status, rest.strip())


def read_details(description: str) -> dict[str, str]:
    """The `Label: value` lines that are about the guest. Free text is left behind."""
    description = _LINK_ON_ITS_OWN.sub(lambda link: "".join(link[0].split()), description)
    details = {"code": link[1]} if (link := _CODE_IN_LINK.search(description)) else {}
    for line in description.splitlines():
        label, _, value = line.partition(":")
        known = _DETAIL.fullmatch(header_key(label))
        if known and fold(value) not in ("", "n a", "none"):
            details.setdefault(str(known.lastgroup), tidy(value))
    return details
