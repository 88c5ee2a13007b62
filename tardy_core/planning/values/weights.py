"""Reads each row's weight, and the cells that say yes or no."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from tardy_core.model.instance import MAX_TOTAL_WEIGHT
from tardy_core.planning.reading import Mark
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.numbers import Scale, read_decimals

_CURRENCY = r"^(?:\p{Sc}|EUR|USD|GBP|CHF) ?| ?(?:\p{Sc}|EUR|USD|GBP|CHF)$"
_YES = ["yes", "y", "true", "t", "1", "x", "✓", "✔", "required", "ja", "j", "wahr", "oui", "vrai"]
_NO = ["no", "n", "false", "f", "0", "optional", "nein", "falsch", "non", "faux"]


def read_weights(
    column: Column, mark: Mark | None, words: Mapping[str, object]
) -> tuple[pl.Series, Scale]:
    """The weights in ticks, null where a cell is empty, and their scale; `words` is `--weights`."""
    text = column.text.str.replace_all(_CURRENCY, "").str.replace(r"^(\p{Sc})?-(\p{Sc})", "-")
    if words:
        known = _word(Column.of_option("--weights", list(words)).text)
        numbers = Column.of_option("--weights", list(words.values())).text
        meant = dict(zip(known, numbers.str.replace(r"^\d+\.\d+$", "${0}e0"), strict=True))
        if known.str.contains(r"^\d+$").any():  # A rank left out must not pass for a weight.
            column.refuse(~_word(column.text).is_in(known.implode()), "--weights gives it none")
        text = _word(column.text).replace_strict(meant, default=text, return_dtype=pl.String)
    amounts = read_decimals(replace(column, text=text), mark)
    column.refuse(
        column.text.is_not_null() & amounts["value"].is_null(),
        "a weight is a number; give words theirs with --weights High=5,Normal=2,Low=1",
    )
    scale = Scale.of([amounts], MAX_TOTAL_WEIGHT // 2)
    weights = scale.to_ticks(amounts, column)
    column.refuse(weights < 0, "a weight cannot be negative")
    return weights, scale


def read_flags(column: Column, *, meaning: bool = True) -> pl.Series:
    """Which cells say yes, or no if that is the `meaning` asked for; an empty one says neither."""
    said = yes_or_no(column)
    column.refuse(said.is_null() & column.optional().text.is_not_null(), "write yes or no")
    return (said == meaning).fill_null(False)


def yes_or_no(column: Column) -> pl.Series:
    """True for yes, false for no, and null for any other cell."""
    meant = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
    return column.by_distinct(
        lambda cells: _word(cells).replace_strict(meant, default=None).to_frame("said")
    )["said"]


def _word(text: pl.Series) -> pl.Series:
    return (
        text.str.to_lowercase().str.strip_chars_end(".!").str.replace(r"^(\d+)[.,]0+(?:e0)?$", "$1")
    )
