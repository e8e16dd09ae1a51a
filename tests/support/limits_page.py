"""Writes the table in docs/limits.md from domain/limits.py."""

import ast
import inspect
from itertools import pairwise
from pathlib import Path

from domain import limits

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
HEAD = "| What | Limit | Unit |\n|---|---:|---|\n"


def current_page():
    """The table ends the page. The text above it is written by hand."""
    return PAGE.read_text().partition(HEAD)[0] + HEAD + "".join(_rows())


def _rows():
    for statement, following in pairwise(ast.parse(inspect.getsource(limits)).body):
        if isinstance(statement, ast.Assign):
            name = statement.targets[0].id
            unit = name.rpartition("_")[2].lower() if name.endswith(("BYTES", "CHARACTERS")) else ""
            meaning = " ".join(following.value.value.split())
            yield f"| {meaning} | {getattr(limits, name):,} | {unit} |\n"


if __name__ == "__main__":
    PAGE.write_text(current_page())
