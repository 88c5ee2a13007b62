"""Jobs with predecessors: every method and bound is held against enumeration, or against CP-SAT."""

from dataclasses import replace
from math import inf

import numpy as np
import pytest

from benchmarks.routings import routed
from tardy_core import ClashError, InputError, Instance, ScheduleError, check, solve
from tardy_core.arranging.instances import stated
from tardy_core.jobshop.bound import Bound
from tardy_core.jobshop.targets import targets_of
from tardy_core.model.checker import Fault
from tardy_core.runtime.budget import Deadline
from tests.brute import job_shop, optimum


@pytest.mark.parametrize("seed", range(150))
def test_each_method_and_the_bound_agree_with_enumeration(seed):
    instance = job_shop(seed)
    if (best := optimum(instance)) is None:
        with pytest.raises(ClashError) as raised:
            solve(instance)
        clash = np.isin(np.arange(len(instance)), raised.value.jobs)
        assert optimum(instance.replace(required=clash)) is None
        return
    greedy, exact = solve(instance, "greedy"), [solve(instance)]
    exact += [solve(instance, "cp", backend="cpsat"), solve(instance, initial=greedy)]
    if seed % 5 == 0 and instance.weight.sum() < 2**30:
        exact.append(solve(instance, "cp", backend="cpoptimizer"))
    for result in (greedy, *exact):
        check(instance, result)
    assert greedy.lower_bound <= best <= greedy.objective
    assert {(result.lower_bound, result.objective) for result in exact} == {(best, best)}
    problem = stated(instance).problem
    bound = Bound(problem, targets_of(problem))
    bound.improve(int(instance.weight.sum()), 10**7, Deadline(inf).budget())
    assert bound.least <= best


def test_a_late_predecessor_still_runs_first():
    # Job 0 cannot be on time, and job 1 is only if 0 goes ahead of job 2.
    instance = Instance([0] * 3, [3, 1, 2], [1, 4, 2], [1, 5, 1], after=[(1, 0)])
    result = solve(instance)
    assert (result.objective, result.start.tolist()) == (2, [0, 3, 4])
    early = replace(result, start=np.array([1, 0, 4]), end=np.array([4, 1, 6]))
    with pytest.raises(ScheduleError, match=Fault.PRECEDENCE):
        check(instance, early)


def test_a_cycle_or_an_unknown_job_is_refused():
    with pytest.raises(InputError, match=r"after has a cycle: (\d before ){3}\d"):
        Instance([0] * 3, [1] * 3, [9] * 3, after=[(0, 1), (1, 2), (2, 0)])
    with pytest.raises(InputError, match="after has 3; it must be from 0 to 2"):
        Instance([0] * 3, [1] * 3, [9] * 3, after=[(0, 3)])


@pytest.mark.parametrize("case", range(3))
def test_twelve_orders_have_the_optimum_of_the_constraint_model(case):
    instance = routed(12, case, seed=5)
    ours, theirs = solve(instance), solve(instance, "cp", backend="cpsat")
    assert (ours.status, theirs.status, ours.objective) == ("optimal", "optimal", theirs.objective)


@pytest.mark.parametrize("features", [False, True])
def test_a_long_schedule_is_valid_and_improved_in_slices(features):
    instance, rng = routed(300, 2, seed=5), np.random.default_rng(0)
    if features:
        instance = instance.replace(
            family=rng.integers(3, size=len(instance)),
            setups=rng.integers(30, size=(3, 3)),
            downtime=[(0, 900, 1000), (1, 4000, 4300)],
            pauses=[(1, time, 60) for time in range(500, 9000, 500)],
            required=(instance.weight == 10) & (instance.due - instance.release > 700),
        )
    result, first = solve(instance, time_limit=0.5), solve(instance, "greedy")
    check(instance, result)
    assert result.lower_bound <= result.objective < first.objective
