"""The words by which a row is found, and the index that finds them.

A Record names its `searchable` columns, and every write keeps their words in a `keywords` column.
migrations/keyword_index.py indexes that column.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal

import sqlalchemy as sa
from anyascii import anyascii

from domain.db.cipher import Cipher
from domain.db.sql import spelled
from domain.db.types import Converted, Converter

Terms = Sequence[Sequence[str]]
"""A row matches if it has a word from each list. A word that ends in `*` is a prefix."""

_WORD = re.compile(r"[a-z0-9]{1,40}")
_UNSPACED_SCRIPTS = re.compile("[\u2e80-\u9fff]")


def words_of(text: str) -> list[str]:
    """Its distinct words, in lower-case ASCII."""
    if not text.isascii():
        text = anyascii(_UNSPACED_SCRIPTS.sub(r" \g<0> ", text))
    return list(dict.fromkeys(_WORD.findall(text.lower().replace("'", ""))))


def keywords_of(values: Iterable[str | list[str] | None]) -> str:
    """Each word has a space on both sides, so that `holding` is one plain LIKE."""
    texts = (" ".join(each) if isinstance(each, list) else each for each in values if each)
    return f" {' '.join(words_of(' '.join(texts)))} "


def holding(table: sa.Table, terms: Terms) -> sa.ColumnElement[bool]:
    """Tests each row in turn, which beats the index if very many match."""

    def has(word: str) -> sa.ColumnElement[bool]:
        return table.c.keywords.like(f"% {word[:-1]}%" if word.endswith("*") else f"% {word} %")

    has_each = sa.and_(*(sa.or_(*map(has, spellings)) for spellings in terms))
    # A planner takes a bare LIKE for rare, and would read and sort the whole table.
    return sa.case((has_each, sa.true()), else_=sa.false())


class _TermsType(Converted):
    impl = sa.Text

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter]:
        both, either, prefix = (" AND ", " OR ", "*") if dialect == "sqlite" else ("&", "|", ":*")

        def spell(terms: Terms) -> str:
            return both.join(f"({either.join(each)})" for each in terms).replace("*", prefix)

        return spell, str


# The source and condition of a lookup, given a table's name, an organization and terms.
_matches = spelled(
    # As a subquery it is parsed once, and the plan does not depend on the words.
    "{0} WHERE keyword_vector(organization_id, keywords)"
    " @@ (SELECT ('_' || {1} || '&' || {2})::tsquery)",
    "{0}_keywords('_' || {1} || ' AND ' || {2})",
    sa.Text,
)


@cache
def lookup(table: sa.Table, column: Literal["id", "keywords"], limit: int) -> sa.Select[Any]:
    """Selects from the index the rows that match the parameter `terms`, in no order."""
    matches = _matches(
        sa.literal_column(table.name),
        sa.bindparam("org", type_=sa.Text),
        sa.bindparam("terms", type_=_TermsType()),
    )
    return sa.select(sa.column(column)).select_from(matches).limit(limit)
