"""Several machines and set-ups: the solver beside its peers, with every schedule checked.

    python -m benchmarks.machines SHARED [WORK ...]

Each solver runs each set of cases in a fresh process, after one small solve to load it. Times are
around the whole call. A bound above a known schedule stops the run.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks import shops
from benchmarks.cases import Case
from benchmarks.peers import SOLVERS, WORKERS
from benchmarks.routing import pyvrp
from benchmarks.solver import SMALL, Measured, measure
from tardy_core import Result, solve
from tardy_core.model.options import Options

SMALL_SHOP = SMALL.replace(machines=2, family=[0, 1], setups=[[0, 1], [1, 0]])
CP_SAT_TIMES = 3
"""CP-SAT gets this many times the long limit."""

Row = tuple[str, str, str, str]
"""The cases, what is measured, Tardy's figure, and what it stands beside."""


class Trial:
    """Some cases, with the best schedule and the best bound that any run has found for each."""

    def __init__(self, name: str, cases: Iterable[Case]) -> None:
        self.name, self.cases = name, list(cases)
        self.reference = np.array([np.inf if c.best is None else c.best for c in self.cases])
        self.best, self.bound = self.reference, np.zeros(len(self.cases))

    def run(self, solver: Callable[..., Result], limit: float, processes: int = 1) -> Measured:
        count = min(processes, len(self.cases))
        turns = [np.arange(first, len(self.cases), count) for first in range(count)]
        shares = [[self.cases[index].instance for index in turn] for turn in turns]
        with ProcessPoolExecutor(count, get_context("spawn")) as pool:
            one = partial(measure, solver, time_limit=limit, small=SMALL_SHOP)
            *columns, megabytes = zip(*pool.map(one, shares), strict=True)
        order = np.argsort(np.concatenate(turns))
        found = Measured(*(np.concatenate(each)[order] for each in columns), max(megabytes))
        self.best = np.minimum(self.best, found.objective)
        self.bound = np.maximum(self.bound, found.lower_bound)
        for index in np.flatnonzero(self.bound > self.best):
            raise SystemExit(
                f"{self.name}, case {index}: the bound {self.bound[index]:,.0f} lies above a known "
                f"schedule of {self.best[index]:,.0f}"
            )
        return found


def proven(found: Measured) -> np.ndarray:
    return found.objective == found.lower_bound


