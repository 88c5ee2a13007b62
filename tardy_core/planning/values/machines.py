"""Reads the machines' names, and which of them a cell lists: `L1`, `L1;L2`, or empty for any."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_MACHINES
from tardy_core.planning.limits import MAX_PAIRS, check_limit
from tardy_core.planning.tables.table import Column, printable, tidy_names

_SEPARATORS = r"\s*(?:[;,|\n]|\s(?:or|oder)\s)[;,|\s]*"
_EVERY = r"(?i)(?:^|;)(?:any(?: machine)?|all|alle|beliebig|tb[acd]|unassigned|\*|\?+)(?:;|$)"
_JOINERS = r"(?i)\s*[/+&]\s*|\s+(?:and|und|or)\s+"
_MOST_NAMED = 20
"""A message lists at most so many machines."""


def name_key(text: pl.Series) -> pl.Series:
    """What is alike in two spellings of a machine or a family: all but case and spaces."""
    return _plain(text).str.to_lowercase().str.replace_all(r"\s", "")


@dataclass(frozen=True)
class Machines:
    """The `names` of the machines, in the instance's order. A lone machine need have none."""

    names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.names) or 1

    def named(self, machine: pl.Series) -> pl.Series:
        """The name of each of these machines; one with no name is number 1."""
        return pl.Series(machine.name, self.names or ("1",)).gather(machine)

    def listed(self, column: Column) -> pl.Series:
        """For each cell, the machines that it names; null stands for all of them."""
        keys = name_key(pl.Series(self.names or _names_in(column).head(1), dtype=pl.String))

        def read(cells: pl.Series) -> pl.DataFrame:
            lists = _split(replace(column, text=cells), keyed=True)
            each = lists.to_frame("key").with_row_index().explode("key").unique()
            number = pl.col("key").replace_strict(keys, range(len(keys)), default=None)
            each = each.with_columns(machine=number.cast(pl.Int64)).sort("index", "machine")
            found = each.group_by("index", maintain_order=True).agg("machine")
            return found.select(pl.when(lists.is_not_null()).then("machine"))

        lists = column.by_distinct(read)["machine"]
        known = ", ".join(self.names[:_MOST_NAMED]) + ", …" * (len(self.names) > _MOST_NAMED)
        column.refuse(
            lists.list.drop_nulls().list.len() < lists.list.len(),
            f"the machines are {known}; --machines names them all"
            if self.names
            else "the jobs have one machine; name several in a Machine column, or with --machines",
        )
        return pl.select(pl.when(lists.list.len() < len(self)).then(lists)).to_series()

    def each(self, column: Column | None, size: int) -> pl.DataFrame:
        """Each `row` of so many, once for every `machine` that the column, if any, gives it."""
        lists = pl.lit(None, pl.List(pl.Int64)) if column is None else self.listed(column)
        rows = pl.DataFrame({"row": pl.int_range(size, eager=True)}).with_columns(machine=lists)
        return one_by_one(rows, len(self), column.source if column else "the table")


def repeats(pairs: pl.DataFrame) -> pl.Series:
    """Of the pairs that `Machines.each` gave, the rows whose machine an earlier row has."""
    return pairs.filter(~pl.col("machine").is_first_distinct())["row"]


def one_by_one(rows: pl.DataFrame, count: int, source: str) -> pl.DataFrame:
    """Each row once for each `machine` in its list, where null is all `count` of them."""
    pairs = int(rows["machine"].list.len().cast(pl.Int64).fill_null(count).sum())
    check_limit(source, pairs, MAX_PAIRS, "pairs of a row and a machine")
    every = pl.lit(list(range(count)), pl.List(pl.Int64))
    return rows.with_columns(pl.col("machine").fill_null(every)).explode("machine")


