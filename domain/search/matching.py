"""Turns what someone typed into a condition on a searchable kind of record."""

from collections.abc import Sequence
from string import ascii_lowercase

import sqlalchemy as sa

from domain.cache import memoized
from domain.db import Record
from domain.db.keywords import Terms, holding, lookup, words_of
from domain.db.sql import NEVER, among
from domain.desk import Work
from domain.operations.filters import Condition

_COMMON = 2_000
_TYPO_LETTERS = range(4, 21)
_WORDS_WITH_TYPOS = 3
_RECENT_ROWS = 50
_STEM = 3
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


async def saying(work: Work, kind: type[Record], text: str, *within: Condition) -> Condition:
    """For a list's `search` filter. Typos count only if nothing `within` matches as typed."""
    if not (words := words_of(text)):
        return kind.table.c[kind.searchable[0]].contains(text, autoescape=True)
    as_typed = await having(work, kind, begun(words))
    any_match = kind.select(kind.id).where(as_typed, *within).limit(1)
    if as_typed is not NEVER and await work.db.value(any_match):
        return as_typed
    return await having(work, kind, misspelled(words))


async def having(work: Work, kind: type[Record], terms: Terms) -> Condition:
    """The condition that a row has these terms. It is NEVER itself, if no row does."""
    await work.db.flush()  # A lookup names no table, so it would not send the queued writes.
    occurring = []
    for spellings in terms:
        if not (found := await _that_occur(work, kind, spellings)):
            return NEVER
        occurring.append(found)
    if not (ids := await _ids_having(work, kind, occurring, _COMMON)):
        return NEVER
    return among(kind.id, ids) if len(ids) < _COMMON else holding(kind.table, occurring)


async def _that_occur(work: Work, kind: type[Record], spellings: Sequence[str]) -> list[str]:
    """An index is slow to say that a common word occurs, and the newest rows show most of those."""
    typed, *guesses = spellings
    if not guesses:
        return [typed]
    recent = _words_in(await work.db.rows(_newest_keywords(kind, _RECENT_ROWS)))

    async def begins_a_word(start: str) -> bool:
        is_recent = any(word.startswith(start) for word in recent)
        return is_recent or bool(await _ids_having(work, kind, [[f"{start}*"]], 1))

    found = list(recent.intersection(guesses))
    if not await begins_a_word(stem := typed[:_STEM]):  # Then the slip is in the stem.
        guesses = [each for each in guesses if not each.startswith(stem)]
    elif await begins_a_word(typed.removesuffix("*")):
        found.append(typed)
    return found + await _words_among(work, kind, [each for each in guesses if each not in recent])


@memoized
def _newest_keywords(kind: type[Record], limit: int) -> sa.Select[str]:
    return kind.select(kind.table.c.keywords).order_by(kind.id.desc()).limit(limit)


async def _words_among(work: Work, kind: type[Record], guesses: Sequence[str]) -> list[str]:
    """An index is slow to try hundreds of guesses together, so they are tried in small groups."""
    found: list[str] = []
    groups = [set(guesses[at : at + _GROUP]) for at in range(0, len(guesses), _GROUP)]
    while groups:
        rows = await work.db.rows_for_each(
            lookup(kind.table, "keywords", 1), [{"terms": [group]} for group in groups]
        )
        seen = _words_in(rows)
        found += [guess for group in groups for guess in group & seen]
        groups = [group - seen for group in groups if group & seen and group - seen]
    return found


def _words_in(rows: Sequence[Sequence[str]]) -> set[str]:
    return {word for (keywords,) in rows for word in keywords.split()}


async def _ids_having(work: Work, kind: type[Record], terms: Terms, most: int) -> list[str]:
    """An index gathers every row for a prefix, so whole words get the first chance to be enough."""
    query = lookup(kind.table, "id", most)
    as_whole = [[word.removesuffix("*") for word in spellings] for spellings in terms]
    ids = await work.db.values(query, terms=as_whole)
    if len(ids) < most and as_whole != terms:
        ids = await work.db.values(query, terms=terms)
    return ids
