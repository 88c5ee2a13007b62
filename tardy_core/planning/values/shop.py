"""Reads what is said of the machines: downtime, state at the start, changeovers and last plan."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from tardy_core.arrays import Ints, merged
from tardy_core.errors import InputError
from tardy_core.model.instance import ANY
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import DOWNTIME, STATES, Roles, columns_of
from tardy_core.planning.tables.sources import Source
from tardy_core.planning.tables.table import Column, Table, read_table
from tardy_core.planning.values.changeovers import (
    Changeovers,
    Families,
    first_missing,
    read_changeovers,
    read_families,
    setup_tables,
)
from tardy_core.planning.values.machines import Machines, repeats
from tardy_core.planning.values.previous import Previous, open_previous, previous_moments
from tardy_core.planning.values.times import Times
from tardy_core.planning.values.weights import read_flags


@dataclass(frozen=True)
class ShopCells:
    """The columns of the tables beside the jobs'; their times are read together with the jobs'."""

    downtime: Mapping[str, Column]
    states: Mapping[str, Column]
    changeovers: Changeovers | None
    previous: Table | None
    freeze: Column | None

    @classmethod
    def read(cls, reading: Reading) -> Self:
        """Open the tables that the options name."""
        downtime: dict[str, Column] = {}
        states: dict[str, Column] = {}
        if reading.downtime is not None:
            table, downtime = _columns(reading.downtime, DOWNTIME, reading)
            if "start" not in downtime or not {"end", "duration"} & set(downtime):
                raise InputError(f"{table.source} needs the columns start and end; {table.listing}")
        if reading.initial_state is not None:
            table, states = _columns(reading.initial_state, STATES, reading)
            if not {"family", "free"} & set(states):
                raise InputError(f"{table.source} needs a column family or free; {table.listing}")
        freeze = None if reading.freeze is None else Column.of_option("--freeze", [reading.freeze])
        return cls(downtime, states, read_changeovers(reading), open_previous(reading), freeze)

    @property
    def moments(self) -> dict[str, Column]:
        """The columns of moments, by their key in `Times`."""
        down = {
            f"down_{key}": self.downtime[key] for key in ("start", "end") if key in self.downtime
        }
        down |= previous_moments(self.previous) if self.previous else {}
        return down | ({"free": self.states["free"].optional()} if "free" in self.states else {})

    @property
    def lengths(self) -> dict[str, Column]:
        """The columns of lengths, by their key in `Times`."""
        found = {"changeover": self.changeovers.length} if self.changeovers else {}
        if self.downtime and "end" not in self.downtime:
            found["down_duration"] = self.downtime["duration"]
        return found | ({"freeze": self.freeze} if self.freeze else {})


def _columns(source: Source, roles: Roles, reading: Reading) -> tuple[Table, dict[str, Column]]:
    table = read_table(source, Reading(), roles.score)
    return table, columns_of(table, roles.assign_beside(table, reading.columns))


class Shop(NamedTuple):
    """The machines, with times on the clock."""

    machines: Machines
    downtime: pl.DataFrame
    """`machine`, `start` and `end`; each machine's periods are in order and apart."""
    pauses: pl.DataFrame
    """The same for the downtime that a job may pause for."""
    states: pl.DataFrame
    """For each machine, the `family` that it is set up for or -1, and when it is `free` or null.

    `ready` is the same as `free`, but keeps a first set-up from lying before the plan's start.
    """
    setups: Ints | None
    """As in `Instance`; None without `--changeovers`."""
    previous: Previous | None

    @property
    def has_setups(self) -> bool:
        """Whether any changeover takes time."""
        return self.setups is not None and bool(self.setups.any())


def read_shop(
    cells: ShopCells, times: Times, machines: Machines, rows: pl.DataFrame, family: Column | None
) -> tuple[Shop, pl.Series | pl.Expr]:
    """The shop, and the family of each of the jobs' `rows`, whose column is `family`."""
    states = _states(cells.states, times, machines)
    stops = (_downtime(cells.downtime, times, machines, pause) for pause in (False, True))
    shop = Shop(machines, next(stops), next(stops), states, None, _previous(cells, times))
    if cells.changeovers is None:
        return shop._replace(states=states.with_columns(family=pl.lit(ANY))), pl.lit(0)
    ticks = times.ticks["changeover"]
    if family is None:  # Every job is of one family, which needs a changeover to itself.
        states = states.with_columns(
            family=pl.when(states["family"].is_null()).then(ANY).otherwise(0)
        )
        return shop._replace(states=states, setups=np.array([[ticks[0]]])), pl.lit(0)
    families = read_families(family, states["family"])
    states = states.with_columns(family=families.numbers(states["family"]).fill_null(ANY))
    rows = rows.with_columns(family=families.numbers(family.text))
    first = pl.col("family").drop_nulls().first().over("name")
    family.refuse(rows.select(pl.col("family") != first).to_series(), "this job has another too")
    rows = rows.with_columns(family=first)
    family.refuse(rows["family"].is_null(), "with changeovers, every job needs one")
    tables = setup_tables(cells.changeovers, ticks, families, machines)
    shop = shop._replace(states=states, setups=tables)
    _check_complete(shop, tables, families, rows, family, cells.changeovers.length.source)
    tables = tables.clip(0)
    return shop._replace(setups=tables[0] if len(tables) == 1 else tables), rows["family"]


