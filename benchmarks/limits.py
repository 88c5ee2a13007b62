"""Whether the time limit holds at every size, and whether the unit of time matters.

python -m benchmarks.limits
"""

from time import perf_counter

import numpy as np

from benchmarks.cases import SEED, drawn
from tardy_core import Instance, check, solve


def seconds(instance: Instance, time_limit: float = 10.0) -> float:
    began = perf_counter()
    result = solve(instance, time_limit=time_limit)
    elapsed = perf_counter() - began
    check(instance, result)
    return elapsed


def in_seconds(instance: Instance, jitter: int) -> Instance:
    """Minutes as epoch seconds, each time and duration moved by less than `jitter`."""
    moved = np.random.default_rng(SEED).integers(0, jitter, (3, len(instance)))
    release, duration, due = (
        60 * np.array([instance.release, instance.duration, instance.due]) + moved
    )
    return Instance(release + 1_800_000_017, duration, due + 1_800_000_017, instance.weight)


def main() -> None:
    seconds(Instance([0], [1], [1]))
    minutes = [case.instance for case in drawn("dps-weighted", 100, each_cell=4)]
    usual = sum(map(seconds, minutes))
    for jitter, name in ((1, "an odd origin"), (60, "every value moved by up to 59 s")):
        total = sum(seconds(in_seconds(instance, jitter)) for instance in minutes)
        print(f"in seconds, with {name}: {total / usual:.2f}× the time in minutes", flush=True)
    for size in (300, 3000, 30_000, 100_000, 1_000_000):
        cases = [drawn(family, size, count=1)[0] for family in ("correlated", "shop", "seconds")]
        for limit in (0.1, 1.0, 3.0):
            worst = max(seconds(case.instance, limit) for case in cases)
            print(
                f"{size:,} jobs, limit {limit} s: at worst {worst / limit:.2f}× the limit",
                flush=True,
            )


if __name__ == "__main__":
    main()
