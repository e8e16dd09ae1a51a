"""Indexes a table's `keywords`: GIN on PostgreSQL, and FTS5 kept up by triggers on SQLite.

Neither needs an extension. The organization is indexed as one more word, and on SQLite the id too.
Both start with an underscore, which no keyword does.
"""

from collections.abc import Iterable, Iterator

from alembic import op

# The cost keeps the planner from calling it for every row in place of using the index.
_VECTOR = """
    CREATE FUNCTION keyword_vector(organization text, keywords text) RETURNS tsvector
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS $$
    BEGIN
        RETURN array_to_tsvector(string_to_array('_' || organization || rtrim(keywords), ' '));
    END $$
"""


def _on_postgres(tables: Iterable[str]) -> Iterator[str]:
    yield _VECTOR
    for table in tables:
        # Every lookup reads the whole list of pending entries, so it is kept short.
        yield f"""
            CREATE INDEX {table}_by_keywords ON {table}
            USING gin (keyword_vector(organization_id, keywords))
            WITH (gin_pending_list_limit = 128)
        """


def _on_sqlite(tables: Iterable[str]) -> Iterator[str]:
    for table in tables:
        index = f"{table}_keywords"
        add = f"""
            INSERT INTO {index}
            VALUES (NEW.id, NEW.keywords, '_' || NEW.organization_id || ' _' || NEW.id);
        """
        remove = f"DELETE FROM {index} WHERE {index} MATCH '_' || OLD.id;"
        yield f"""
            CREATE VIRTUAL TABLE {index} USING fts5(
                id UNINDEXED, keywords, owners,
                tokenize="ascii tokenchars '_'", detail=none, columnsize=0
            )
        """
        yield f"CREATE TRIGGER {index}_add AFTER INSERT ON {table} BEGIN {add} END"
        yield f"CREATE TRIGGER {index}_remove AFTER DELETE ON {table} BEGIN {remove} END"
        yield f"""
            CREATE TRIGGER {index}_change AFTER UPDATE OF keywords ON {table}
            WHEN NEW.keywords IS NOT OLD.keywords BEGIN {remove} {add} END
        """


def create(tables: Iterable[str]) -> None:
    statements = _on_sqlite if op.get_bind().dialect.name == "sqlite" else _on_postgres
    for statement in statements(tables):
        op.execute(statement)


def copy_keywords(table: str) -> None:
    """For a table of wide rows, whose keywords SQLite can then count through twice as fast.

    PostgreSQL would refuse an entry over 2.7 kB, and scans in parallel anyway.
    """
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"CREATE INDEX {table}_keywords_alone ON {table} (organization_id, keywords)")
