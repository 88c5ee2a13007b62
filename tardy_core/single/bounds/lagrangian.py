"""The Lagrangian bound: "each job at most once" is replaced by a profit for each use of a job.

Split each weight into a profit and a rest. A sequence's value is its profits, at most the best
path's, plus its rests, at most the sum of the positive ones and those of forced jobs. That holds
for any split. The bound is computed in integers, with weights scaled and rounded up.
"""

from math import ceil, floor, gcd, log2
from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget
from tardy_core.runtime.jit import kernel, leaf
from tardy_core.single.bounds.paths import (
    TOO_LARGE,
    Cells,
    Sweep,
    cells_of,
    count_uses,
    drop_hopeless,
    new_sweep,
    size_of,
    swept,
)
from tardy_core.single.exact.nodes import Node
from tardy_core.single.exact.occurrences import Occurrences, count_by_job, remaining
from tardy_core.single.problem import Problem

MAX_CELLS = 40_000_000
SCALED_TOTAL = 2**27
NO_BOUND = 2**62
RESOLUTION = 128


class Relaxation(NamedTuple):
    """A split of the weights, and its sweep. All amounts are multiplied by `scale`."""

    scale: float
    grid: int
    cells: Cells
    sweep: Sweep
    profit: Ints
    rest: Ints
    bound: int


@leaf
def _grid(occurrences: Occurrences, resolution: int) -> int:
    """The grid that loses nothing, or about `resolution` cells to a job if that is coarser.

    It is coarser still if a sweep, in either direction, could handle more than `MAX_CELLS`.
    """
    exact, work, extent, horizon, lowest = 0, 0.0, 0.0, 0, 2**62
    for index, each in enumerate(occurrences):
        exact = gcd(exact, each["duration"]) if exact != 1 else 1
        work += each["duration"]
        end, opposite = each["latest"] + each["duration"], occurrences[-1 - index]
        horizon, lowest = max(horizon, end), min(lowest, opposite["earliest"])
        extent += (
            horizon - each["earliest"] + opposite["earliest"] - lowest + float(each["duration"])
        )
    coarse = max(work / len(occurrences) / resolution, (extent + horizon) / MAX_CELLS)
    return exact * max(ceil(coarse / exact), 1)


@kernel
def relax(
    problem: Problem, node: Node, value: int, multipliers: Floats, resolution: int, budget: Budget
) -> Relaxation:
    """The relaxation whose profits are the multipliers, once those are brought into range.

    A job with one occurrence cannot be taken twice, so all of its weight is profit; if it is
    forced, so much more that no path which beats `value` passes it over.
    """
    jobs, grid = len(multipliers), _grid(node.occurrences, resolution)
    counts, cells = count_by_job(node.occurrences, jobs), cells_of(node.occurrences, grid)
    for job, weight in enumerate(problem.weight):
        if counts[job] == 1:
            multipliers[job] = weight + 2.0 * (node.bound - value) * node.forced[job]
        multipliers[job] = max(
            multipliers[job] if node.forced[job] else min(multipliers[job], weight), 0
        )
    scale = 2.0 ** floor(log2(SCALED_TOTAL / (sum(problem.weight) + 1)))
    profit, rest = np.zeros(jobs, np.int64), np.zeros(jobs, np.int64)
    empty = Relaxation(scale, grid, cells, new_sweep(cells, size_of(cells)), profit, rest, 0)
    budget[WORK] += 1000 + 20 * len(cells.job)
    return _resweep(problem, empty, counts, multipliers, budget)


@kernel
def _resweep(
    problem: Problem, old: Relaxation, counts: Ints, multipliers: Floats, budget: Budget
) -> Relaxation:
    """Sweep with new multipliers, in the old relaxation's space."""
    profit, rest = old.profit, old.rest
    for job in range(len(counts)):
        if counts[job]:
            profit[job] = ceil(min(multipliers[job] * old.scale, SCALED_TOTAL))
            rest[job] = ceil(problem.weight[job] * old.scale) - profit[job]
    sweep = swept(old.cells, profit, old.sweep, budget)
    best = np.int64(sweep.best[old.cells.floor[0]])
    bound = int(best + sum(rest)) if best < TOO_LARGE else NO_BOUND
    return Relaxation(old.scale, old.grid, old.cells, sweep, profit, rest, bound)


@kernel
def descend(
    problem: Problem,
    node: Node,
    value: int,
    relaxation: Relaxation,
    multipliers: Floats,
    steps: int,
    budget: Budget,
) -> Relaxation:
    """Improve the multipliers by subgradient steps, hoping to bring the bound down to `value`.

    Each step lowers the multipliers of jobs that recent paths took more than once, and raises those
    of jobs that they left out. Long jobs move faster, and jobs whose uses swing move slower.
    """
    jobs, scale = len(multipliers), relaxation.scale
    counts, ceiling, pace = count_by_job(node.occurrences, jobs), np.zeros(jobs), np.zeros(jobs)
    for each in node.occurrences:
        job = each["job"]
        ceiling[job] = np.inf if node.forced[job] else problem.weight[job]
        pace[job] = each["duration"] ** 0.5 if counts[job] > 1 or node.forced[job] else 0
    uses, trend, swing, trial = np.zeros(jobs), np.zeros(jobs), np.ones(jobs), multipliers.copy()
    best = relaxation.bound
    stride = 1.5 * (min(best / scale, node.bound + 1) - value) / (sum(pace) + 1e-9)
    for step in range(steps):
        if best < (value + 1) * scale or relaxation.bound == NO_BOUND:
            break
        count_uses(relaxation.cells, relaxation.profit, relaxation.sweep, uses)
        for job in range(jobs):
            excess = uses[job] - 1
            trend[job] += max(0.06, 1 / (step + 1)) * (excess - trend[job])
            swing[job] += 0.1 * (excess**2 + 0.05 - swing[job])
            move = stride * pace[job] * (0.7 * trend[job] + 0.3 * excess) / swing[job]
            trial[job] = min(max(trial[job] - move, 0), ceiling[job])
        stride *= 0.05 ** (1 / steps)
        relaxation = _resweep(problem, relaxation, counts, trial, budget)
        if relaxation.bound < best:
            best = relaxation.bound
            for job in range(jobs):
                multipliers[job] = trial[job]
    if relaxation.bound > best:
        relaxation = _resweep(problem, relaxation, counts, multipliers, budget)
    return relaxation


@kernel
def reduced(node: Node, value: int, relaxation: Relaxation, budget: Budget) -> Node:
    """The node without what the relaxation shows to be of no use in beating `value`.

    Leaving a job out loses its rest, and starting an occurrence at some time leaves only the
    paths through that start.
    """
    bound = int(min(node.bound, relaxation.bound / relaxation.scale))
    if bound <= value or relaxation.bound == NO_BOUND:
        return Node(node.occurrences, node.forced, bound)
    occurrences, forced = node.occurrences.copy(), node.forced.copy()
    scale, grid, cells, sweep, profit, rest, _ = relaxation
    needed = ceil((value + 1) * scale)
    for job in range(len(forced)):
        forced[job] |= rest[job] > relaxation.bound - needed
    drop_hopeless(occurrences, grid, cells, profit, sweep, needed - sum(rest), budget)
    return Node(remaining(occurrences), forced, bound)
