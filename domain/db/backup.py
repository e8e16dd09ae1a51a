"""Copies an embedded database while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from domain.db.driver import PATIENCE_SECONDS
from domain.errors import Unavailable


def copy_database(source: Path, target: Path) -> None:
    """The copy is of one moment, and is whole in its one file. Writers go on meanwhile."""
    address = f"{source.resolve().as_uri()}?mode=rw"
    try:
        with (
            closing(sqlite3.connect(address, PATIENCE_SECONDS, uri=True)) as original,
            closing(sqlite3.connect(target)) as copy,
        ):
            original.backup(copy)
    except sqlite3.Error as error:
        raise Unavailable(f"{source} cannot be copied: {error}.") from error
