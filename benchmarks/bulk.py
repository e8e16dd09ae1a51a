"""Loads many copies of a real row straight into the database, each with some values changed."""

import sqlite3
from contextlib import asynccontextmanager, closing
from functools import partial

import asyncpg

from domain.db import Database
from domain.db.cipher import Cipher
from domain.db.database import sqlite_path
from domain.db.keywords import keywords_of
from domain.db.types import Converted
from tests.support.processes import ENCRYPTION_KEY


class Loader:
    def __init__(self, database, write):
        self._database, self._write = database, write

    async def newest(self, kind, *conditions):
        query = kind.select().where(*conditions).order_by(kind.id.desc()).limit(1)
        [organization] = await self._database.unscoped().values(
            kind.table.select().with_only_columns(kind.organization_id).limit(1)
        )
        return await self._database.reader(organization).first(kind, query)

    async def copy(self, template, changes):
        columns = template.table.columns
        storers = {each.name: self._storer(each.type) for each in columns}
        places = {name: place for place, name in enumerate(storers)}

        def stored(name, value):
            store = storers[name]
            return store(value) if store and value is not None else value

        def rows():
            original = [stored(name, getattr(template, name)) for name in storers]
            for changed in changes:
                if template.searchable:
                    texts = (changed.get(n, getattr(template, n)) for n in template.searchable)
                    changed["keywords"] = keywords_of(texts)
                row = original.copy()
                for name, value in changed.items():
                    row[places[name]] = stored(name, value)
                yield row

        await self._write(template.table.name, list(storers), rows())

    def _storer(self, column_type):
        dialect, cipher = self._database.driver.dialect.name, self._database.cipher
        pair = isinstance(column_type, Converted) and column_type.converters(dialect, cipher)
        return pair[0] if pair else None


@asynccontextmanager
async def loading(url):
    """References go unchecked, which halves the time. Whoever loads must get them right."""
    with closing(Database(url, Cipher(ENCRYPTION_KEY))) as database:
        if path := sqlite_path(url):
            with closing(sqlite3.connect(path, 60)) as raw:
                raw.execute("PRAGMA cache_size = -1000000")
                yield Loader(database, partial(_insert, raw))
                raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return
        raw = await asyncpg.connect(url, server_settings={"session_replication_role": "replica"})
        try:
            yield Loader(database, partial(_copy, raw))
            await raw.execute("VACUUM ANALYZE")  # As autovacuum would have, long since.
            await raw.execute("CHECKPOINT")
        finally:
            await raw.close()


async def _insert(raw, table, columns, rows):
    names, marks = ", ".join(f'"{each}"' for each in columns), ", ".join("?" * len(columns))
    with raw:
        raw.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", rows)


async def _copy(raw, table, columns, rows):
    await raw.copy_records_to_table(table, columns=columns, records=rows)
