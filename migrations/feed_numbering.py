"""Numbers each feed row from its organization's counter.

On PostgreSQL the trigger is deferred, so the counter's row is locked only inside COMMIT. A plain
sequence would let a later number commit first, and a reader would skip the earlier one.
"""

from alembic import op

_POSTGRES = (
    """
    CREATE FUNCTION number_feed_row() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE taken bigint;
    BEGIN
        UPDATE feed_heads SET position = position + 1
        WHERE organization_id = NEW.organization_id AND id = NEW.organization_id
        RETURNING position INTO STRICT taken;
        UPDATE feed SET position = taken
        WHERE organization_id = NEW.organization_id AND id = NEW.id;
        RETURN NULL;
    END $$
    """,
    """
    CREATE CONSTRAINT TRIGGER number_feed_row AFTER INSERT ON feed
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION number_feed_row()
    """,
)
_SQLITE = (
    """
    CREATE TRIGGER number_feed_row AFTER INSERT ON feed BEGIN
        UPDATE feed_heads SET position = position + 1 WHERE organization_id = NEW.organization_id;
        UPDATE feed SET position = (
            SELECT position FROM feed_heads WHERE organization_id = NEW.organization_id
        ) WHERE organization_id = NEW.organization_id AND id = NEW.id;
    END
    """,
)


def create() -> None:
    for statement in _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRES:
        op.execute(statement)
