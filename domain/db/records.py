"""A record class declares a table, and its instances are that table's rows.

    class Task(Record, table="tasks", prefix="task", viewed_with="view_tasks"):
        name: Col[str]
        property_id: Col[str] = reference(Property)

`Task.name` is the SQLAlchemy column and `task.name` is the value. Every record belongs to one
organization, and its references cannot leave it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    Self,
    TypeVar,
    Union,
    get_args,
    get_origin,
    overload,
)

import sqlalchemy as sa

from domain.db.ids import new_id, prefix_of
from domain.db.keywords import keywords_of
from domain.db.types import Choice, ExactNumber, Instant, Json, Sealed

if TYPE_CHECKING:
    from domain.access.actor import Actor, Confinement

T = TypeVar("T")

metadata = sa.MetaData()

ORG = sa.bindparam("org", type_=sa.Text)
"""The organization of the transaction that runs the statement."""

_REQUIRED: Any = object()
_SIMPLE_TYPES: dict[Any, Callable[[], sa.types.TypeEngine[Any]]] = {
    str: sa.Text,
    int: sa.BigInteger,
    float: sa.Double,
    bool: sa.Boolean,
    bytes: sa.LargeBinary,
    datetime: Instant,
    Decimal: ExactNumber,
}


class Col(Generic[T]):
    """Annotates a column: a `Column[T]` on the class, and a `T` on a row."""

    if TYPE_CHECKING:

        @overload
        def __get__(self, row: None, owner: type) -> sa.Column[T]: ...
        @overload
        def __get__(self, row: object, owner: type) -> T: ...
        def __get__(self, row: object, owner: type) -> Any: ...


@dataclass(frozen=True)
class _Options:
    default: Any = _REQUIRED
    sealed: bool = False
    references: str | None = None


def column(*, default: Any) -> Any:
    """A column with a default. A nullable one defaults to None without this."""
    return _Options(default)


def sealed(*, default: Any = _REQUIRED) -> Any:
    """A column that is encrypted at rest, and never shown to a model unless asked for by name."""
    return _Options(default, sealed=True)


def reference(target: "type[Record] | str") -> Any:
    """The id of another record of the same organization, given by its class or table name."""
    return _Options(references=target if isinstance(target, str) else target.table.name)


def index(*columns: str, unique: bool = False, where: str | None = None) -> sa.Index:
    """An index inside each organization. Name the most selective column first."""
    first, *rest = columns
    scoped = columns if "organization_id" in columns else (first, "organization_id", *rest)
    return unscoped_index(*scoped, unique=unique, where=where)


def index_of_rarities(**rare: Iterable[str]) -> sa.Index:
    """Lists sandbox rows and those with these values in order, at no cost to the other rows."""
    tests = [f"{name} = '{value}'" for name, values in rare.items() for value in values]
    where = " OR ".join([*tests, "sandbox = true"])
    return _index("rarity", ("organization_id", "id", *rare, "sandbox"), where=where)


def unscoped_index(*columns: str, unique: bool = False, where: str | None = None) -> sa.Index:
    """An index across organizations, for authentication and the sweeper."""
    words = [name.removesuffix("_id") for name in columns if name != "organization_id"]
    name = "_".join(words[:3] + re.findall(r"'(\w+)'", (where or "").lower())[:1])
    return _index(name, columns, unique, where)


def _index(
    name: str, columns: Iterable[str], unique: bool = False, where: str | None = None
) -> sa.Index:
    condition = None if where is None else sa.text(where)
    return sa.Index(
        name, *columns, unique=unique, postgresql_where=condition, sqlite_where=condition
    )


class Place(NamedTuple):
    """The property and the stay that something concerns."""

    property_id: str | None = None
    reservation_id: str | None = None


class Record:
    id: Col[str]
    organization_id: Col[str]

    table: ClassVar[sa.Table]
    prefix: ClassVar[str]
    noun: ClassVar[str]
    viewed_with: ClassVar[tuple[str, ...]]
    """A reader needs one of these permissions. With none listed, every member may read."""
    indexes: ClassVar[tuple[sa.Index, ...]] = ()
    unlisted: ClassVar[tuple[str, ...]] = ()
    """Columns that mean nothing to a model or an approver."""
    searchable: ClassVar[tuple[str, ...]] = ()
    """Columns whose words `search` finds it by. Change them only with `Transaction.update`."""
    previewed: ClassVar[bool] = True
    """False for bookkeeping, whose changes an approver need not see."""
    previewed_unchanged: ClassVar[tuple[str, ...]] = ()
    """Columns that an approver needs in full beside any change."""
    found_when_deleted: ClassVar[bool] = False
    """Whether a query by id still gives a soft-deleted row, for its history."""
    kinds: ClassVar[dict[str, type["Record"]]] = {}
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(
        cls, table: str, prefix: str, viewed_with: str | tuple[str, ...] = ()
    ) -> None:
        if Record.kinds.setdefault(prefix, cls) is not cls:
            raise TypeError(f"{cls.__name__} repeats the id prefix {prefix!r}")
        cls.prefix = prefix
        cls.noun = re.sub(r"(?<!^)(?=[A-Z])", " ", cls.__name__).lower()
        cls.viewed_with = (viewed_with,) if isinstance(viewed_with, str) else viewed_with
        cls.table = sa.Table(table, metadata)
        cls._defaults = {}
        for name, annotation in (Record.__annotations__ | cls.__annotations__).items():
            if getattr(annotation, "__origin__", None) is Col:
                cls._declare(name, get_args(annotation)[0], vars(cls).get(name, _Options()))
        if any(isinstance(cls.table.c[name].type, Sealed) for name in cls.searchable):
            raise TypeError(f"{cls.__name__} would put a secret in the search index")
        if cls.searchable:
            cls._declare("keywords", str, _Options(default=""))
        cls.table.append_constraint(sa.PrimaryKeyConstraint("organization_id", "id"))
        for each in cls.indexes:
            each.name = sa.quoted_name(f"{table}_by_{each.name}", None)
            cls.table.append_constraint(each)

    @classmethod
    def _declare(cls, name: str, shape: Any, options: _Options) -> None:
        nullable = get_origin(shape) in (Union, UnionType) and NoneType in get_args(shape)
        if nullable:
            shape = reduce(or_, (each for each in get_args(shape) if each is not NoneType))
        declared = sa.Column(name, _column_type(shape, options), nullable=nullable)
        cls.table.append_column(declared)
        setattr(cls, name, declared)
        if options.default is not _REQUIRED or nullable:
            cls._defaults[name] = None if options.default is _REQUIRED else options.default
        if target := options.references:
            # Deferred, so that queued writes may reach the database table by table.
            key = sa.ForeignKeyConstraint(
                ["organization_id", name],
                [f"{target}.organization_id", f"{target}.id"],
                name=f"{cls.table.name}_{name}_fkey",
                deferrable=True,
                initially="DEFERRED",
            )
            cls.table.append_constraint(key)

    @classmethod
    def new(cls, **values: Any) -> Self:
        """A row that is not stored yet."""
        row = cls.__new__(cls)
        row.__dict__ = cls._defaults | values
        if "id" not in values:
            row.__dict__["id"] = new_id(cls.prefix)
        if len(row.__dict__) != len(cls.table.columns):
            wrong = row.__dict__.keys() ^ cls.table.columns.keys()
            raise TypeError(f"{cls.__name__}: missing or unknown columns {sorted(wrong)}")
        if cls.searchable:
            row.__dict__["keywords"] = row.search_words()
        return row

    @classmethod
    def select(cls, *columns: Any) -> sa.Select[Any]:
        """Selects whole rows, or these columns, from the transaction's organization."""
        query: sa.Select[Any] = sa.select(*(columns or [cls.table]))
        return query.select_from(cls.table).where(cls.organization_id == ORG)

    @classmethod
    def update_where(cls, *conditions: sa.ColumnElement[bool]) -> sa.Update:
        return sa.update(cls.table).where(cls.organization_id == ORG, *conditions)

    @classmethod
    def delete_where(cls, *conditions: sa.ColumnElement[bool]) -> sa.Delete:
        return sa.delete(cls.table).where(cls.organization_id == ORG, *conditions)

    @staticmethod
    def kind_of(record_id: str) -> "type[Record] | None":
        return Record.kinds.get(prefix_of(record_id) or "")

    def but(self, **changes: Any) -> Self:
        """A copy with other values. Rows are never changed in place."""
        row = self.__class__.__new__(self.__class__)
        row.__dict__ = self.__dict__ | changes
        return row

    def label(self) -> str:
        """What a person calls it."""
        return str(self.__dict__.get("name") or self.noun)

    def search_words(self) -> str:
        return keywords_of(self.__dict__[name] for name in self.searchable)

    def place(self) -> Place:
        return Place(self.__dict__.get("property_id"), self.__dict__.get("reservation_id"))

    def is_gone(self) -> bool:
        """Soft-deleted rows stay for the record, but operations no longer find them."""
        return self.__dict__.get("deleted_at") is not None

    def hidden_from(self, actor: "Actor") -> bool:
        """Whether this row is private, even to an actor who may view its kind."""
        return False

    def open_to(self, guest: "Confinement") -> bool:
        """Whether a session that this guest started may see it. Closed unless a kind says so."""
        return False

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"


def _column_type(shape: Any, options: _Options) -> sa.types.TypeEngine[Any]:
    if options.sealed:
        return Sealed(shape)
    if isinstance(shape, type) and issubclass(shape, Enum):
        return Choice(shape)
    return _SIMPLE_TYPES[shape]() if shape in _SIMPLE_TYPES else Json(shape)
