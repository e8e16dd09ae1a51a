"""Decides which property each listing name in a file means. It never invents one."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from domain.imports.stays import Rental
from domain.imports.text import fold

_BEFORE_TAGLINE = re.compile(r"[,:|(·•–—]| - ")


def match_listings(
    listings: Collection[str],
    rentals: Iterable[Rental],
    default: Rental | None,
    by_hand: Mapping[str, Rental],
) -> dict[str, Rental | None]:
    """A listing means the property of that name, with or without a tagline after the name."""
    named: defaultdict[str, list[Rental]] = defaultdict(list)
    for rental in {r.id: r for r in [*rentals, *([default] if default else [])]}.values():
        named[fold(rental.name)].append(rental)
    named |= {fold(listing): [rental] for listing, rental in by_hand.items()}
    names = {fold(listing): _name_in(listing, named) for listing in listings if fold(listing)}
    # "Lodge - 1" and "Lodge - 2" are two places, so neither is simply "Lodge".
    claims = Counter(names.values())

    def match(listing: str) -> Rental | None:
        name = names.get(listing)
        if name is None:
            return default if not listing or len(names) == 1 else None
        if name != listing and claims[name] > 1:
            return None
        if len(named[name]) == 1:
            return named[name][0]
        return default if default in named[name] else None

    return {listing: match(fold(listing)) for listing in listings}


def _name_in(listing: str, names: Collection[str]) -> str | None:
    ends = [*(mark.start() for mark in _BEFORE_TAGLINE.finditer(listing)), len(listing)]
    return next((name for end in reversed(ends) if (name := fold(listing[:end])) in names), None)
