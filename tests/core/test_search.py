"""The initial solution solves small instances, so each later step meets brute force alone."""

from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import linprog

from tardy_core import Instance, solve
from tardy_core.generators import FAMILIES
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.sorting import argsort, argsort_descending
from tardy_core.single.bounds.preemptive import preemptive_prices
from tardy_core.single.exact.branch_and_bound import BranchAndBound
from tardy_core.single.exact.feasibility import on_time_starts
from tardy_core.single.exact.nodes import root_node, split, tighten
from tardy_core.single.exact.root import RootSearch
from tardy_core.single.heuristics.lns import LargeNeighbourhoodSearch
from tardy_core.single.initial_solution import initial_solution
from tardy_core.single.portfolio import Portfolio
from tardy_core.single.problem import (
    boundaries,
    has_required,
    keep_on_time,
    problem_of,
    tardy_weight,
)
from tardy_core.single.required import required_sequence
from tardy_core.single.search import Branch, Effort, explore
from tests.brute import instances, optimum


def budget():
    return Deadline(inf).budget()


def beginning(instance):
    """The problem, its required jobs alone as the best sequence, and the root."""
    problem = problem_of(instance)
    kept = required_sequence(problem, Deadline(inf))
    value = problem.weight[problem.job[kept]].sum()
    node = root_node(problem, preemptive_prices(problem, budget()), value, budget())
    return problem, kept, Branch.of(node)


def objective_of(search):
    problem, sequence = search.problem, search.best
    assert (
        len(keep_on_time(problem, sequence)[0]) == len(set(problem.job[sequence])) == len(sequence)
    )
    assert has_required(problem, sequence)
    return tardy_weight(problem, search.value)


def crowded(seed):
    """Ten jobs at a random scale, some required and some with a second window."""
    rng = np.random.default_rng(seed)
    longest = rng.choice([3, 10, 100, 10_000])
    release = rng.integers(0, rng.integers(1, 5 * longest), 13)
    duration = rng.integers(1, longest + 1, 13)
    due = release + duration + rng.integers(0, rng.integers(1, 4 * longest), 13)
    extra = np.column_stack([rng.integers(0, 10, 3), release[10:], duration[10:], due[10:]])
    weight, required = rng.integers(1, rng.choice([2, 10, 10**12]), 10), rng.random(10) < 0.05
    return Instance(release[:10], duration[:10], due[:10], weight, required, extra[: seed % 4])


@pytest.fixture(scope="module")
def solved():
    pairs = ((instance, optimum(instance)) for instance in map(crowded, range(500)))
    return [(instance, best) for instance, best in pairs if best is not None]


@pytest.mark.parametrize("kind", [BranchAndBound, RootSearch])
def test_each_exact_search_proves_the_optimum_alone(kind, solved):
    for instance, best in solved:
        search = kind(*beginning(instance))
        while not search.done:
            search.run(10**7, budget())
        assert objective_of(search) == best


@pytest.mark.parametrize("effort", [Effort(0, 1, 1), Effort(20, 2, 4), Effort(20, 1, 128)])
def test_no_rule_loses_the_optimum_when_it_is_all_that_is_left_to_find(effort, solved):
    for instance, best in solved:
        problem, kept, _ = beginning(instance)
        search = LargeNeighbourhoodSearch(problem, kept, 0)
        search.value = problem.weight.sum() - (best - problem.lost) // problem.unit - 1
        node = root_node(problem, preemptive_prices(problem, budget()), search.value, budget())
        waiting = [Branch.of(node)]
        while waiting:
            node, correction = waiting.pop()
            node, solution = tighten(problem, node, search.value, budget())
            branch = Branch(node, correction)
            (node, correction), (share, _) = explore(search, branch, solution, effort, budget())
            if node.bound > search.value:
                waiting += [Branch(child, correction) for child in split(node, share)]
        assert objective_of(search) == best


@pytest.mark.parametrize("family", ["shop", "dps-weighted"])
def test_lns_climbs_from_nothing_to_near_the_optimum(family):
    instance = FAMILIES[family].generate(150, 1, seed=2).batch[0]
    problem, kept, _ = beginning(instance)
    search = LargeNeighbourhoodSearch(problem, kept, 0)
    search.run(10**8, budget())
    best = solve(instance, time_limit=300).objective
    assert best <= objective_of(search) <= best + 0.02 * instance.weight.sum()


def test_separate_weeks_are_solved_apart_and_add_up():
    weeks = FAMILIES["dps-weighted"].generate(60, 16, seed=4).batch
    shift = np.repeat(np.arange(16) * 10**4, 60)
    weight = weeks.weight * np.repeat(np.arange(16) % 3 + 1, 60)
    year = Instance(weeks.release + shift, weeks.duration, weeks.due + shift, weight)
    assert len(boundaries(problem_of(year))) > 16
    result = solve(year, time_limit=300)
    apart = sum(solve(week).objective * (index % 3 + 1) for index, week in enumerate(weeks))
    assert result.lower_bound == result.objective == apart


@settings(max_examples=500)
@given(instances(max_jobs=8))
def test_feasibility_is_exact(instance):
    release, duration, due = instance.release, instance.duration, instance.due
    start = on_time_starts(release, duration, due, inf)
    assert (start is not None) == (optimum(Instance(release, duration, due)) == 0)
    if start is not None:
        assert ((release <= start) & (start + duration <= due)).all()
        times = [t for s, p in zip(start, duration, strict=True) for t in range(s, s + p)]
        assert len(times) == len(set(times))


def test_the_preemptive_bound_is_the_linear_programs_optimum():
    for instance in FAMILIES["dps-weighted"].generate(25, 48).batch:
        problem = problem_of(instance)
        periods = [(a, b) for a in problem.release for b in problem.due if a < b]
        rows = [
            problem.duration * ((a <= problem.release) & (problem.due <= b)) for a, b in periods
        ]
        room = [b - a for a, b in periods]
        best = -linprog(-problem.weight[problem.job], rows, room, bounds=(0, 1)).fun
        assert preemptive_prices(problem, budget()).bound == pytest.approx(best)


def test_bounds_from_separate_overloads_hold():
    for instance in FAMILIES["shop"].generate(400, 27, seed=6).batch[::9]:
        problem = problem_of(instance)
        start = initial_solution(problem, np.empty(0, np.int64), budget())
        best = solve(instance, time_limit=300).objective
        for overloads in Portfolio(problem, start, 0, None)._overloads():
            while not overloads.done:
                overloads.run(10**7, budget())
            assert (
                tardy_weight(problem, start.bound) <= tardy_weight(problem, overloads.bound) <= best
            )
            return
    pytest.fail("no instance fell into separate overloads")


@pytest.mark.parametrize("count", [0, 24, 25, 3000])
@pytest.mark.parametrize("reach", [1, 200, 2**63 - 1])
def test_sorting_agrees_with_numpy(count, reach):
    keys = np.random.default_rng(0).integers(-reach, reach, count)
    assert argsort(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    floats = np.append(np.abs(keys) / 7, [np.inf, 0.0])
    assert argsort_descending(floats).tolist() == np.argsort(-floats, kind="stable").tolist()
