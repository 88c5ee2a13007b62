"""Measures the solver's work when it is given free hints, as a network might give them.

    python -m benchmarks.hints

The hints are `guided`'s schedule, and what a network might be trained to predict: the optimum, and
the multipliers that the root's search ends with. A cell is the work as a share of that with no
hint: the geometric mean, and in brackets the total. Work is the solver's own count, so only the
last two columns depend on the clock.
"""

from math import inf
from time import process_time
from typing import NamedTuple

import numpy as np

from benchmarks.cases import drawn
from tardy_core import Instance, solve
from tardy_core.arrays import Floats, Ints
from tardy_core.runtime.budget import WORK, Budget, Deadline
from tardy_core.single.initial_solution import initial_solution
from tardy_core.single.portfolio import FIRST_WORK, GROWTH_PERCENT, Portfolio
from tardy_core.single.problem import Problem, problem_of
from tardy_core.single.search import Search

SETS = (("dps-weighted", 50, 160), ("dps-weighted", 100, 96))
"""Family, jobs and number of instances."""
HINTS = ("guided's schedule", "the optimum", "final multipliers", "both of those")


class HintedPortfolio(Portfolio):
    """A search whose root may start from given multipliers."""

    hint: Floats | None = None

    def _searches(self, work: int, budget: Budget) -> list[Search]:
        searches = super()._searches(work, budget)
        if self._root and self.hint is not None:
            self._root.branch = self._root.branch._replace(correction=self.hint.copy())
            self.hint = None
        return searches

    @property
    def correction(self) -> Floats | None:
        """The root's multipliers less the preemptive costs: the form that a hint takes."""
        return self._root.branch.correction if self._root else None


class Proof(NamedTuple):
    """The work that a proof took, and the sequence and multipliers that it ended with."""

    work: int
    best: Ints
    correction: Floats | None


def prove(problem: Problem, first: Ints, hint: Floats | None = None) -> Proof:
    """Solve undivided on one thread, from the sequence `first` and the multipliers in `hint`."""
    budget, work = Deadline(inf).budget(), FIRST_WORK
    start = initial_solution(problem, first, budget)
    search = HintedPortfolio(problem, start, seed=0, threads=None)
    search.hint = hint
    while not search.done:
        search.run(work, budget)
        work = work * GROWTH_PERCENT // 100
    return Proof(int(budget[WORK]), search.best, search.correction)


def measure(instance: Instance) -> list[float]:
    """The work with no hint and with each, then the seconds of a proof and of `guided`."""
    problem = problem_of(instance)
    began = process_time()
    plain = prove(problem, none := problem.job[:0])
    proven = process_time()
    result = solve(instance, "guided")
    seconds = proven - began, process_time() - proven
    on_time = np.flatnonzero(~result.tardy[problem.job])
    guided = on_time[np.argsort(result.start[problem.job[on_time]])]
    hints = ((guided, None), (plain.best, None), (none, plain.correction), plain[1:])
    return [plain.work, *(prove(problem, *hint).work for hint in hints), *seconds]


def main() -> None:
    """Print the table."""
    print(f"| family | jobs | {' | '.join(HINTS)} | a proof, ms | guided, ms |")
    print(f"|---|{'--:|' * (len(HINTS) + 3)}")
    measure(drawn("dps-weighted", 50, count=1)[0].instance)
    for family, size, count in SETS:
        rows = np.array([measure(case.instance) for case in drawn(family, size, count=count)])
        shares = np.exp(np.log(rows[:, 1:-2] / rows[:, :1]).mean(axis=0))
        totals = rows[:, 1:-2].sum(axis=0) / rows[:, 0].sum()
        cells = [f"{share:.2f} ({total:.2f})" for share, total in zip(shares, totals, strict=True)]
        cells += [f"{1000 * median:.1f}" for median in np.median(rows[:, -2:], axis=0)]
        print(f"| `{family}` | {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
