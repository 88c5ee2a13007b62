from dataclasses import replace
from itertools import permutations
from math import inf
from time import perf_counter

import numpy as np
import pytest

from tardy_core import InputError, ScheduleError, flowshop
from tardy_core.flowshop.bounds import simple_bound
from tardy_core.flowshop.due_dates.annealing import Annealing
from tardy_core.flowshop.due_dates.branch_and_bound import BranchAndBound
from tardy_core.flowshop.due_dates.problem import Cost, problem_of
from tardy_core.flowshop.due_dates.relaxations import Bottlenecks, Undated
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.model import NEVER, checked_line
from tardy_core.runtime.budget import ENDLESS, Deadline


def small_line(seed):
    """With ties, empty operations, huge numbers, and overdue, undated or weightless jobs."""
    rng = np.random.default_rng(seed)
    jobs, machines = rng.integers(1, 8), rng.integers(1, 5)
    times = rng.integers(0, rng.choice([3, 20, 9000, 2**50]), (jobs, machines))
    times[0, 0] += 1
    span = int(times.sum()) // machines + 1
    release = rng.integers(0, span, jobs) * rng.integers(0, 2)
    due = (
        release + times.sum(axis=1) + rng.integers(-span // 8, span // rng.integers(1, 4) + 1, jobs)
    )
    due = [None if job and rng.random() < 0.15 else int(each) for job, each in enumerate(due)]
    weight = rng.integers(0, rng.choice([4, 100, 2**49]), jobs) if seed % 2 else None
    return times, {"release": release, "due": due, "weight": weight}


def costs(line):
    """Each order's late weight, makespan and weighted lateness, with no code of the solver's."""
    orders = np.array(list(permutations(range(len(line.times)))))
    front = np.zeros((len(orders), line.times.shape[1] + 1), np.int64)
    late, lateness = np.zeros(len(orders), np.int64), np.zeros(len(orders))
    for jobs in orders.T:
        front[:, 0] = line.release[jobs]
        for machine, duration in enumerate(line.times[jobs].T):
            front[:, machine + 1] = front[:, machine : machine + 2].max(axis=1) + duration
        late += line.weight[jobs] * (front[:, -1] > line.due[jobs])
        lateness += line.weight[jobs] * (front[:, -1] - line.due[jobs]).clip(0).astype(float)
    return list(zip(late.tolist(), front[:, -1].tolist(), lateness.tolist(), strict=True))


def prepared(seed):
    times, dates = small_line(seed)
    problem = problem_of(line := checked_line(times, **dates))
    late_weight, makespan, _ = min(costs(line))
    return problem, Cost(late_weight - problem.lost, makespan), Deadline(inf).budget()


def test_the_solver_proves_both_measures_and_mostly_finds_the_least_lateness():
    arranged = 0
    for seed in range(200):
        times, dates = small_line(seed)
        result = flowshop.solve(times, threads=1 + seed % 3, **dates)
        flowshop.check(times, result, **dates)
        line = checked_line(times, **dates)
        *best, least = min(costs(line))
        assert [result.objective, result.makespan] == best, seed
        assert (result.status, result.timed_out) == ("optimal", False), seed
        late_by = (result.start[:, -1] + times[:, -1] - line.due).clip(0).astype(float)
        arranged += late_by @ line.weight == pytest.approx(least)
    assert arranged >= 195


def test_branch_and_bound_alone_finds_the_optimum_and_refutes_anything_less():
    for seed in range(300):
        problem, (late_weight, makespan), budget = prepared(seed)
        limits = [(True, late_weight, makespan, True), (True, late_weight, makespan - 1, False)]
        if len(problem.by_due):
            limits += [(False, late_weight, NEVER, True), (False, late_weight - 1, NEVER, False)]
        for complete, *most, exists in limits:
            tree = BranchAndBound(problem, Cost(*most), complete)
            found = tree.run(ENDLESS, budget)
            assert (found is not None, tree.exhausted) == (exists, not exists), seed


def test_annealing_alone_finds_the_optimum_and_the_relaxations_do_not_pass_it():
    for seed in range(100):
        problem, best, budget = prepared(seed)
        annealing = Annealing(problem, 0, 0)
        annealing.construct(budget)
        annealing.run(5_000_000, budget)
        assert annealing.cost == best, seed
        bottlenecks, undated = Bottlenecks(problem, 0), Undated(problem, ENDLESS)
        for _ in range(3):
            bottlenecks.run(1_000_000, budget)
            undated.run(annealing.best, 1_000_000, budget)
        assert bottlenecks.bound <= best.late_weight, seed
        assert undated.bound <= best.makespan, seed


def test_a_late_job_fills_the_wait_for_a_release():
    # Job 0 is overdue, and fits before job 1 arrives; after it, the line would end at 14.
    result = flowshop.solve([[2, 2], [3, 3]], release=[0, 6], due=[0, 12])
    assert (result.order.tolist(), result.objective, result.makespan) == ([0, 1], 1, 12)


def test_releases_alone_leave_the_makespan_as_the_objective():
    result = flowshop.solve([[1, 5], [5, 1]], release=[9, 0])
    assert (result.order.tolist(), result.objective, result.status) == ([1, 0], 15, "optimal")


def test_due_dates_that_decide_nothing_leave_the_shortest_order():
    times = uniform(12, 4, 0)
    result = flowshop.solve(times, release=[7] * 12, due=[0] * 12)
    assert (result.objective, result.status) == (12, "optimal")
    assert result.makespan == 7 + flowshop.solve(times).objective


def test_a_few_rush_orders_are_on_time_at_little_cost():
    times = uniform(40, 4, 0)
    due = [900, 1000] + [None] * 38
    result = flowshop.solve(times, time_limit=0.5, due=due)
    flowshop.check(times, result, due=due)
    assert result.objective == 0
    assert result.makespan <= 1.02 * simple_bound(times)


@pytest.mark.parametrize("times", [np.zeros((2, 3), int), np.zeros((2, 0), int)])
def test_jobs_that_take_no_time(times):
    dates = {"release": [5, 1], "due": [4, 1]}
    flowshop.check(times, result := flowshop.solve(times, **dates), **dates)
    assert (result.objective, result.makespan, result.status) == (1, 5, "optimal")


def test_a_proven_order_repeats():
    times, due = uniform(14, 4, 1), np.random.default_rng(1).integers(200, 800, 14)
    first, second = (flowshop.solve(times, due=due, threads=2) for _ in range(2))
    assert (first.status, first.order.tolist()) == ("optimal", second.order.tolist())


def test_a_long_line_keeps_the_time_limit_and_claims_no_proof():
    times, due = uniform(10_000, 10, 0), np.random.default_rng(0).integers(0, 400_000, 10_000)
    flowshop.solve(times[:2], due=due[:2]), flowshop.solve(times, due=due, time_limit=0.001)
    began, result = perf_counter(), flowshop.solve(times, due=due, time_limit=0.5)
    assert perf_counter() - began < 2
    flowshop.check(times, result, due=due)
    assert (result.status, result.timed_out) == ("feasible", True)


def test_a_proven_late_weight_alone_is_not_optimal():
    result = flowshop.solve([[1, 8], [2, 1]], due=[None, 3])
    assert replace(result, makespan_bound=result.makespan - 1).status == "feasible"


@pytest.mark.parametrize(
    ("dates", "fault"),
    [
        ({"release": [3, 0], "due": [100, 3]}, "before its release"),
        ({"due": [100, 2]}, "the objective is not the late weight"),
        ({"due": [100, 2], "weight": [1, 0]}, "the tardy jobs are not"),
    ],
)
def test_the_checker_holds_a_schedule_to_its_dates(dates, fault):
    result = flowshop.solve(times := [[1, 8], [2, 1]], due=[100, 3])
    with pytest.raises(ScheduleError, match=fault):
        flowshop.check(times, result, **dates)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"due": [1, 2], "method": "neh"}, "neh cannot take due dates"),
        ({"release": [1, 2], "method": "milp"}, "milp cannot take releases"),
        ({"due": [1]}, "due needs 2 numbers"),
        ({"due": [1, 2.5]}, r"due\[1\] is 2.5"),
        ({"release": [0, -1]}, r"release\[1\] is -1"),
        ({"release": [0, 2**60]}, "coarser unit"),
        ({"weight": [1, 2]}, "give due too"),
    ],
)
def test_bad_dates_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        flowshop.solve([[1, 8], [2, 1]], **arguments)
