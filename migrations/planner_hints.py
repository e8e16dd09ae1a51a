"""Tells SQLite's planner what it would learn from the indexes of a large install.

With no statistics it takes an organization for about ten rows, and so reads all of them in place
of using a better index. Fixed figures also give every install the same plans. PostgreSQL gathers
its own.
"""

from collections import defaultdict

from alembic import op

_ROWS, _ROWS_OF_A_PARTIAL_INDEX = 1_000_000, 10_000
_DISTINCT_VALUES = {
    "organization_id": 1,
    "sandbox": 2,
    **dict.fromkeys(("status", "check_in_state", "approval_status", "execution_status"), 4),
    **dict.fromkeys(("scope", "source"), 3),
    **dict.fromkeys(("agent_id", "tool_name", "author_id"), 10),
    "id": _ROWS,
}
_OF_ANY_OTHER_COLUMN = 50_000
_INDEXED_COLUMNS = """
    SELECT t.name, i.name, i.partial, c.name
    FROM sqlite_master t, pragma_index_list(t.name) i, pragma_index_info(i.name) c
    WHERE t.type = 'table' ORDER BY c.seqno
"""


def create() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        return
    indexes = defaultdict(list)
    for table, index, is_partial, column in connection.exec_driver_sql(_INDEXED_COLUMNS):
        indexes[table, index, is_partial].append(column)
    op.execute("ANALYZE sqlite_master")  # Makes the table of statistics, and gathers none.
    for (table, index, is_partial), columns in indexes.items():
        rows = [_ROWS_OF_A_PARTIAL_INDEX if is_partial else _ROWS]
        for column in columns:
            rows.append(max(1, rows[-1] // _DISTINCT_VALUES.get(column, _OF_ANY_OTHER_COLUMN)))
        figures = " ".join(map(str, rows))
        op.execute(f"INSERT INTO sqlite_stat1 VALUES ('{table}', '{index}', '{figures}')")
