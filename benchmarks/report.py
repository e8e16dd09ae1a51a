"""Collects figures, and lays them out as tables with a column for each database."""

import sys
from collections import defaultdict
from statistics import quantiles


def p95(values):
    return quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0]


def ms(seconds):
    return f"{seconds * 1000:,.{int(seconds < 0.01)}f} ms"


def megabytes(size):
    return f"{size / 10**6:,.0f} MB"


class Report:
    def __init__(self):
        self._tables = defaultdict(lambda: defaultdict(dict))

    def add(self, table, work, goal, column, figure):
        self._tables[table][work, goal][column] = figure
        print(f"{column}: {work}: {figure}", file=sys.stderr)

    def has(self, table):
        return table in self._tables

    def markdown(self):
        return "\n".join(_table(title, rows) for title, rows in self._tables.items())


def _table(title, rows):
    columns = list(dict.fromkeys(column for figures in rows.values() for column in figures))
    lines = [["Work", "Goal", *columns], ["---"] * (2 + len(columns))]
    lines += [[*row, *(figures.get(each, "") for each in columns)] for row, figures in rows.items()]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
