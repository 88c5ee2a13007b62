"""How fast `solve_many` labels the thesis's whole data set, beside the time-indexed ILP on HiGHS.

    python -m benchmarks.labelling

The ILP's time is estimated from one instance a cell in each band of sizes. It is stopped after ten
seconds, which flatters it. The ratio sets one core against one core.
"""

from time import perf_counter

import numpy as np

from benchmarks.cases import SEED
from flows.experiments.scales import CHAPTER_5
from tardy_core import Batch, solve_many
from tardy_core.generators import FAMILIES
from tardy_core.model.checker import faults

COUNTS = CHAPTER_5 | dict.fromkeys(range(110, 161, 10), 600)
BANDS = (5, 7, 9, 11, 17, 23, 29, 34, 45, 101, 161)
"""Where each band of sizes begins."""

ILP_LIMIT = 10.0
"""Seconds for each of the ILP's instances."""


def tardy_seconds(batch: Batch, threads: int) -> float:
    """The wall time to solve the batch; the schedules are checked afterwards."""
    began = perf_counter()
    results = solve_many(batch, threads=threads)
    seconds = perf_counter() - began
    found = faults(batch, results.start, results.tardy, results.objective)
    if any(where.any() for where in found.values()):
        raise SystemExit("the checker rejected a schedule")
    print(f"Tardy, {threads} thread(s): {seconds:.1f} s, {results.proven.sum():,} proven")
    return seconds


def ilp_seconds(batch: Batch) -> float:
    """The ILP's time for the batch, estimated from a sample of each band."""
    rng, total = np.random.default_rng(SEED), 0.0
    cell = np.concatenate([np.arange(count) % 9 for count in COUNTS.values()])
    band = np.digitize(batch.sizes, BANDS)
    for index in np.unique(band):
        sample = [rng.choice(np.flatnonzero((band == index) & (cell == each))) for each in range(9)]
        results = solve_many(batch.take(sample), "ilp", ILP_LIMIT, threads=1, backend="highs")
        total += np.minimum(results.seconds, ILP_LIMIT).mean() * (band == index).sum()
    print(f"ILP on HiGHS, 1 thread, estimated: {total:,.0f} s")
    return total


def main() -> None:
    """Print both times and their ratio."""
    draw = FAMILIES["thesis"].generate
    batch = Batch.join(draw(size, count, SEED).batch for size, count in COUNTS.items())
    print(f"{len(batch):,} instances")
    solve_many(batch[:1])
    solve_many(batch[:1], "ilp", backend="highs")
    one, two = tardy_seconds(batch, 1), tardy_seconds(batch, 2)
    print(f"two threads: {one / two:.2f}× one", flush=True)
    print(f"rate: {ilp_seconds(batch) / one:,.0f}× the ILP's")


if __name__ == "__main__":
    main()
