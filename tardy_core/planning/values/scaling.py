"""Puts columns of numbers and lengths of time on one exact scale of integers."""

from collections.abc import Mapping
from fractions import Fraction

import polars as pl

from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_SPAN
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.clocks import NumberClock
from tardy_core.planning.values.durations import Lengths
from tardy_core.planning.values.numbers import Scale
from tardy_core.planning.values.units import NAMES, UNEVEN, words


def on_one_clock(
    cells: Mapping[str, Lengths], units: Mapping[str, Fraction | None], shown: Fraction | None
) -> tuple[NumberClock, dict[str, pl.Series], tuple[str, ...]]:
    """The clock, each column in its ticks, and any note on the unit.

    Bare numbers are in their column's entry of `units`, and results are to be in the unit `shown`.
    """
    columns = {key: each.column for key, each in cells.items()}
    convert = len(set(units.values())) > 1 or any(each.any_spelled for each in cells.values())
    for column in columns.values():
        if (shown or convert) and UNEVEN & set(words(column.name)):
            raise InputError(f"the unit of {column.name} has no fixed length; use weeks or less")
    amounts = {
        key: each.seconds(units[key]) if convert else each.bare for key, each in cells.items()
    }
    scale = Scale.of(list(amounts.values()), MAX_SPAN // 2)
    ticks = to_ticks(scale, amounts, columns)
    due_on_a_clock = "due" in columns and columns["due"].text.str.contains(":").any()
    if convert and (shown is None or due_on_a_clock):
        return NumberClock(scale, hours_and_minutes=True), ticks, ()
    if convert and shown:
        scale = Scale(scale.ticks * shown)
    notes = (f"Times are in {NAMES[shown].split()[0]}.",) if shown else ()
    return NumberClock(scale), ticks, notes


def to_ticks(
    scale: Scale, amounts: Mapping[str, pl.DataFrame], columns: Mapping[str, Column]
) -> dict[str, pl.Series]:
    """Each column's amounts in ticks; of what does not fit, only due dates are rounded up."""
    return {
        key: scale.to_ticks(each, columns[key], up=key == "due") for key, each in amounts.items()
    }
