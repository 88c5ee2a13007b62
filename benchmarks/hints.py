"""Would a network speed up the proofs? The solver's work when it is given hints for nothing.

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
from tardy_core.single.portfolio import FIRST_WORK, Portfolio
from tardy_core.single.problem import Problem, problem_of
from tardy_core.single.search import Activity

SETS = (("dps-weighted", 50, 160), ("dps-weighted", 100, 96))
HINTS = ("guided's schedule", "the optimum", "final multipliers", "both of those")


class Primed(Portfolio):
    """A search whose root may start from given multipliers."""

    primer: Floats | None = None

    def _activities(self, work: int, budget: Budget) -> list[Activity]:
        activities = super()._activities(work, budget)
        if self._root and self.primer is not None:
            self._root.branch = self._root.branch._replace(correction=self.primer.copy())
            self.primer = None
        return activities

    @property
    def correction(self) -> Floats | None:
        return self._root.branch.correction if self._root else None


class Proof(NamedTuple):
    work: int
    best: Ints
    correction: Floats | None


def prove(problem: Problem, first: Ints, primer: Floats | None = None) -> Proof:
    """The solver's course on one thread, with the problem searched whole."""
    budget, work = Deadline(inf).budget(), FIRST_WORK
    search = Primed(problem, initial_solution(problem, first, budget), seed=0, crew=None)
    search.primer = primer
    while not search.done:
        search.run(work, budget)
        work = work * 3 // 2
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
    guess = on_time[np.argsort(result.start[problem.job[on_time]])]
    hints = ((guess, None), (plain.best, None), (none, plain.correction), plain[1:])
    return [plain.work, *(prove(problem, *hint).work for hint in hints), *seconds]


def main() -> None:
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
