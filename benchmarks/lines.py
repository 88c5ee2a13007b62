"""Lines with due dates: Tardy for 1 s against CP-SAT with 8 workers for 10 s.

    python -m benchmarks.lines [--seed N] [--only 20x5]

Each cell is the late weight and then the makespan, with * if both are proven. The exit status is 1
if CP-SAT is ever better. Building CP-SAT's model is not counted against it.
"""

import argparse
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from benchmarks.peers import WORKERS
from tardy_core import flowshop
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.model import Line

TARDY_SECONDS, PEER_FACTOR = 1.0, 10
TIGHT, LOOSE = 0.7, 1.1
MOST_ORDERED = 100
"""Past so many jobs, a literal for each pair of them would take all of CP-SAT's time to load."""


class Case(NamedTuple):
    """Due dates are spread over `span` times the work of the busiest machine."""

    jobs: int
    machines: int
    span: float
    releases: bool
    weights: bool

    def __str__(self) -> str:
        words = ["tight" if self.span < 1 else "loose"]
        words += ["releases"] * self.releases + ["weights"] * self.weights
        return f"{self.jobs}x{self.machines} {', '.join(words)}"


CASES = (
    Case(8, 10, TIGHT, releases=True, weights=True),
    Case(12, 3, TIGHT, releases=False, weights=False),
    Case(15, 5, LOOSE, releases=True, weights=False),
    Case(20, 5, TIGHT, releases=False, weights=True),
    Case(20, 10, LOOSE, releases=False, weights=False),
    Case(24, 4, LOOSE, releases=False, weights=True),
    Case(30, 2, TIGHT, releases=True, weights=True),
    Case(30, 6, TIGHT, releases=True, weights=False),
    Case(50, 3, LOOSE, releases=True, weights=True),
    Case(50, 10, TIGHT, releases=False, weights=False),
    Case(100, 5, TIGHT, releases=True, weights=True),
    Case(200, 2, LOOSE, releases=True, weights=False),
    Case(500, 2, TIGHT, releases=False, weights=True),
    Case(500, 10, LOOSE, releases=True, weights=True),
)


def line_of(case: Case, seed: int) -> Line:
    """Taillard's durations. Every job would be on time if it had the line to itself."""
    rng, times = np.random.default_rng([seed, 1]), uniform(case.jobs, case.machines, seed)
    start_by = rng.integers(0, case.span * times.sum(axis=0).max(), case.jobs)
    release = (start_by * rng.random(case.jobs) ** 0.5).astype(np.int64) * case.releases
    weight = rng.integers(1, 11 if case.weights else 2, case.jobs)
    return Line(times, release, start_by + times.sum(axis=1), weight)


def ends_of(line: Line, order: np.ndarray) -> np.ndarray:
    """`[job, machine]`, with no code of the solver's."""
    end, front = np.zeros_like(line.times), np.zeros(line.times.shape[1], np.int64)
    for job in order:
        ready = line.release[job]
        for machine, duration in enumerate(line.times[job]):
            ready = end[job, machine] = front[machine] = max(ready, front[machine]) + duration
    return end


def cost_of(line: Line, order: np.ndarray) -> tuple[int, int]:
    """The late weight and the makespan."""
    end = ends_of(line, order)[:, -1]
    return int(line.weight[end > line.due].sum()), int(end.max())


def by_due_date(line: Line) -> np.ndarray:
    """Earliest due first, with each job that would be late put off to the end."""
    kept: list[int] = []
    late: list[int] = []
    for job in np.argsort(line.due, kind="stable"):
        on_time = ends_of(line, np.array([*kept, job]))[job, -1] <= line.due[job]
        (kept if on_time else late).append(job)
    return np.array(kept + late)


def cp_sat(line: Line, seconds: float) -> tuple[tuple[int, int], bool]:
    """The cost of CP-SAT's order, and whether it is proven. It starts from `by_due_date`.

    Intervals do not overlap on a machine, and one literal orders a pair of jobs on all of them.
    Long lines get no literals: jobs may overtake, and the best of the machines' orders counts.
    """
    (jobs, machines), times, model = line.times.shape, line.times.tolist(), cp_model.CpModel()
    horizon, first = int(line.release.max() + line.times.sum()), by_due_date(line)
    hint = ends_of(line, first)

    def variable(least: int, most: int, hinted: int) -> cp_model.IntVar:
        model.add_hint(new := model.new_int_var(int(least), most, ""), int(hinted))
        return new

    start = [
        [variable(release, horizon, begin) for begin in own]
        for release, own in zip(line.release, hint - line.times, strict=True)
    ]
    end = [[start[j][i] + times[j][i] for i in range(machines)] for j in range(jobs)]
    makespan = variable(0, horizon, hint.max())
    late = [variable(0, 1, is_late) for is_late in hint[:, -1] > line.due]
    for job in range(jobs):
        for before, after in pairwise(range(machines)):
            model.add(start[job][after] >= end[job][before])
        model.add(end[job][-1] <= int(line.due[job])).only_enforce_if(~late[job])
        model.add(end[job][-1] <= makespan)
    for i in range(machines):
        model.add_no_overlap(
            model.new_fixed_size_interval_var(start[j][i], times[j][i], "") for j in range(jobs)
        )
    for one, other in combinations(range(jobs if jobs <= MOST_ORDERED else 0), 2):
        ahead = variable(0, 1, hint[one, 0] < hint[other, 0])
        for i in range(machines):
            model.add(end[one][i] <= start[other][i]).only_enforce_if(ahead)
            model.add(end[other][i] <= start[one][i]).only_enforce_if(~ahead)
    late_weight = cp_model.LinearExpr.weighted_sum(late, line.weight.tolist())
    model.minimize((horizon + 1) * late_weight + makespan)
    solver, orders = cp_model.CpSolver(), [first]
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = seconds, WORKERS
    if (status := solver.solve(model)) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        orders += list(np.argsort([[solver.value(each) for each in own] for own in start], 0).T)
    best = min(cost_of(line, order) for order in orders)
    met = (horizon + 1) * best[0] + best[1] == solver.objective_value
    return best, status == cp_model.OPTIMAL and met


def main() -> int:
    """Print a row a case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=9000, help="that of the first case")
    parser.add_argument("--only", default="", help="the start of a case's name")
    arguments, losses = parser.parse_args(), 0
    print("| line | Tardy | its bounds | seconds | CP-SAT | better |\n|---|---|---|---|---|---|")
    for seed, case in enumerate(CASES, arguments.seed):
        if not str(case).startswith(arguments.only):
            continue
        times, *dates = line = line_of(case, seed)
        named = dict(zip(Line._fields[1:], dates, strict=True))
        result = flowshop.solve(times, time_limit=TARDY_SECONDS, **named)
        flowshop.check(times, result, **named)
        ours = cost_of(line, result.order)
        theirs, proven = cp_sat(line, PEER_FACTOR * TARDY_SECONDS)
        losses += theirs < ours
        cells = (
            case,
            "{}, {}".format(*ours) + "*" * (result.status == "optimal"),
            f"{result.lower_bound}, {result.makespan_bound}",
            f"{result.seconds:.2f}",
            "{}, {}".format(*theirs) + "*" * proven,
            "neither" if ours == theirs else "Tardy" if ours < theirs else "CP-SAT",
        )
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return int(losses > 0)


if __name__ == "__main__":
    raise SystemExit(main())
