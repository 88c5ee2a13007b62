"""The solver, and each bound and exact search alone, against enumeration."""

from math import inf

import numpy as np
import pytest

from tardy_core import ClashError, Instance, check, solve
from tardy_core.runtime.budget import Deadline
from tardy_core.shop.bounds.end_to_end import roots_of
from tardy_core.shop.bounds.options import options_of
from tardy_core.shop.bounds.pooled import pooled_bound
from tardy_core.shop.exact.branch_and_price import BranchAndPrice
from tardy_core.shop.exact.root import RootSearch
from tardy_core.shop.problem import empty_schedule, problem_of
from tests.brute import optimum, shop


@pytest.fixture(scope="module")
def cases():
    drawn = [shop(seed) for seed in range(600)] + [shop(seed, 9, False) for seed in range(400)]
    return [(instance, optimum(instance)) for instance in drawn]


def test_auto_proves_the_optimum_or_names_a_minimal_clash(cases):
    for instance, best in cases:
        if best is not None:
            result = solve(instance, time_limit=5, threads=1)
            check(instance, result)
            assert result.lower_bound == result.objective == best, instance
            continue
        with pytest.raises(ClashError) as raised:
            solve(instance, time_limit=5)
        required = np.isin(np.arange(len(instance)), raised.value.jobs)
        assert optimum(instance.replace(required=required)) is None
        for job in () if raised.value.downtime else raised.value.jobs:
            fewer = required & (np.arange(len(instance)) != job)
            assert optimum(instance.replace(required=fewer)) is not None


def test_greedy_is_valid_and_its_bound_holds(cases):
    for instance, best in cases:
        if best is not None:
            check(instance, result := solve(instance, "greedy"))
            assert result.lower_bound <= best <= result.objective


def test_auto_does_no_worse_than_its_initial_result(cases):
    for instance, best in cases:
        if best is not None and not instance.required.any():
            given = solve(instance)
            assert solve(instance, time_limit=1e-9, initial=given).objective == best


@pytest.mark.parametrize("kind", ["forwards", "backwards", "branch and price"])
def test_each_exact_search_finds_and_proves_the_optimum_alone(kind, cases):
    budget, searched = Deadline(inf).budget(), 0
    for instance, best in cases:
        problem = problem_of(instance)
        if best is None or not problem.weight.any():
            continue
        options, cost = options_of(problem), pooled_bound(problem, budget).cost
        none = empty_schedule(len(instance))
        if kind == "branch and price":
            search = BranchAndPrice(problem, none, options, cost)
        else:
            root = roots_of(problem, options, int(problem.weight.sum()))[kind == "backwards"]
            search = RootSearch(problem, none, [root], cost)
        while not (search.done or search.exhausted):
            search.run(10**6, budget)
            assert problem.tardy_weight(search.bound) <= best, instance
        if kind == "branch and price" or not instance.setups.any():
            assert problem.tardy_weight(search.value) == best, instance
            searched += search.done
    assert searched > 250


def test_a_late_job_is_used_as_a_shortcut():
    # From family 0 to 2 takes 50, but nothing by way of 1. Job 1 is late whatever happens.
    setups = [[0, 0, 50], [50, 0, 0], [50, 50, 0]]
    instance = Instance([0, 0, 0], [2, 2, 2], [2, 1, 6], family=[0, 1, 2], setups=setups)
    result = solve(instance)
    assert (result.status, result.objective, result.start.tolist()) == ("optimal", 1, [0, 2, 4])


@pytest.mark.parametrize(("weight", "late"), [([2, 1, 2], [1]), ([2, 5, 2], [2])])
def test_a_job_that_needs_no_machine_is_late_only_if_the_shortcut_pays(weight, late):
    instance = Instance(
        [0, 0, 0],
        [1, 1, 1],
        [1, 0, 3],
        weight,
        required=[True, False, False],
        alternatives=[(1, 0, 0, 0)],
        family=[0, 1, 2],
        setups=9 * np.eye(3, k=2, dtype=int),
    )
    check(instance, result := solve(instance))
    assert (result.status, np.flatnonzero(result.tardy).tolist()) == ("optimal", late)
    assert result.objective == optimum(instance)


@pytest.mark.parametrize("unit", [1, 2**55])
def test_the_pooled_bound_knows_that_machines_are_down(unit):
    stops = [(0, 2 * unit, 8 * unit), (1, 0, 4 * unit)]
    instance = Instance([0] * 6, [2 * unit] * 6, [8 * unit] * 6, machines=2, downtime=stops)
    assert solve(instance, "greedy").lower_bound == optimum(instance) == 3
