"""Column types that hold the same values on both databases."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import msgspec
from sqlalchemy import (
    ARRAY,
    BigInteger,
    DateTime,
    Dialect,
    LargeBinary,
    Numeric,
    Text,
    TypeDecorator,
)
from sqlalchemy.types import TypeEngine

from domain.db.cipher import Cipher

Converter = Callable[[Any], Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Converted(TypeDecorator[Any]):
    """A type whose values are converted on their way to and from the driver. None never is."""

    cache_ok = True

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter] | None:
        """The functions that store and load a value, or None if the driver needs no help."""
        return None


class Instant(Converted):
    """An aware datetime. SQLite has no such type, so there it is microseconds since 1970."""

    impl = DateTime(timezone=True)

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return BigInteger() if dialect.name == "sqlite" else DateTime(timezone=True)

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter] | None:
        if dialect != "sqlite":
            return None
        return (lambda at: (at - _EPOCH) // _MICROSECOND), (lambda n: _EPOCH + n * _MICROSECOND)


class ExactNumber(Converted):
    """A Decimal. SQLite would round it through a float, so there it is text."""

    impl = Numeric

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else Numeric()

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter] | None:
        return (str, Decimal) if dialect == "sqlite" else None


class Choice(Converted):
    """A member of a StrEnum, as text."""

    impl = Text

    def __init__(self, options: type[Enum]) -> None:
        super().__init__()
        self.options = options

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter]:
        return str, {option.value: option for option in self.options}.__getitem__


class Json(Converted):
    """Any value that msgspec can encode. It is text, because JSONB reorders keys."""

    impl = Text

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter]:
        decode = msgspec.json.Decoder(self.shape).decode
        return (lambda value: msgspec.json.encode(value).decode()), decode


class Sealed(Converted):
    """Like Json, but encrypted."""

    impl = LargeBinary

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter]:
        decode = msgspec.json.Decoder(self.shape).decode
        return (
            lambda value: cipher.seal(msgspec.json.encode(value)),
            lambda stored: decode(cipher.open(stored)),
        )


class TextList(Converted):
    """A list of texts as one parameter, so that a statement's SQL does not vary with its length."""

    impl = Text

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        return Text() if dialect.name == "sqlite" else ARRAY(Text())

    def converters(self, dialect: str, cipher: Cipher) -> tuple[Converter, Converter]:
        if dialect == "sqlite":
            return (lambda texts: msgspec.json.encode(list(texts)).decode()), msgspec.json.decode
        return list, list