def read_machines(option: int | str | Sequence[str] | None, column: Column | None) -> Machines:
    """The machines that `--machines` counts or names, or else those that the column names."""
    found = pl.Series(dtype=pl.String) if column is None else _names_in(column)
    if column is not None and option is None:
        check_limit(f"{column.source}: {column.name}", len(found), MAX_MACHINES, "machines")
        _check_distinct(column, found)
    if option is None:
        return Machines(tuple(sorted(found, key=_in_natural_order)))
    if isinstance(option, int | str) and re.fullmatch(r"\s*[-+]?[\d.]+\s*", str(option)):
        count = _count(str(option).strip())
        if len(found) == count and not found.str.contains(r"^\d+$").any():
            return read_machines(None, column)
        return Machines(tuple(str(number + 1) for number in range(count)))
    text = option if isinstance(option, str) else ",".join(map(str, option))  # type: ignore[arg-type]
    given = Column.of_option("--machines", [text])
    names = _split(given).explode().drop_nulls()
    given.refuse(
        pl.Series([not 0 < len(names) <= MAX_MACHINES or name_key(names).is_duplicated().any()]),
        f"give a number, or from 1 to {MAX_MACHINES:,} names that differ, as in L1,L2",
    )
    return Machines(tuple(names))


def _check_distinct(column: Column, names: pl.Series) -> None:
    """Refuse a name that would add a machine which the shop may not have: L1/L2, or L-01 by L1."""
    spelt: dict[tuple[str, ...], str] = {}
    for name in names:
        spelt.setdefault(_parts(name), name)
    for name in names:
        joined, spaced = re.split(_JOINERS, name), name.split()
        if (other := spelt[_parts(name)]) != name:
            advice = f"if {name} is {other}, spell them alike"
        elif (len(joined) > 1 and any(_parts(each) in spelt for each in joined)) or (
            len(spaced) > 1 and all(_parts(each) in spelt for each in spaced)
        ):
            advice = "a job runs on one machine, and a choice of them is written L1;L2"
        else:
            continue
        column.refuse(
            _split(column).list.contains(name),
            f"{advice}; if it is a machine of its own, name them all with --machines",
        )


def _parts(name: str) -> tuple[str, ...]:
    """A name's words and numbers, without case, marks and leading zeros."""
    parts = re.findall(r"\d+|[^\W\d_]+", name.lower())
    return tuple(part.lstrip("0") for part in parts) or (name,)


def _count(text: str) -> int:
    if not (re.fullmatch(r"\d{1,9}", text) and 1 <= int(text) <= MAX_MACHINES):
        raise InputError(
            f'--machines is "{text}"; give a number from 1 to {MAX_MACHINES:,}, or names, as in '
            "L1,L2"
        )
    return int(text)


def _names_in(column: Column) -> pl.Series:
    """The machines that the column names, each in its first spelling."""
    distinct = replace(column, text=column.text.unique(maintain_order=True))
    names = _split(distinct).explode().drop_nulls().unique(maintain_order=True)
    return names.filter(name_key(names).is_first_distinct())


def _split(column: Column, *, keyed: bool = False) -> pl.Series:
    """The list of names in each cell, or of their keys; null for any machine."""
    text = _plain(column.optional().text).str.replace_all(_SEPARATORS, ";").str.strip_chars(";")
    text = text.str.replace_all(r"(\d)\.0+(;|$)", "$1$2")
    text = pl.select(printable(pl.lit(text))).to_series()
    text = text.set(text.str.contains(_EVERY) | (text == ""), None)
    return (name_key(text) if keyed else text).str.split(";")


def _plain(text: pl.Series) -> pl.Series:
    """Without what a spreadsheet adds: a guard against formulas, or decimals to a whole number."""
    return tidy_names(text).str.replace(r"^(\d+)\.0+(?:e0)?$", "$1")


def _in_natural_order(name: str) -> list[str]:
    """L2 comes before L10."""
    return [part.rjust(20, "0") if part.isdigit() else part for part in re.split(r"(\d+)", name)]