def _check_complete(
    shop: Shop, tables: Ints, families: Families, rows: pl.DataFrame, column: Column, source: str
) -> None:
    """Refuse the first row of a family that lacks a changeover which could be needed."""
    pairs = rows.filter(pl.col("duration") > 0).select("machine", "family").explode("machine")
    pairs = pairs.unique().fill_null(ANY)
    runs = np.zeros((len(shop.machines) + 1, len(families.names)), np.bool_)
    runs[pairs["machine"], pairs["family"]] = True
    if missing := first_missing(tables, runs[:ANY] | runs[ANY], shop.states["family"].to_numpy()):
        machine, before, after, blamed = missing
        may_run = rows["machine"].list.contains(machine).fill_null(True) & (rows["duration"] > 0)
        on = f" on {shop.machines.names[machine]}" if len(shop.machines) > 1 else ""
        one, other = families.names[[before, after]]
        column.refuse(
            may_run & (rows["family"] == blamed),
            f"{source} has no changeover from {one} to {other}, which could be needed{on}",
        )


def downtime_periods(columns: Mapping[str, Column], times: Times) -> tuple[Ints, Ints]:
    """The start and end of each row of the downtime, in ticks."""
    start = end = times.ticks.get("down_start", pl.Series(dtype=pl.Int64))
    if "down_duration" in times.ticks:
        end = start + times.ticks["down_duration"]
    elif "down_end" in times.ticks:
        end = times.ticks["down_end"]
        columns["end"].refuse((end < start) | end.is_null(), "it must follow the start")
    if start.has_nulls():
        columns["start"].refuse(start.is_null(), "every row needs one")
    return start.to_numpy(), end.to_numpy()


def _previous(cells: ShopCells, times: Times) -> Previous | None:
    if cells.previous is None:
        return None
    freeze = times.ticks["freeze"][0] if cells.freeze else 0
    return Previous(
        cells.previous, times.ticks["previous_start"], times.ticks["previous_end"], freeze
    )


def _downtime(
    columns: Mapping[str, Column], times: Times, machines: Machines, pause: bool
) -> pl.DataFrame:
    """The periods that a job may `pause` for, or the others."""
    start, end = downtime_periods(columns, times)
    periods = [np.empty((0, 3), np.int64)]
    if columns:
        pairs = machines.each(columns.get("machine"), len(start)).sort("machine")
        pauses = read_flags(columns["pause"]).gather(pairs["row"]) if "pause" in columns else False
        pairs = pairs.filter(pauses == pause)
        for (machine,), own in pairs.group_by("machine", maintain_order=True):
            opens, closes = merged(start[own["row"]], end[own["row"]])
            periods.append(np.c_[np.full_like(opens, machine), opens, closes])
    return pl.DataFrame(np.concatenate(periods), ["machine", "start", "end"], orient="row")


def _states(columns: Mapping[str, Column], times: Times, machines: Machines) -> pl.DataFrame:
    """A row a machine, with its family by name. A row that names no machine is for all of them."""
    states = pl.DataFrame({"machine": range(len(machines))}).with_columns(
        family=pl.lit(None, pl.String), free=pl.lit(None, pl.Int64)
    )
    if not columns:
        return states
    first = columns.get("machine") or next(iter(columns.values()))
    pairs = machines.each(columns.get("machine"), len(first.text))
    first.refuse_rows(
        repeats(pairs),
        "an earlier row gives this machine's state; a column machine says which each row is for",
    )
    given = {"family": columns["family"].text} if "family" in columns else {}
    given |= {"free": times.ticks["free"]} if "free" in columns else {}
    rows = pl.DataFrame(given)[pairs["row"]].with_columns(pairs["machine"])
    return states.update(rows, on="machine")
