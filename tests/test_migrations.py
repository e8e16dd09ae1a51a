"""The migrations build exactly the tables that the Record classes declare."""

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

import migrations
from domain import catalog  # noqa: F401 (defines every table)
from domain.db import metadata


def is_declared_by_a_record(name, *_):
    return "_keywords" not in (name or "")


async def test_a_migrated_database_matches_the_records(database_url):
    def differences(connection):
        options = {"include_name": is_declared_by_a_record, "compare_type": True}
        return compare_metadata(MigrationContext.configure(connection, opts=options), metadata)

    assert await migrations.exclusively(database_url, differences) == []


async def test_partial_indexes_have_the_declared_conditions(tmp_path):
    """Alembic's comparison overlooks them."""

    def indexes(connection):
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
        rows = connection.execute(sa.text(query))
        return {sql for name, sql in rows if is_declared_by_a_record(name)}

    migrated, declared = (f"sqlite:///{tmp_path / name}" for name in ("migrated", "declared"))
    await migrations.upgrade(migrated)
    await migrations.exclusively(declared, metadata.create_all)

    found = await migrations.exclusively(migrated, indexes)
    assert found == await migrations.exclusively(declared, indexes)
    assert any("WHERE" in each for each in found)


def test_the_known_head_is_the_newest_revision():
    assert ScriptDirectory(migrations.__path__[0]).get_current_head() == migrations.HEAD
