"""Storage. This package and the migrations are the only code that names a SQL dialect."""

from domain.db.database import Database
from domain.db.records import (
    ORG,
    Col,
    Place,
    Record,
    column,
    index,
    index_of_rarities,
    metadata,
    reference,
    sealed,
    unscoped_index,
)
from domain.db.transaction import Change, Transaction

__all__ = [
    "ORG",
    "Change",
    "Col",
    "Database",
    "Place",
    "Record",
    "Transaction",
    "column",
    "index",
    "index_of_rarities",
    "metadata",
    "reference",
    "sealed",
    "unscoped_index",
]