def share(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return f"{sum(listed)}/{len(listed)}"


def afscn(options: argparse.Namespace) -> Iterator[Row]:
    trial = Trial("afscn", shops.stored(options.shared, "afscn").values())
    ours = trial.run(solve, options.long)
    theirs = trial.run(SOLVERS["CP-SAT"], CP_SAT_TIMES * options.long)
    times = theirs.seconds.sum() / ours.seconds.sum()
    yield (
        f"{len(trial.cases)} days",
        "proven, and total time",
        f"{share(proven(ours))} in {ours.seconds.sum():.3f} s",
        f"CP-SAT, {WORKERS} workers: {share(proven(theirs))} in {theirs.seconds.sum():.3f} s "
        f"({times:.1f}×)",
    )


def satnet(options: argparse.Namespace) -> Iterator[Row]:
    weeks, longest = shops.stored(options.shared, "satnet"), CP_SAT_TIMES * options.long
    trial = Trial("satnet", weeks.values())
    quick, slow = trial.run(solve, options.short), trial.run(solve, options.long)
    theirs = trial.run(SOLVERS["CP-SAT"], longest)
    for index, (name, case) in enumerate(weeks.items()):
        late, bound = f"{quick.objective[index]:,}", f"{slow.lower_bound[index]:,}"
        yield name, f"late weight at {options.short:g} s", late, f"best known: {case.best:,}"
        peer = f"CP-SAT at {longest:g} s: {theirs.lower_bound[index]:,}"
        yield name, f"bound at {options.long:g} s", bound, peer


def orienteering(options: argparse.Namespace) -> Iterator[Row]:
    processes = Options().workers if options.side_by_side else 1
    for limit, every in (options.short, 1), (options.long, options.every):
        trial = Trial("orienteering", shops.orienteering(options.shared)[::every])
        on_time = np.array([case.instance.weight.sum() for case in trial.cases]) - trial.reference
        ours, theirs = (
            ((trial.run(solver, limit, processes).objective - trial.reference) / on_time).mean()
            for solver in (partial(solve, threads=1), pyvrp)
        )
        cases, what = f"{len(on_time)} cases, one thread", f"below the best known at {limit:g} s"
        yield cases, what, f"{ours:.3%}", f"PyVRP: {theirs:.3%}"


def totals(name: str, options: argparse.Namespace) -> Iterator[Row]:
    cases = shops.stored(options.shared, name).values()
    for size in sorted({len(case.instance) for case in cases}):
        trial = Trial(f"{name}-{size}", (case for case in cases if len(case.instance) == size))
        limit = options.short if size <= 100 else options.long
        yield (
            f"{len(trial.cases)} of {size:,} jobs",
            f"total late weight at {limit:g} s",
            f"{trial.run(solve, limit).objective.sum():,}",
            f"best known: {trial.reference.sum():,.0f}",
        )


def proofs(options: argparse.Namespace) -> Iterator[Row]:
    """Each size of each family is drawn twice for each of two, three and five machines."""
    what, draws = f"proven in {options.long:g} s", [(m, k) for m in (2, 3, 5) for k in (0, 1)]
    for label, name, families, sizes in (
        ("without set-ups", "parallel", shops.WITHOUT_SETUPS, (30, 50, 100)),
        ("with set-ups", "factory", shops.WITH_SETUPS, (15, 30)),
    ):
        kept = shops.stored(options.shared, name).values()
        groups = {f"stored `{name}`": [case for case in kept if len(case.instance) <= sizes[-1]]}
        for family in families:
            drawn = [shops.drawn(family, size, *draw) for size in sizes for draw in draws]
            groups[f"drawn `{family.__name__}`"] = drawn
        everywhere = []
        for group, cases in groups.items():
            trial = Trial(group, cases[:: options.every])
            done = proven(trial.run(solve, options.long))
            jobs = np.array([len(case.instance) for case in trial.cases])
            by_size = (f"{size} jobs: {share(done[jobs == size])}" for size in np.unique(jobs))
            yield group, what, share(done), ", ".join(by_size)
            everywhere.extend(done)
        yield f"all {label}", what, f"{share(everywhere)} ({np.mean(everywhere):.0%})", ""


def large(options: argparse.Namespace) -> Iterator[Row]:
    families = shops.parallel, shops.sparse_windows, shops.factory, shops.batches
    for family in families[:: options.every]:
        found = Trial(family.__name__, [shops.drawn(family, 100_000, 50)]).run(solve, options.long)
        (seconds,), (late,), (bound,), megabytes = found
        yield (
            f"`{family.__name__}`, 100,000 × 50",
            f"time, gap and peak memory, given {options.long:g} s",
            f"{seconds:.1f} s, {(late - bound) / max(late, 1):.1%}, {megabytes:,.0f} MB",
            f"late weight {late:,}, bound {bound:,}",
        )


WORKS = {
    "afscn": afscn,
    "satnet": satnet,
    "orienteering": orienteering,
    "parallel": partial(totals, "parallel"),
    "factory": partial(totals, "factory"),
    "proofs": proofs,
    "large": large,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("shared", type=Path, metavar="SHARED", help="the folder that holds data/machines")
    add("names", nargs="*", metavar="WORK", help=", ".join(WORKS))
    add("--short", type=float, default=1.0, help="the short time limit, by default 1 s")
    add("--long", type=float, default=10.0, help="the long one, 10 s; CP-SAT gets three times it")
    add(
        "--every",
        type=int,
        default=1,
        metavar="K",
        help="every k-th case of proofs and large, and of orienteering at the long limit",
    )
    add("--side-by-side", action="store_true", help="one case of orienteering on each core")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in WORKS]:
        parser.error(f"there is no work {unknown[0]!r}; choose from {', '.join(WORKS)}")
    if not (options.shared / "data/machines").is_dir():
        parser.error(f"{options.shared} has no folder data/machines")
    if min(options.short, options.long, options.every) <= 0:
        parser.error("--short, --long and --every must be above 0")
    print("| work | cases | measure | Tardy | beside |\n|---|---|---|--:|---|")
    for name in options.names or WORKS:
        for row in WORKS[name](options):
            print(f"| {name} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
