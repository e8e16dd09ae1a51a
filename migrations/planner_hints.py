"""Tells SQLite's planner what it would learn from a large table of reservations.

With no statistics it takes an organization for about ten rows, and so reads every stay in place of
using the indexes on dates. PostgreSQL gathers its own.
"""

from alembic import op

_ROWS_FOR_EACH_KEY = {
    "sqlite_autoindex_reservations_1": "200000 200000 1",
    "reservations_by_status_id": "200000 50000 50000 1",
    "reservations_by_check_in_state_id": "200000 50000 50000 1",
}


def create() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("ANALYZE sqlite_master")  # Makes the table of statistics, and gathers none.
        for index, rows in _ROWS_FOR_EACH_KEY.items():
            op.execute(f"INSERT INTO sqlite_stat1 VALUES ('reservations', '{index}', '{rows}')")
