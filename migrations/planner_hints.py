"""Tells SQLite's planner what it would learn from the indexes of a large install.

With no statistics it takes an organization for about ten rows, and so reads all of them in place
of using a better index. Fixed figures also give every install the same plans. PostgreSQL gathers
its own.
"""

from collections import defaultdict

from alembic import op

_ROWS, _ROWS_OF_A_PARTIAL_INDEX = 1_000_000, 10_000
_TRUE_OF_MOST_ROWS = ("", "superseded_at IS NULL")
_DISTINCT_VALUES = {
    **dict.fromkeys(("organization_id", "superseded_at"), 1),
    "sandbox": 2,
    **dict.fromkeys(("status", "check_in_state"), 4),
    **dict.fromkeys(("approval_status", "execution_status"), 8),
    **dict.fromkeys(("scope", "source"), 3),
    **dict.fromkeys(("agent_id", "tool_name", "author_id"), 10),
    "id": _ROWS,
}
_OF_ANY_OTHER_COLUMN = 50_000
_INDEXED_COLUMNS = """
    SELECT i.tbl_name, i.name, i.sql, c.name
    FROM sqlite_master i, pragma_index_info(i.name) c
    WHERE i.type = 'index' ORDER BY c.seqno
"""


def create() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        return
    indexes = defaultdict(list)
    for table, index, sql, column in connection.exec_driver_sql(_INDEXED_COLUMNS):
        _, _, condition = (sql or "").partition(" WHERE ")
        indexes[table, index, condition in _TRUE_OF_MOST_ROWS].append(column)
    op.execute("ANALYZE sqlite_master")  # Makes the table of statistics, and gathers none.
    for (table, index, has_most_rows), columns in indexes.items():
        rows = [_ROWS if has_most_rows else _ROWS_OF_A_PARTIAL_INDEX]
        for column in columns:
            rows.append(max(1, rows[-1] // _DISTINCT_VALUES.get(column, _OF_ANY_OTHER_COLUMN)))
        figures = " ".join(map(str, rows))
        op.execute(f"INSERT INTO sqlite_stat1 VALUES ('{table}', '{index}', '{figures}')")
