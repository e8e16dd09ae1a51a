"""Turns what someone typed into a condition on a searchable kind of record."""

from collections.abc import Sequence
from itertools import chain
from string import ascii_lowercase
from typing import NamedTuple

import sqlalchemy as sa

from domain.db import Record
from domain.db.keywords import Terms, lookup, words_of
from domain.db.sql import NEVER, among
from domain.desk import Work
from domain.operations.listing import Condition

_COMMON = 2_000
_TYPO_LETTERS = range(4, 21)
_WORDS_WITH_TYPOS = 3
_GROUP = 16


def whole(words: Sequence[str]) -> Terms:
    return [[word] for word in words]


def begun(words: Sequence[str]) -> Terms:
    """One character alone is a word, as in "Unit 4" or "Block B", and not the start of one."""
    return [[f"{word}*" if len(word) > 1 else word] for word in words]


def misspelled(words: Sequence[str]) -> Terms:
    """Adds the spellings one slip away, for the longest words. A number is never guessed at."""
    guessable = [word for word in words if word.isalpha() and len(word) in _TYPO_LETTERS]
    guessed = sorted(guessable, key=len)[-_WORDS_WITH_TYPOS:]
    return [
        [*typed, *_one_slip_from(word)] if word in guessed else typed
        for word, typed in zip(words, begun(words), strict=True)
    ]


def _one_slip_from(word: str) -> set[str]:
    spellings = set()
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        spellings |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        spellings |= {head + new + rest for new in ascii_lowercase for rest in (tail, tail[1:])}
    return {each for each in spellings if not each.startswith(word)}


class Match(NamedTuple):
    condition: Condition
    is_common: bool = False
    """So many rows match that reading rows in order soon fills a page."""


NOTHING = Match(NEVER)


async def having(work: Work, kind: type[Record], terms: Terms) -> Match:
    await work.db.flush()
    rows = await _rows_having(work, kind, list(terms))
    if len(rows) < _COMMON:
        return Match(among(kind.id, [row[0] for row in rows])) if rows else NOTHING
    seen = _words_in(rows)  # Only guesses that occur are tried.
    has_each = (
        sa.or_(*(_has(kind, each) for each in [typed, *sorted(seen.intersection(guesses))]))
        for typed, *guesses in terms
    )
    # A planner takes a bare LIKE for rare, and would read and sort the whole table.
    return Match(sa.func.coalesce(sa.and_(*has_each), sa.false(), type_=sa.Boolean), True)


async def _rows_having(
    work: Work, kind: type[Record], terms: list[Sequence[str]]
) -> Sequence[Sequence[str]]:
    """An index is slow to try hundreds of guesses together, so they are tried in groups first."""
    for place, (typed, *guesses) in enumerate(terms):
        if not guesses:
            continue
        groups = [guesses[at : at + _GROUP] for at in range(0, len(guesses), _GROUP)]
        rows = await work.db.rows_for_each(
            lookup(kind.table, _COMMON if len(terms) == 1 else 1),
            [{"terms": [group]} for group in ([typed], *groups)],
        )
        if len(terms) == 1 or not rows:
            return rows
        seen = _words_in(rows)
        terms[place] = [typed, *chain(*(each for each in groups if not seen.isdisjoint(each)))]
    return await work.db.rows(lookup(kind.table, _COMMON), terms=terms)


def _words_in(rows: Sequence[Sequence[str]]) -> set[str]:
    return set(" ".join(row[1] for row in rows).split())


def _has(kind: type[Record], term: str) -> Condition:
    padded = " " + kind.table.c.keywords + " "
    return padded.like(f"% {term[:-1]}%" if term.endswith("*") else f"% {term} %")


async def best_match(work: Work, kind: type[Record], text: str, *within: Condition) -> Match:
    """Typos count only if nothing `within` matches as typed."""
    if not (words := words_of(text)):
        return Match(kind.table.c[kind.searchable[0]].contains(text, autoescape=True))
    as_typed = await having(work, kind, begun(words))
    if await work.db.value(kind.select(kind.id).where(as_typed.condition, *within).limit(1)):
        return as_typed
    return await having(work, kind, misspelled(words))


async def saying(work: Work, kind: type[Record], text: str, *within: Condition) -> Condition:
    """The condition for a list's `search` filter."""
    return (await best_match(work, kind, text, *within)).condition
