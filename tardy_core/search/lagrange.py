"""The Lagrangian bound: "each job at most once" is replaced by a profit for each use of a job.

Split each weight into a profit and a rest. A sequence's value is its profits, at most the best
path's, plus its rests, at most the sum of the positive ones and those of forced jobs. That holds
for any split. The bound is computed in integers, with weights scaled and rounded up.
"""

from math import ceil, floor, gcd, log2
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.jit import kernel
from tardy_core.search.meter import WORK, Meter, out_of_time
from tardy_core.search.occurrences import Occurrences, count_by_job
from tardy_core.search.paths import (
    TOO_LARGE,
    Cells,
    Sweep,
    cells_of,
    new_sweep,
    size_of,
    swept,
    trace,
)
from tardy_core.search.problem import Problem

MAX_CELLS = 50_000_000
SCALED_TOTAL = 2**27


class Relaxation(NamedTuple):
    """A split of the weights, and its sweep. All amounts are multiplied by `scale`."""

    scale: float
    grid: int
    cells: Cells
    sweep: Sweep
    profit: Ints
    rest: Ints
    bound: int


@kernel
def choose_grid(occurrences: Occurrences, resolution: int) -> int:
    """The grid that loses nothing, or about `resolution` cells to a job if that is coarser."""
    exact, work, extent, horizon = 0, 0.0, 0.0, 0
    for each in occurrences:
        exact = gcd(exact, each["duration"]) if exact != 1 else 1
        work += each["duration"]
        extent += each["latest"] - each["earliest"] + 2.0 * each["duration"]
        horizon = max(horizon, each["latest"] + each["duration"])
    coarse = max(work / len(occurrences) / resolution, (extent + horizon) / MAX_CELLS)
    return exact * max(ceil(coarse / exact), 1)


@kernel
def relax(
    problem: Problem, occurrences: Occurrences, grid: int, multipliers: Floats, meter: Meter
) -> Relaxation:
    """The relaxation whose profits are these multipliers."""
    jobs, cells = len(multipliers), cells_of(occurrences, grid)
    scale = 2.0 ** floor(log2(SCALED_TOTAL / (problem.weight.sum() + 1)))
    sweep = new_sweep(cells, size_of(cells))
    empty = Relaxation(
        scale, grid, cells, sweep, np.zeros(jobs, np.int64), np.zeros(jobs, np.int64), 0
    )
    return _split(problem, empty, count_by_job(occurrences, jobs), multipliers, meter)


@kernel
def _split(
    problem: Problem, old: Relaxation, counts: Ints, multipliers: Floats, meter: Meter
) -> Relaxation:
    """Sweep with new multipliers, in the old relaxation's space.

    The multiplier of a job that is not forced is at most its weight, so its rest is not negative.
    """
    profit, rest = old.profit, old.rest
    for job in range(len(counts)):
        if counts[job]:
            profit[job] = min(ceil(multipliers[job] * old.scale), SCALED_TOTAL)
            rest[job] = ceil(problem.weight[job] * old.scale) - profit[job]
    sweep = swept(old.cells, profit, old.sweep)
    meter[WORK] += len(sweep.log) // 3 + 30 * len(old.cells.job)
    best = np.int64(sweep.best[old.cells.floor[0]])
    bound = best + rest.sum() if best < TOO_LARGE else 2**62
    return Relaxation(old.scale, old.grid, old.cells, sweep, profit, rest, bound)


@kernel
def descend(
    problem: Problem,
    occurrences: Occurrences,
    forced: Flags,
    relaxation: Relaxation,
    multipliers: Floats,
    taken: Floats,
    target: int,
    steps: int,
    meter: Meter,
) -> Relaxation:
    """Improve the multipliers by the volume algorithm, hoping to bring the bound under `target`.

    It steps against a running mean of the paths, which also estimates how far each occurrence is
    `taken`. Barahona and Anbil, Mathematical Programming 87 (2000).
    """
    jobs, scale = len(forced), relaxation.scale
    counts, ceiling, pace = count_by_job(occurrences, jobs), np.zeros(jobs), np.zeros(jobs)
    for each in occurrences:
        job = each["job"]
        ceiling[job] = np.inf if forced[job] else problem.weight[job]
        pace[job] = each["duration"] if counts[job] > 1 or forced[job] else 0
    mean, uses, trial = np.zeros(jobs), np.zeros(jobs), multipliers.copy()
    best, boldness, failures = relaxation.bound, 0.3, 0
    for step in range(steps):
        if relaxation.bound < 2**62:
            share = max(0.1, 1 / (step + 1))
            trace(relaxation.cells, relaxation.profit, relaxation.sweep, taken, share, uses)
            for job in range(jobs):
                mean[job] += share * (uses[job] - mean[job])
        norm = 1e-9
        for job in range(jobs):
            stuck = multipliers[job] >= ceiling[job] if mean[job] < 1 else multipliers[job] <= 0
            uses[job] = 0 if stuck else (mean[job] - 1) * pace[job]
            norm += uses[job] * (mean[job] - 1)
        if best < target * scale or out_of_time(meter):
            break
        stride = boldness * (best / scale - target + 1) / norm
        for job in range(jobs):
            trial[job] = min(max(multipliers[job] - stride * uses[job], 0), ceiling[job])
        relaxation = _split(problem, relaxation, counts, trial, meter)
        if relaxation.bound < best:
            best, boldness, failures = relaxation.bound, min(boldness * 1.3, 2), 0
            for job in range(jobs):
                multipliers[job] = trial[job]
        else:
            failures += 1
            boldness *= 0.66 if failures % 4 == 0 else 1
    return _split(problem, relaxation, counts, multipliers, meter)
