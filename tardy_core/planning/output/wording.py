"""Formats what both solvers' reports share: lines and columns for a terminal, and the verdict."""

from collections.abc import Sequence

import polars as pl

from tardy_core.model.result import Outcome
from tardy_core.planning.tables.table import printable

_MOST_NAMED = 5
_WIDEST = 40
"""A column is padded to at most this many characters."""


def counted(count: int, noun: str) -> str:
    """As in "1 job" and "1,200 jobs"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: pl.Series) -> str:
    """The first few names, and how many more there are."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names.head(_MOST_NAMED)) + (f" and {more:,} more" if more > 0 else "")


def verdict(
    measure: str, result: Outcome, proven: bool, objective: str, bound: str, excess: str
) -> str:
    """How good the schedule is.

    `measure` names the objective. `objective`, `bound` and `excess`, their difference, are written
    in the user's unit.
    """
    value, took = f"{measure}: {objective}", f"{result.seconds:.2f} s"
    if proven:
        return f"{value}. Proven best: this is optimal ({took})."
    cut_short = "; more time may help" if result.timed_out else ""
    return (
        f"{value}. At most {excess} above the best, as no schedule has under "
        f"{bound} ({took}{cut_short})."
    )


def aligned(table: pl.DataFrame) -> str:
    """The cells in columns under their headers."""
    padded = []
    for cells in table:
        text = printable(pl.lit(pl.concat([pl.Series([cells.name]), cells.fill_null("")])))
        padded.append(text.str.pad_end(text.str.len_chars().max().clip(upper_bound=_WIDEST)))
    return joined(
        pl.select(pl.concat_str(padded, separator="  ").str.strip_chars_end()).to_series()
    )


def joined(lines: pl.Series | Sequence[str]) -> str:
    """One text of these lines, harmless to a terminal."""
    return str(pl.select(printable(pl.lit(pl.Series(lines))).str.join("\n")).item())
