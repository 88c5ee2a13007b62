from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tardy_core import InputError, ScheduleError, flowshop
from tardy_core.flowshop.bounds import johnson_order, simple_bound
from tardy_core.flowshop.exact.branch_and_bound import DecisionSearch
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.initial_solution import beam_order
from tardy_core.flowshop.parameters import EstimateParameters
from tardy_core.flowshop.shop import mirrored
from tardy_core.runtime.budget import ENDLESS, Deadline


def makespans(times, orders):
    """The makespan of each order, with no code of the solver's."""
    front = np.zeros((len(orders), times.shape[1] + 1), np.int64)
    for jobs in np.transpose(orders):
        for machine in range(times.shape[1]):
            free = np.maximum(front[:, machine], front[:, machine + 1])
            front[:, machine + 1] = free + times[jobs, machine]
    return front[:, -1]


def optimum(times):
    return makespans(times, list(permutations(range(len(times))))).min()


def shops(most):
    shapes = st.tuples(st.integers(1, 7), st.integers(1, 6))
    durations = st.integers(0, 3) | st.integers(0, most)
    return arrays(np.int64, shapes, elements=durations, fill=st.nothing())


@settings(max_examples=300)
@given(shops(99) | shops(9000) | shops(2**54), st.integers(1, 3))
def test_the_solver_proves_the_optimum(times, threads):
    result = flowshop.solve(times, threads=threads)
    flowshop.check(times, result)
    assert (result.objective, result.status) == (optimum(times), "optimal")
    assert not result.timed_out


@given(shops(99))
def test_neh_and_the_simple_bound_lie_on_either_side_of_the_optimum(times):
    result = flowshop.solve(times, "neh")
    flowshop.check(times, result)
    assert result.lower_bound <= optimum(times) <= result.objective
    assert times.shape[1] > 2 or simple_bound(times) == optimum(times)


@pytest.mark.parametrize("seed", range(5))
def test_neh_is_the_textbook_rule_where_nothing_ties(seed):
    times, order = np.random.default_rng(seed).integers(0, 10**9, (6, 200)), []
    for job in np.argsort(-times.sum(axis=1)):
        trials = [[*order[:place], job, *order[place:]] for place in range(len(order) + 1)]
        order = trials[makespans(times, trials).argmin()]
    assert flowshop.solve(times, "neh").order.tolist() == order


def searched(times, limit, kind, workers):
    search = DecisionSearch(mirrored(times, kind), limit, workers)
    for worker in range(workers):
        for work in (1, 500, ENDLESS):
            search.run(worker, work, Deadline(60).budget())
    return search


@given(shops(99), st.sampled_from([np.uint16, np.int64]))
def test_the_tree_alone_finds_the_optimum_and_refutes_anything_less(times, kind):
    best = optimum(times)
    assert searched(times, best, kind, 1).refuted
    assert makespans(times, searched(times, best + 1, kind, 1).orders()) == best


@pytest.mark.parametrize(("jobs", "machines"), [(13, 15), (14, 20), (40, 6), (70, 5)])
def test_workers_share_out_a_tree_without_losing_any_of_it(jobs, machines):
    times = uniform(jobs, machines, seed=jobs)
    best = flowshop.solve(times, threads=1).lower_bound
    for workers in (1, 2, 5):
        assert searched(times, best, np.uint16, workers).refuted
        if jobs < 20:
            found = searched(times, best + 1, np.uint16, workers).orders()
            assert set(makespans(times, found)) == {best}


@pytest.mark.parametrize("shape", [(10, 5), (18, 3)])
def test_an_independent_solver_agrees_past_brute_force(shape):
    times = uniform(*shape, seed=3)
    ours, theirs = flowshop.solve(times), flowshop.solve(times, "milp", 60, backend="highs")
    assert theirs.lower_bound <= ours.objective == ours.lower_bound <= theirs.objective


def test_the_unit_of_time_changes_nothing():
    times = uniform(25, 6, seed=1)
    minutes, seconds = flowshop.solve(times), flowshop.solve(times * 60)
    assert seconds.objective == 60 * minutes.objective
    assert seconds.order.tolist() == minutes.order.tolist()


def test_a_proven_search_repeats_exactly():
    first, second = (flowshop.solve(uniform(16, 15, seed=2), seed=7, threads=2) for _ in range(2))
    assert first.status == "optimal"
    assert first.order.tolist() == second.order.tolist()


