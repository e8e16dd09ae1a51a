"""The first schema."""

from alembic import op

from domain.db import metadata
from migrations import feed_numbering

revision = "0001"
down_revision = None


def upgrade() -> None:
    import domain.catalog  # noqa: F401

    metadata.create_all(op.get_bind())
    feed_numbering.create()
