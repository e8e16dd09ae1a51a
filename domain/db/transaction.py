"""Reads and writes one organization's records.

Writes queue, and go out table by table when a query needs them or the transaction commits, so
that like statements share a round trip. Code that reads always sees what it wrote.
"""

from collections.abc import AsyncIterator, Container, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import groupby
from typing import Any, NamedTuple, TypeVar, cast

import sqlalchemy as sa

from domain.cache import memoized
from domain.db.link import Link
from domain.db.records import ORG, Record
from domain.db.statements import Compiled, Params, Statement
from domain.errors import NotFound

R = TypeVar("R", bound=Record)
_Key = tuple[type[Record], str]


class Change(NamedTuple):
    """One row before and after a write. None is a row that does not exist."""

    before: Record | None
    after: Record | None


class _Write(NamedTuple):
    table: str
    statement: Compiled
    params: Params


class NeedsSavepoints(Exception):
    """A step failed after some of its writes went out. Run the transaction again, with care."""


class Transaction:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._known: dict[_Key, Record | None] = {}
        self._locked: set[_Key] = set()
        self._queue: list[_Write] = []
        self._changes: list[Change] = []
        self._flushes = 0
        self.is_rehearsal = False
        self.uses_savepoints = False
        self.outbox: list[object] = []
        """What to announce once this commits. A step that is undone takes its items back."""

    # Rows by id

    async def find(self, kind: type[R], record_id: str | None, *, lock: bool = False) -> R | None:
        if record_id is None:
            return None
        key = (kind, record_id)
        if key not in (self._locked if lock else self._known):
            await self.preload(kind, [record_id], lock=lock)
        return cast("R | None", self._known[key])

    async def get(self, kind: type[R], record_id: str, *, lock: bool = False) -> R:
        """With `lock`, other transactions wait to change or lock the row until this one ends."""
        record = await self.find(kind, record_id, lock=lock)
        if record is None:
            raise NotFound(f"There is no such {kind.noun}.")
        return record

    async def get_all(self, kind: type[R], ids: Iterable[str], *, lock: bool = False) -> list[R]:
        """Those that exist, in the order asked for."""
        ids = list(ids)
        await self.preload(kind, ids, lock=lock)
        return [cast(R, record) for each in ids if (record := self._known[kind, each])]

    def already_read(self, kind: type[R], record_id: str) -> R | None:
        return cast("R | None", self._known.get((kind, record_id)))

    async def preload(self, kind: type[R], ids: Iterable[str], *, lock: bool = False) -> None:
        """Reads many rows in one round trip, so that `find` and `get` need none."""
        have = self._locked if lock else self._known
        if not (missing := {each for each in ids if (kind, each) not in have}):
            return
        # One lookup for each id. Given a list, a planner with no statistics reads the whole table.
        keys = [{"key": each} for each in sorted(missing)]
        found = await self.all_for_each(kind, _select(kind, lock), keys)
        by_id = {record.id: record for record in found}
        self._known.update(((kind, each), by_id.get(each)) for each in missing)
        if lock:
            self._locked.update((kind, each) for each in missing)

    # Queries

    async def all(self, kind: type[R], query: Statement, /, **params: Any) -> list[R]:
        return await self.all_for_each(kind, query, [params])

    async def first(self, kind: type[R], query: Statement, /, **params: Any) -> R | None:
        return next(iter(await self.all(kind, query, **params)), None)

    async def rows(self, query: Statement, /, **params: Any) -> Sequence[Sequence[Any]]:
        return await self.rows_for_each(query, [params])

    async def values(self, query: Statement, /, **params: Any) -> list[Any]:
        """The first column of each row."""
        return [row[0] for row in await self.rows(query, **params)]

    async def value(self, query: Statement, /, **params: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(await self.values(query, **params)), None)

    async def rows_for_each(
        self, query: Statement, params: Sequence[Params]
    ) -> Sequence[Sequence[Any]]:
        """Runs the query for each set of parameters, in one round trip, and joins the rows."""
        compiled = self._link.compile(query)
        if any(write.table in compiled.tables for write in self._queue):
            await self.flush(compiled.tables)
        return await self._link.send(compiled, params)

    async def all_for_each(
        self, kind: type[R], query: Statement, params: Sequence[Params]
    ) -> list[R]:
        columns = self._link.compile(query).columns
        records = []
        for row in await self.rows_for_each(query, params):
            record = kind.__new__(kind)
            record.__dict__ = dict(zip(columns, row, strict=True))
            records.append(record)
        return records

    # Writes

    def insert(self, kind: type[R], /, **values: Any) -> R:
        return self.add(kind.new(organization_id=self._link.organization_id, **values))

    def add(self, record: R) -> R:
        kind = type(record)
        self._write(_insert(kind), record.__dict__, Change(None, record))
        self._locked.add((kind, record.id))
        return record

    def update(self, record: R, /, **changes: Any) -> R:
        """Gives the changed row. Lock a row first if the changes depend on what it holds."""
        before = cast(R, self._known.get((type(record), record.id)) or record)
        if not changes.keys().isdisjoint(record.searchable):
            changes["keywords"] = before.but(**changes).search_words()
        after = before.but(**changes)
        if changes:
            statement = _update(type(record), tuple(changes))
            self._write(statement, {"key": record.id, **changes}, Change(before, after))
        return after

    def delete(self, record: Record) -> None:
        self._write(_delete(type(record)), {"key": record.id}, Change(record, None))

    def foresee(self, record: R, /, **changes: Any) -> R:
        """Tells a preview what an outside call is going to change. Nothing is written."""
        after = record.but(**changes)
        self._changes.append(Change(record, after))
        return after

    def queue(self, statement: sa.Insert | sa.Update | sa.Delete, /, **params: Any) -> None:
        """Queues a statement of your own, which must do no more if repeated than if run once.

        Rows already read by id do not show its effect. A `key` parameter gives the lock order.
        """
        self._link.require_connection()
        if not self.is_rehearsal:
            table = cast(sa.Table, statement.table).name
            self._queue.append(_Write(table, self._link.compile(statement), params))

    async def run(self, statement: Statement, /, **params: Any) -> Sequence[Sequence[Any]]:
        """Runs a writing statement of your own now, and gives what it returns."""
        self._link.require_connection()
        if self.is_rehearsal:
            return []
        await self.flush()
        self._flushes += 1
        self._known.clear()
        self._locked.clear()
        return await self._link.send(self._link.compile(statement), [params])

    async def flush(self, tables: Container[str] | None = None) -> None:
        """Sends the queued writes, or only those to these tables."""
        queue, self._queue = self._queue, []
        if tables is not None:
            self._queue = [write for write in queue if write.table not in tables]
            queue = [write for write in queue if write.table in tables]
        self._flushes += bool(queue)
        queue.sort(key=lambda write: write.table)
        for statement, writes in groupby(queue, lambda write: write.statement):
            params = [write.params for write in writes]
            params.sort(key=lambda each: each.get("key", ""))  # One lock order, so no deadlock.
            await self._link.send(statement, [each for each, _ in groupby(params)])

    def _write(
        self, statement: sa.Insert | sa.Update | sa.Delete, params: Params, change: Change
    ) -> None:
        self.queue(statement, **params)
        record = cast(Record, change.after or change.before)
        self._known[type(record), record.id] = change.after
        self._changes.append(change)

    # Steps that can be taken back

    @contextmanager
    def rehearsal(self) -> Iterator[list[Change]]:
        """Nothing inside takes effect. At the end, the list holds what would have changed."""
        changes: list[Change] = []
        first_change, first_item = len(self._changes), len(self.outbox)
        was_rehearsal, self.is_rehearsal = self.is_rehearsal, True
        try:
            yield changes
            changes += self._changes[first_change:]
        finally:
            self.is_rehearsal = was_rehearsal
            self._forget(first_change, first_item)

    @asynccontextmanager
    async def step(self) -> AsyncIterator[None]:
        """If the block raises, its writes are undone and the transaction can go on."""
        if self.uses_savepoints:
            await self.flush()
            await self._link.execute("SAVEPOINT step")
        first_change, first_item = len(self._changes), len(self.outbox)
        first_write, flushes = len(self._queue), self._flushes
        try:
            yield
            if self.uses_savepoints:
                await self.flush()
                await self._link.execute("RELEASE SAVEPOINT step")
        except Exception as error:
            if self.uses_savepoints:
                await self._link.execute("ROLLBACK TO SAVEPOINT step")
                await self._link.execute("RELEASE SAVEPOINT step")
                self._locked.clear()
            elif self._flushes != flushes:
                raise NeedsSavepoints from error
            del self._queue[first_write:]
            self._forget(first_change, first_item)
            raise

    def _forget(self, first_change: int, first_item: int) -> None:
        for before, after in reversed(self._changes[first_change:]):
            record = cast(Record, before or after)
            self._known[type(record), record.id] = before
        del self._changes[first_change:], self.outbox[first_item:]


@memoized
def _select(kind: type[Record], lock: bool) -> sa.Select[Any]:
    query = kind.select().where(kind.id == sa.bindparam("key"))
    return query.with_for_update(key_share=True) if lock else query


def _parameters(kind: type[Record], names: Iterable[str]) -> dict[str, Any]:
    return {name: sa.bindparam(name, type_=kind.table.c[name].type) for name in names}


@memoized
def _insert(kind: type[Record]) -> sa.Insert:
    values = _parameters(kind, kind.table.columns.keys()) | {"organization_id": ORG}
    return sa.insert(kind.table).values(values)


@memoized
def _update(kind: type[Record], names: tuple[str, ...]) -> sa.Update:
    return kind.update_where(kind.id == sa.bindparam("key")).values(_parameters(kind, names))


@memoized
def _delete(kind: type[Record]) -> sa.Delete:
    return kind.delete_where(kind.id == sa.bindparam("key"))
