"""The first schema."""

from alembic import op

from domain.db import metadata
from migrations import feed_numbering, keyword_index, planner_hints

revision = "0001"
down_revision = None


def upgrade() -> None:
    import domain.catalog  # noqa: F401

    metadata.create_all(op.get_bind())
    feed_numbering.create()
    planner_hints.create()
    keyword_index.create(name for name, table in metadata.tables.items() if "keywords" in table.c)
