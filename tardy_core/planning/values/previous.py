"""Reads the plan that `--previous` names: where and when each job was to run."""

from typing import NamedTuple

import polars as pl

from tardy_core.errors import InputError
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import JOBS, is_plan
from tardy_core.planning.tables.table import Column, Table, read_table, tidy_names
from tardy_core.planning.values.machines import Machines, name_key
from tardy_core.planning.values.weights import read_flags

_RESULTS = ("start", "end", "tardy")


class Previous(NamedTuple):
    """An earlier plan's `table`, its `start` and `end` in ticks, and how long it is frozen for."""

    table: Table
    start: pl.Series
    end: pl.Series
    freeze: int

    def jobs(
        self, header: str | None, machines: Machines, todays: pl.Series, step: pl.Series | None
    ) -> pl.DataFrame:
        """Each job's `name`, `machine`, `start`, `end` and `tardy`; `header` heads today's names.

        If `todays` names have a `step` each, a job is known by that too, as 4711/20 or as 4711.

        The machine is null for a job that was dropped, or whose machine the shop no longer has.
        """
        table, given = self.table, self.table.cells.columns
        if header is None:
            raise InputError(
                "--previous matches jobs by name, and the table has none; say which column has "
                "them with --column job=NAME"
            )
        known = [name for name in (header, "job") if name in given]
        header = next(iter(known or JOBS.likeliest("job", given)), None)
        if header is None:
            raise InputError(f"{table.source} does not name its jobs; {table.listing}")
        names = table.names(header)
        if step is not None and step.name in given:
            suffix = "/" + table.names(step.name)
            names = pl.select(pl.lit(names).str.strip_suffix(suffix) + suffix).to_series()
            today = pl.DataFrame({"name": todays, "suffix": "/" + step}).unique("name")
            whole = today.select(
                pl.col("name").str.strip_suffix(pl.col("suffix")) + pl.col("suffix")
            )
            names = names.replace(whole.to_series(), today["name"])
        table.column(header).refuse(~names.is_first_distinct(), "an earlier row has that name")
        machine = pl.lit(0, pl.Int64)
        if machines.names and "machine" in given:
            keys = name_key(pl.Series(machines.names))
            named = name_key(tidy_names(table.names("machine")))
            machine = pl.lit(named.replace_strict(keys, range(len(keys)), default=None))
        rows = pl.DataFrame({"name": names, "start": self.start, "end": self.end})
        return rows.with_columns(
            machine=pl.when(pl.col("start").is_not_null()).then(machine).cast(pl.Int64),
            tardy=read_flags(table.column("tardy")),
        )


def open_previous(reading: Reading) -> Table | None:
    """The table of `--previous`, if that is given."""
    if reading.previous is None:
        if reading.freeze is not None:
            raise InputError("--freeze holds the start of an earlier plan; name it with --previous")
        return None
    table = read_table(reading.previous, Reading(), lambda row: len({*row} & {*_RESULTS}))
    if not (is_plan(table.cells.columns) and {*_RESULTS} <= {*table.cells.columns}):
        raise InputError(
            f"{table.source} is not a plan that --output wrote, as it lacks start, end or tardy; "
            f"{table.listing}"
        )
    return table


def previous_moments(table: Table) -> dict[str, Column]:
    """Its columns of moments, by their key in `Times`."""
    return {f"previous_{edge}": table.column(edge).optional() for edge in ("start", "end")}
