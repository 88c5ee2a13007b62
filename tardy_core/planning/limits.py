"""Refuses tables and charts that are too large."""

from tardy_core.errors import InputError

MAX_JOBS = 1_000_000
MAX_ROWS = 2**20
"""With titles and empty rows; as many as a worksheet has."""
MAX_CELLS = 50_000_000
MAX_COLUMNS = 2_000
MAX_MEGABYTES = 256
MAX_UNPACKED_MEGABYTES = 1_024
"""A text that cells share counts once for each of them."""
MAX_ROW_CHARACTERS = 10_000_000
"""In delimited text, where a row must be split before its columns can be counted."""
MAX_VALUES = 25_000_000
"""In JSON or a benchmark file, which must be parsed before its shape is known."""
MAX_PAIRS = 5_000_000
"""Of a row and a machine, where each machine needs a window or a period of its own."""
MAX_FAMILIES = 2_000
MAX_CHANGEOVERS = 25_000_000
"""Machines times families squared, where the changeovers differ by machine."""
MAX_CHARTED = 50_000
"""Jobs, or a flow shop's operations."""


def check_limit(name: str, count: float, limit: int, what: str) -> None:
    """Refuse the file or chart `name` if its `count` of `what`, such as rows, is past the limit."""
    if count > limit:
        raise InputError(f"{name} is past the limit of {limit:,} {what}; split it")


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse the table `name` if it is too long, too wide or too large as a whole."""
    if rows > MAX_ROWS:
        check_limit(name, rows, MAX_JOBS, "rows")
    check_limit(name, columns, MAX_COLUMNS, "columns")
    check_limit(name, rows * columns, MAX_CELLS, "cells")


def check_unpacked(name: str, size: int) -> None:
    """Refuse the file `name` if it unpacks to a `size`, in bytes, that is past the limit."""
    check_limit(name, size / 2**20, MAX_UNPACKED_MEGABYTES, "MB unpacked")


def check_chart(count: int, what: str = "jobs") -> None:
    """Refuse a chart of `count` jobs, or of `what` else, that a browser could not draw."""
    check_limit("the chart", count, MAX_CHARTED, what)
