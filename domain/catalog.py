"""Importing this module defines every table, operation and list."""

import importlib
import pkgutil

import domain
from domain.operations.definition import OPERATIONS, TOOLS
from domain.operations.listing import LISTINGS

__all__ = ["LISTINGS", "OPERATIONS", "TOOLS"]

for _module in pkgutil.walk_packages(domain.__path__, "domain."):
    if not _module.name.startswith("domain.db."):
        importlib.import_module(_module.name)
