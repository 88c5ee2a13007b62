"""States the jobs for solving and arranging, in an order that does not depend on the rows'."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from tardy_core.arranging.inheritance import inherited
from tardy_core.arranging.instances import arcs_from
from tardy_core.arranging.problem import NONE, WINDOW, Clocks, Placement, Problem
from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.model.instance import ANY
from tardy_core.model.precedence import topological_order
from tardy_core.model.result import Result
from tardy_core.planning.jobs import Jobs, job_arguments, own_first
from tardy_core.shop.machines import FOREVER, machines_of

_LEAST_WEIGHT = 2.0**-10
"""What a job of no weight counts for in lateness and urgency, beside a weight of one tick."""
_NO_DUE_DATE = 1e-3
"""The most priority that a job with no due date has, beside the least of a job with one."""
_TIE_BREAK = 1e-6

_DUE, _DURATION = pl.col("due"), pl.col("duration")


class Layout:
    """The `instance` and the `problem` of some `jobs`, whose job j is the table's `order[j]`."""

    def __init__(self, jobs: Jobs, drop_late: bool = False) -> None:
        content = "due", "duration", "machine", "family", "weight", "required", "name", "opens"
        rows = jobs.windows.with_row_index("source").sort(pl.col("release") + _DURATION, *content)
        self.jobs, self.order = jobs, rows["job"].unique(maintain_order=True).to_numpy()
        after = np.argsort(self.order)[jobs.instance.after]
        self.order = self.order[topological_order(len(jobs), np.unique(after, axis=0))]
        self.rank = np.argsort(self.order)
        self.windows = own_first(rows.with_columns(job=self.rank[rows["job"]]))
        self.instance = jobs.instance.replace(
            **job_arguments(self.windows), after=np.unique(self.rank[jobs.instance.after], axis=0)
        )
        self.wholes = self.windows.filter(piece=0).sort("job", maintain_order=True)
        """A row for each of `problem.windows`."""
        moments = np.r_[self.windows["opens"], self.instance.initial_state[:, 2]]
        self.origin, self._drop_late = int(moments.min()) if len(moments) else 0, drop_late

    @cached_property
    def problem(self) -> Problem:
        """What is arranged. Its times count from `origin`, and its moments from the start."""
        wholes, count, origin = self.wholes, len(self.instance), self.origin
        required = pl.Series(self.instance.required[wholes["job"]])
        rate = pl.col("weight").cast(pl.Float64).clip(_LEAST_WEIGHT)
        columns = wholes.select(
            "job",
            "machine",
            "duration",
            "uninterrupted",
            family=pl.col("family") * bool(self.instance.setups.any()),
            release=pl.col("opens") - origin,
            due=(pl.col("limit") - origin).fill_null(FOREVER),
            deadline=pl.when(required).then(pl.col("last") - origin).otherwise(FOREVER),
            due_moment=(_DUE - self.jobs.orders.start).fill_null(0),
            weight=pl.col("weight") * _DUE.is_not_null(),
            rate="weight" if self.jobs.reading.objective == "tardiness" else rate,
            priority=self._priority(rate),
        )
        windows = np.zeros(len(wholes), WINDOW)
        for column in columns:
            windows[column.name] = column
        first, (job, before) = (
            offsets_of(np.bincount(windows["job"], minlength=count)),
            self.instance.after.T,
        )
        dated = self.windows["due"].head(count).is_not_null().to_numpy()
        is_step = self.windows["order"].head(count).is_not_null().to_numpy()
        optional = (dated | (is_step & np.isin(np.arange(count), before))) & ~self.instance.required
        problem = Problem(
            windows,
            first,
            machines_of(self.instance, origin),
            self._clocks(),
            arcs_from(count, job, before),
            arcs_from(count, before, job),
            *self._previous_places(),
            optional & self._drop_late,
            self._drop_late,
            max(int(windows["duration"].mean()), 1),
        )
        shortest = np.minimum.reduceat(windows["duration"], first[:-1])
        priority = inherited(problem, windows["priority"][first[:-1]]) * shortest
        windows["priority"] = priority[windows["job"]]
        return problem

    @cached_property
    def previous(self) -> pl.DataFrame:
        """For each job, its row of the previous plan, which is null if it has none."""
        names = self.windows.head(len(self.instance)).select("name")
        assert self.jobs.previous is not None
        return names.join(self.jobs.previous, "name", "left", maintain_order="left")

    def placement(self, result: Result) -> Placement:
        """A result for the `instance`, as it is arranged."""
        whole = self.wholes["whole"].to_numpy()
        by_whole = np.argsort(whole)
        chosen = np.searchsorted(
            whole, self.windows["whole"].to_numpy()[result.window], sorter=by_whole
        )
        none = np.zeros(len(chosen), np.bool_)
        return Placement(by_whole[chosen], result.machine.copy(), result.end - self.origin, none)

    def as_previous(self, others: Placement) -> tuple[Placement, Flags]:
        """The previous plan, filled up from `others`; and which jobs have their place from it.

        A job takes the window on its machine that fits its times best.
        """
        before = self.previous.select(
            job=pl.int_range(pl.len()), on="machine", start="start", end="end"
        )
        rows = self.wholes.with_row_index("window").cast({"job": pl.Int64}).join(before, "job")
        rows = rows.filter(
            pl.col("on").is_not_null(),
            (pl.col("machine") == ANY) | (pl.col("machine") == pl.col("on")),
        )
        on, working = rows["on"].to_numpy(), self.jobs.working
        start, end = (working.elapsed(rows[edge].to_numpy(), on) for edge in ("start", "end"))
        misfit = (
            pl.col("release") > pl.col("start"),
            pl.Series(end - start) != _DURATION,
            (pl.col("end") > _DUE).fill_null(False),
        )
        rows = rows.sort("job", *misfit, "window").unique("job", keep="first")
        job, on, placed = (
            rows["job"].to_numpy(),
            rows["on"].to_numpy(),
            others.copy(),
        )
        placed.window[job], placed.machine[job], placed.dropped[job] = rows["window"], on, False
        placed.end[job] = self.jobs.working.elapsed(rows["end"].to_numpy(), on) - self.origin
        was_dropped = self.previous.select(
            pl.col("tardy").is_not_null() & pl.col("start").is_null()
        ).to_series()
        placed.dropped[was_dropped.fill_null(False).to_numpy() & self.problem.droppable] = True
        return placed, np.isin(np.arange(len(self.instance)), job)

    def result(self, placement: Placement, like: Result) -> Result:
        """A placement as a result for the table's own instance, with the bound of another."""
        chosen = self.wholes[placement.window]
        end = placement.end + self.origin
        start, source = end - chosen["duration"].to_numpy(), chosen["source"].to_numpy().copy()
        if self.windows["piece"].max():
            starts = chosen.select("whole", start=pl.Series(start))
            pieces = self.windows.join(starts, "whole").filter(pl.col("opens") <= pl.col("start"))
            pieces = pieces.sort("piece").unique("job", keep="last")
            source[pieces["job"]] = pieces["source"]
        window, instance = source[self.rank].astype(np.int64), self.jobs.instance
        tardy = end[self.rank] > instance.windows.due[window]
        return replace(
            like,
            objective=int(instance.weight[tardy].sum()),
            start=start[self.rank],
            end=end[self.rank],
            tardy=tardy,
            window=window,
            machine=placement.machine[self.rank],
        )

    def _priority(self, weight: pl.Expr) -> pl.Expr:
        """Weight over time left; times a job's duration, it gives that order by Smith's rule."""
        left = pl.max_horizontal((_DUE - self.jobs.orders.start).min().over("job"), 1)
        dated = pl.when(_DUE.is_not_null()).then(weight / left)
        undated = dated.min().fill_null(1) * _NO_DUE_DATE * weight / weight.max()
        return pl.coalesce(dated, undated) * (1 - _TIE_BREAK * pl.col("job") / pl.len())

    def _clocks(self) -> Clocks:
        working, start, origin = self.jobs.working, self.jobs.orders.start, self.origin
        periods = [(np.array([origin]), np.array([origin]))]
        if working.clocks:
            periods = [(own.opening, own.worked[:-1]) for own in working.clocks]
        periods *= self.instance.machines // len(periods)
        opening = np.concatenate([np.r_[own - start, FOREVER] for own, _ in periods])
        elapsed = np.concatenate([np.r_[own - origin, FOREVER] for _, own in periods])
        first = offsets_of([len(own) + 1 for own, _ in periods])
        return Clocks(first, opening, elapsed, working.differ)

    def _previous_places(self) -> tuple[Ints, Ints]:
        machine, rank = np.full((2, len(self.instance)), NONE)
        if self.jobs.previous is not None:
            ran = self.previous.with_row_index("job").drop_nulls("machine")
            ran = ran.filter(
                pl.col("end") > pl.col("start"), self.instance.duration[ran["job"]] > 0
            )
            ran = ran.sort("machine", "end", "job")
            machine[ran["job"]], rank[ran["job"]] = ran["machine"], np.arange(len(ran))
        return machine, rank
