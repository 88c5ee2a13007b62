"""Fixes what the solver may not choose: frozen jobs' places, and overdue required jobs' ends."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from tardy_core.arranging.phases import arrange
from tardy_core.arranging.problem import LATENESS, VIOLATION, Placement
from tardy_core.arranging.search import Search
from tardy_core.model.result import Result
from tardy_core.planning.arrangement.layout import Layout
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.output.wording import listed


def with_frozen(jobs: Jobs) -> Jobs:
    """The jobs with those pinned that the previous plan starts within `--freeze` of working time.

    Each keeps its machine, its turn and its start, or starts as soon after as it now can. One that
    is then past the frozen period, or that would break a pin or be late though required, is free.
    """
    given = jobs.orders.shop.previous
    if not (given and given.freeze and len(jobs)):
        return jobs
    layout, working, count = Layout(jobs), jobs.working, len(jobs)
    problem, pinned, machines = (
        layout.problem,
        jobs.pinned[layout.order],
        np.arange(len(jobs.machines)),
    )
    first, first_moment = (
        problem.first[:-1],
        max(jobs.orders.start, jobs.windows["release"].to_numpy().min()),
    )
    own = problem.windows[first]
    at_pins = Placement(first, own["machine"].clip(0), own["release"] + own["duration"], ~pinned)
    held, placed = layout.as_previous(at_pins)
    held = Placement(*(np.where(pinned, *columns) for columns in zip(at_pins, held, strict=True)))
    horizon = working.elapsed(np.full_like(machines, first_moment), machines) + given.freeze
    horizon = horizon[held.machine] - layout.origin
    start = (
        working.elapsed(layout.previous["start"].fill_null(0).to_numpy(), held.machine)
        - layout.origin
    )
    frozen, windows = placed & ~pinned & (start < horizon), problem.windows.copy()
    np.maximum.at(windows["release"], held.window[frozen], start[frozen])
    running = layout.windows["running"].head(count).to_numpy()
    held.end[running] = held.end.min() - 1
    search = Search(problem._replace(windows=windows), held, (VIOLATION,))
    while True:
        nodes = search.judged(held._replace(dropped=~(frozen | pinned)))
        start, broken = nodes["end"] - windows["duration"][held.window], nodes["violation"] > 0
        freed = frozen & (
            broken
            | (start >= horizon)
            | np.isin(np.arange(count), nodes["before"][broken & pinned])
        )
        if not freed.any():
            break
        frozen &= ~freed
    machine, instant = held.machine[frozen], windows["duration"][held.window[frozen]] == 0
    pin = pl.Series(working.starting(start[frozen] + layout.origin, machine))
    names = layout.previous["name"].filter(frozen)
    return jobs.changed(
        names.filter(~instant),
        pin=pin.filter(~instant),
        pin_machine=pl.Series(machine[~instant, None].tolist(), dtype=pl.List(pl.Int64)),
        frozen=True,
    )


def with_deadlines(jobs: Jobs, feasible: Callable[[Layout], Result], threads: int) -> Jobs:
    """The jobs with a deadline for each overdue one that is required: as early as it can end.

    Only the pins and the other required jobs go first. `feasible` finds a schedule that keeps
    those.
    """
    urgent = (
        pl.col("required")
        & pl.col("overdue")
        & pl.col("pin").is_null()
        & pl.col("deadline").is_null()
    )
    if jobs.windows.filter(urgent).is_empty():
        return jobs
    layout = Layout(jobs)
    windows, marked = (
        layout.problem.windows.copy(),
        layout.wholes.select(urgent).to_series().to_numpy(),
    )
    windows["rate"], windows["priority"] = windows["weight"].clip(1) * marked, 0
    problem, result = layout.problem._replace(windows=windows), feasible(layout)
    best = arrange(problem, layout.placement(result), (VIOLATION, LATENESS), threads=threads)
    result = layout.result(best, result)
    rows = jobs.timed(result.window, result.machine, result.start).filter(urgent)
    note = f"Overdue and required, so run as early as they can: {listed(rows['name'])}."
    jobs = replace(jobs, orders=replace(jobs.orders, notes=(*jobs.orders.notes, note)))
    return jobs.changed(rows["name"], deadline=rows["end"])
