"""The solver beside its peers, with every schedule checked.

    python -m benchmarks.solver [--shared FOLDER] [WORK ...]

Each solver runs each work in a process of its own, after one small solve to load it. Times are
around the whole call, and a run that ends without a proof counts as its time limit. `--shared`
adds the reference instances. `worse` counts results behind the reference's or a row above.
"""

import argparse
import os
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case, antenna_weeks, drawn, stored
from benchmarks.peers import SOLVERS
from tardy_core import InputError, Instance, Result, check
from tardy_core.generators import PLAIN_FAMILIES

PEERS = dict.fromkeys(list(SOLVERS)[1:], 5.0)
SMALL = Instance([0, 1], [2, 2], [3, 3])


class Work(NamedTuple):
    cases: Callable[[], list[Case]]
    peers: dict[str, float] | None = None
    time_limit: float = 10.0


class Measured(NamedTuple):
    seconds: np.ndarray
    objective: np.ndarray
    lower_bound: np.ndarray
    megabytes: float


def works(shared: Path | None) -> dict[str, Work]:
    real = ("antenna", "order-acceptance", "wntj")
    hard = ("correlated", "seconds", "mixed", "repeated")
    others = [name for name in PLAIN_FAMILIES if not name.startswith("thesis")]
    return {
        "thesis-50": Work(lambda: drawn("thesis", 50, each_cell=5), {"CP-SAT": 5.0}),
        "thesis-100": Work(lambda: drawn("thesis", 100, each_cell=2), PEERS),
        "dps-weighted-100": Work(lambda: drawn("dps-weighted", 100), PEERS),
        "thesis-100-many": Work(lambda: drawn("thesis", 100, each_cell=200)),
        "thesis-to-1000": Work(
            lambda: drawn("thesis", 160, 500, 1000, each_cell=10) + stored(shared, "thesis")
        ),
        "dps-to-200": Work(
            lambda: drawn("dps", 50, 100, 200, each_cell=10) + stored(shared, "dps")
        ),
        "dps-weighted-to-100": Work(
            lambda: drawn("dps-weighted", 50, 100, each_cell=20) + stored(shared, "dps-weighted")
        ),
        "shop-to-200": Work(
            lambda: drawn("shop", 50, 200, each_cell=20) + stored(shared, "shop", largest=200)
        ),
        "shop-1000": Work(lambda: drawn("shop", 1000) + stored(shared, "shop", smallest=1000)),
        "dps-weighted-500": Work(lambda: drawn("dps-weighted", 500)),
        "real": Work(lambda: [case for name in real for case in stored(shared, name)]),
        "antenna-weeks": Work(lambda: antenna_weeks(shared), {"CP-SAT": 60.0}, time_limit=1.0),
        **{f"{name}-100": Work(lambda name=name: drawn(name, 100)) for name in hard},
        "thesis-100000": Work(lambda: drawn("thesis", 100_000)),
        "others-100000": Work(lambda: [drawn(name, 100_000, count=1)[0] for name in others]),
    }


def measure(
    run: Callable[..., Result],
    instances: list[Instance],
    time_limit: float,
    small: Instance = SMALL,
) -> Measured:
    os.dup2(2, 1)  # HiGHS prints, and standard output is for the table.
    run(small, time_limit=time_limit)
    rows = []
    for instance in instances:
        began = perf_counter()
        try:
            result = run(instance, time_limit=time_limit)
        except InputError:  # The model is too large for this solver.
            rows.append((0.0, instance.weight.sum(), 0))
            continue
        rows.append((perf_counter() - began, result.objective, result.lower_bound))
        check(instance, result)
    return Measured(*map(np.array, zip(*rows, strict=True)), peak_megabytes())


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def report(name: str, work: Work) -> None:
    if not (cases := work.cases()):
        return
    best = np.array([np.inf if case.best is None else case.best for case in cases])
    ours, bound = 0.0, np.zeros(len(cases))
    for solver, limit in {"Tardy": work.time_limit, **(work.peers or {})}.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            found = process.submit(
                measure, SOLVERS[solver], [case.instance for case in cases], limit
            ).result()
        best, bound = np.minimum(best, found.objective), np.maximum(bound, found.lower_bound)
        if (bound > best).any():
            raise SystemExit(f"after {solver} on {name}, a bound lies above a known schedule")
        units = found.objective - found.lower_bound
        mean = np.where(units, limit, found.seconds).mean()
        ours, gap = ours or mean, units / np.maximum(found.lower_bound, 1)
        print(
            f"| {name} | {solver} | {(units == 0).sum()}/{len(cases)} | {mean * 1000:,.2f} "
            f"| {found.seconds.max() * 1000:,.1f} | {mean / ours:,.0f}× "
            f"| {gap.max():.2%} ({units[gap.argmax()]:,}) | {(found.objective > best).sum()} "
            f"| {found.megabytes:,.0f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shared", type=Path, help="the folder that holds data/tardy")
    parser.add_argument("names", nargs="*", metavar="WORK", help=", ".join(works(None)))
    arguments = parser.parse_args()
    print("| work | solver | proven | mean ms | worst ms | time | worst gap | worse | peak MB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    known = works(arguments.shared)
    for name in arguments.names or known:
        report(name, known[name])


if __name__ == "__main__":
    main()