@pytest.mark.parametrize("shape", [(60, 20), (300, 33), (2500, 3)])
def test_a_search_that_is_cut_short_beats_neh_and_claims_no_proof(shape):
    times = uniform(*shape, seed=0)
    result = flowshop.solve(times, time_limit=1.0)
    flowshop.check(times, result)
    assert result.objective <= flowshop.solve(times, "neh").objective
    assert result.timed_out == (result.status == "feasible")


@pytest.mark.parametrize("method", ["auto", "neh"])
def test_no_time_at_all_still_gives_a_schedule(method):
    times = uniform(400, 20, seed=0)
    result = flowshop.solve(times, method, time_limit=1e-9)
    flowshop.check(times, result)
    assert result.timed_out


@pytest.mark.parametrize("seed", range(8))
def test_shops_that_fill_16_bits_lose_nothing_to_overflow(seed):
    random = np.random.default_rng(seed)
    times = random.integers(1, 100, (3, 6)).repeat(8, axis=0) + random.integers(0, 5, (24, 6))
    first = makespans(times, [johnson_order(times)])[0] + times.sum(axis=1).max()
    times = (times * 65_400 / first).astype(int)
    result = flowshop.solve(times, time_limit=0.1)
    flowshop.check(times, result)
    assert result.objective <= flowshop.solve(times, "neh").objective


@pytest.mark.parametrize("changes", [{}, {"softness": 1e-3}, {"penalty": np.nan}])
@pytest.mark.parametrize("slack", [0, 40, 10_000])
def test_the_beam_gives_a_whole_order_below_its_limit_or_none(changes, slack):
    times, random = uniform(900, 4, seed=0), np.random.default_rng(0)
    limit, estimate = simple_bound(times) + slack, EstimateParameters(**changes)
    order = beam_order(times, 2, limit, limit, estimate, random, Deadline(60).budget())
    assert len(order) or not slack or estimate != EstimateParameters()
    assert not len(order) or sorted(order) == list(range(900))
    assert not len(order) or makespans(times, [order])[0] <= limit


def test_an_initial_order_is_never_lost():
    times = uniform(80, 20, seed=0)
    good = flowshop.solve(times, time_limit=0.1)
    assert flowshop.solve(times, time_limit=1e-9, initial=good).objective == good.objective


def test_ctrl_c_returns_the_best_so_far():
    times, reports = uniform(60, 30, seed=0), []

    def interrupt(progress):
        reports.append(progress)
        raise KeyboardInterrupt

    result = flowshop.solve(times, time_limit=600, progress=interrupt)
    flowshop.check(times, result)
    assert result.timed_out
    assert reports[0].lower_bound <= result.lower_bound < result.objective <= reports[0].objective


def test_an_operation_of_no_length_waits_its_turn():
    """Job 1 needs no time on the middle machine, but cannot pass job 0 there."""
    times = [[1, 5, 1], [1, 0, 1]]
    result = flowshop.solve(times, time_limit=1e-9, initial=[0, 1])
    first, second = result.order
    assert result.start[second][1] >= result.start[first][1] + times[first][1]
    passing = replace(result, order=np.arange(2), start=np.array([[0, 1, 6], [1, 2, 2]]))
    with pytest.raises(ScheduleError, match="wait its turn"):
        flowshop.check(times, passing)


@pytest.mark.parametrize("times", [[], [[]], [[0, 0], [0, 0]]])
def test_no_work_takes_no_time(times):
    result = flowshop.solve(times)
    flowshop.check(times, result)
    assert (result.objective, result.status) == (0, "optimal")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"order": np.array([0, 0])}, "once"),
        ({"start": np.array([[-1, 1], [1, 4]])}, "before 0"),
        ({"start": np.array([[0, 0], [1, 4]])}, "two machines"),
        ({"objective": 6}, "not the makespan"),
        ({"lower_bound": 6}, "bound exceeds"),
    ],
)
def test_the_checker_names_each_fault(change, fault):
    times = [[1, 3], [3, 1]]
    with pytest.raises(ScheduleError, match=fault):
        flowshop.check(times, replace(flowshop.solve(times), **change))


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([[1, -3]], {}, r"times\[0\]\[1\] is -3"),
        ([[1, 2.5]], {}, "2.5"),
        ([[1, 2], [3]], {}, "different lengths"),
        ([1, 2], {}, "a row a job"),
        ([[2**60, 2**60]], {}, "coarser unit"),
        ([[1], [2]], {"initial": [0, 0]}, "each job from 0 to 1 once"),
        ([[1]], {"method": "edd"}, "choose from auto, neh, bayesian, milp"),
        ([[1]], {"time_limit": 0}, "seconds above 0"),
    ],
)
def test_bad_input_is_named(times, options, message):
    with pytest.raises(InputError, match=message):
        flowshop.solve(times, **options)
