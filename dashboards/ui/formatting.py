"""Formats a query's values for people to read. A column's name says what its numbers are."""

import re
from datetime import datetime

import pyarrow as pa

SHOWN_ROWS = 100
"""The most rows that are shown under a chart."""

_SHARE = re.compile(r"gap|share|accuracy")
_UNITS = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))


def format_cell(column: str, value: object, decimals: int = 0) -> str:
    """One value as text. `decimals` is for numbers that are neither shares nor times."""
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if _SHARE.search(column):
            return f"{value:.1%}"
        case float() if column.endswith(("time", "seconds")):
            return _time(value)
        case float():
            return f"{value:,.{decimals}f}"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
    return str(value)


def format_columns(rows: pa.Table) -> list[list[str]]:
    """The cells of each column, whose numbers all have as many decimals as any needs."""
    columns = []
    for name, values in rows.to_pydict().items():
        fractions = (f"{each:.4f}".partition(".")[2] for each in values if isinstance(each, float))
        decimals = max((len(fraction.rstrip("0")) for fraction in fractions), default=0)
        columns.append([format_cell(name, value, decimals) for value in values])
    return columns


def as_text(rows: pa.Table) -> str:
    """The first rows in aligned columns, which a browser lays out far faster than a table."""
    shown = zip(rows.column_names, format_columns(rows[:SHOWN_ROWS]), strict=True)
    columns = [[name, *cells] for name, cells in shown]
    widths = [max(map(len, column)) for column in columns]
    lines = ["  ".join(map(str.ljust, line, widths)) for line in zip(*columns, strict=True)]
    more = [f"… and {len(rows) - SHOWN_ROWS:,} more, in the CSV file"] * (len(rows) > SHOWN_ROWS)
    return "\n".join(lines + more)


def _time(seconds: float) -> str:
    size, unit = next((each for each in _UNITS if seconds >= each[0]), _UNITS[-1])
    count = seconds / size
    return f"{count:,.{0 if count >= 10 else 1}f} {unit}"
