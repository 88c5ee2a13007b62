"""Computes the Lagrangian bound, in which a job may be taken more than once.

Split each weight into a profit, the job's multiplier, which each use of the job earns, and a
residual. A sequence's value is its profits, at most the best path's, plus its residuals, at most
the sum of the positive ones and those of forced jobs. That holds for any split. The bound is
computed in integers, with weights scaled and rounded up.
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
from tardy_core.single.bounds.subgradient import (
    DURATION_EXPONENT,
    first_step,
    move,
    new_direction,
    shrunk,
)
from tardy_core.single.exact.nodes import Node
from tardy_core.single.exact.occurrences import Occurrences, count_by_job, remaining
from tardy_core.single.problem import Problem

RESOLUTION, MAX_CELLS = 128, 40_000_000
"""The usual number of grid cells to a job, and the most cells that one sweep may handle."""
SCALED_TOTAL = 2**27
"""Weights are scaled by a power of two to add up to nearly this, so that sweeps fit 32 bits."""
NO_BOUND = 2**62
"""The bound of a relaxation whose sweep overflowed or ran out of time."""
FORCED_BONUS = 2.0
"""A forced job with one occurrence earns this many times the node's gap, on top of its weight."""


class Relaxation(NamedTuple):
    """A split of the weights, and its sweep. All amounts are multiplied by `scale`."""

    scale: float
    grid: int
    cells: Cells
    sweep: Sweep
    profit: Ints
    residual: Ints
    copies: int
    """Identical machines, which each take the best path."""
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
        reach = horizon - each["earliest"] + opposite["earliest"] - lowest
        extent += reach + float(each["duration"])
    coarse = max(work / len(occurrences) / resolution, (extent + horizon) / MAX_CELLS)
    return exact * max(ceil(coarse / exact), 1)


@kernel
def relax(
    problem: Problem,
    node: Node,
    value: int,
    multipliers: Floats,
    resolution: int,
    copies: int,
    budget: Budget,
) -> Relaxation:
    """The relaxation whose profits are the multipliers, once those are brought into range.

    A job with one occurrence cannot be taken twice, so all of its weight is profit; if it is
    forced, so much more that no path which beats `value`, the best known, passes it over.
    The grid has about `resolution` cells to a job, and there are `copies` of the machine.
    """
    jobs, grid = len(multipliers), _grid(node.occurrences, resolution)
    counts, cells = count_by_job(node.occurrences, jobs), cells_of(node.occurrences, grid)
    for job, weight in enumerate(problem.weight):
        if counts[job] * copies == 1:
            multipliers[job] = weight + FORCED_BONUS * (node.bound - value) * node.forced[job]
        capped = multipliers[job] if node.forced[job] else min(multipliers[job], weight)
        multipliers[job] = max(capped, 0)
    scale = 2.0 ** floor(log2(SCALED_TOTAL / (sum(problem.weight) + 1)))
    profit, residual = np.zeros(jobs, np.int64), np.zeros(jobs, np.int64)
    empty = Relaxation(
        scale, grid, cells, new_sweep(cells, size_of(cells)), profit, residual, copies, 0
    )
    budget[WORK] += 1000 + 20 * len(cells.job)
    return _resweep(problem, empty, counts, multipliers, budget)


@kernel
def _resweep(
    problem: Problem, old: Relaxation, counts: Ints, multipliers: Floats, budget: Budget
) -> Relaxation:
    """Sweep with new multipliers, in the old relaxation's space."""
    profit, residual = old.profit, old.residual
    for job in range(len(counts)):
        if counts[job]:
            profit[job] = ceil(min(multipliers[job] * old.scale, SCALED_TOTAL))
            residual[job] = ceil(problem.weight[job] * old.scale) - profit[job]
    sweep = swept(old.cells, profit, old.sweep, budget)
    best = np.int64(sweep.best[old.cells.floor[0]])
    bound = int(old.copies * best + sum(residual)) if best < TOO_LARGE else NO_BOUND
    return Relaxation(old.scale, old.grid, old.cells, sweep, profit, residual, old.copies, bound)


@kernel
def descend(
    problem: Problem,
    node: Node,
    value: int,
    relaxation: Relaxation,
    multipliers: Floats,
    steps: int,
    least_gap: float,
    budget: Budget,
) -> Relaxation:
    """Improve the multipliers by subgradient steps, hoping to bring the bound down to `value`.

    Each step lowers the multipliers of jobs that recent paths took more than once, and raises those
    of jobs that they left out.
    `multipliers`, those of `relaxation` on entry, are left at the best found in `steps` steps.
    The steps follow the gap, or `least_gap` where the multipliers are further off than that shows.
    """
    jobs, scale = len(multipliers), relaxation.scale
    counts, ceiling, direction = (
        count_by_job(node.occurrences, jobs),
        np.zeros(jobs),
        new_direction(jobs),
    )
    for each in node.occurrences:
        job = each["job"]
        ceiling[job] = np.inf if node.forced[job] else problem.weight[job]
        movable = counts[job] * relaxation.copies > 1 or node.forced[job]
        direction.rate[job] = each["duration"] ** DURATION_EXPONENT if movable else 0
    uses, trial, best = np.zeros(jobs), multipliers.copy(), relaxation.bound
    step_size = first_step(direction, max(min(best / scale, node.bound + 1) - value, least_gap))
    for step in range(steps):
        if best < (value + 1) * scale or relaxation.bound == NO_BOUND:
            break
        count_uses(relaxation.cells, relaxation.profit, relaxation.sweep, uses)
        for job in range(jobs):
            rise = move(direction, job, relaxation.copies * uses[job] - 1, step, step_size)
            trial[job] = min(max(trial[job] - rise, 0), ceiling[job])
        step_size = shrunk(step_size, steps)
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

    Leaving a job out loses its residual, and starting an occurrence at some time leaves only the
    paths through that start.
    """
    bound = int(min(node.bound, relaxation.bound / relaxation.scale))
    if bound <= value or relaxation.bound == NO_BOUND:
        return Node(node.occurrences, node.forced, bound)
    occurrences, forced = node.occurrences.copy(), node.forced.copy()
    scale, grid, cells, sweep, profit, residual, copies, _ = relaxation
    needed = ceil((value + 1) * scale)
    for job in range(len(forced)):
        forced[job] |= residual[job] > relaxation.bound - needed
    others = sum(residual) + (copies - 1) * int(np.int64(sweep.best[cells.floor[0]]))
    drop_hopeless(occurrences, grid, cells, profit, sweep, needed - others, budget)
    return Node(remaining(occurrences), forced, bound)
