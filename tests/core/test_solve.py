import pickle
import signal
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings

from tardy_core import (
    Batch,
    ClashError,
    InputError,
    Instance,
    UndecidedError,
    check,
    solve,
    solve_many,
)
from tardy_core.generators import FAMILIES, PLAIN_FAMILIES
from tests.brute import instances, optimum


def hard():
    """Weights that follow durations leave a gap open for minutes."""
    return FAMILIES["correlated"].generate(600, 1, seed=1).batch[0]


def only(instance, jobs):
    required = np.isin(np.arange(len(instance)), jobs)
    columns = instance.release, instance.duration, instance.due
    return Instance(*columns, required=required, alternatives=instance.alternatives)


def test_waiting_beats_starting_at_once():
    # Starting the long job at 0 would block both short ones; it still fits after them.
    result = solve(Instance(release=[0, 1, 3], duration=[9, 2, 2], due=[14, 3, 5]))
    assert (result.status, result.objective, result.start.tolist()) == ("optimal", 0, [5, 1, 3])


@settings(max_examples=1500)
@given(instances(max_jobs=8, required=True, alternatives=True))
def test_solver_finds_the_optimum_or_a_minimal_clash(instance):
    best = optimum(instance)
    if best is None:
        with pytest.raises(ClashError) as clash:
            solve(instance)
        jobs = clash.value.jobs
        assert instance.required[list(jobs)].all()
        assert optimum(only(instance, jobs)) is None
        for fewer in combinations(jobs, len(jobs) - 1):
            assert optimum(only(instance, fewer)) is not None
    else:
        result = solve(instance)
        check(instance, result)
        assert (result.objective, result.lower_bound, result.status) == (best, best, "optimal")


@pytest.mark.parametrize("method", ["greedy", "edd"])
@settings(max_examples=300)
@given(instances())
def test_heuristics_are_valid_and_their_bound_holds(method, instance):
    result = solve(instance, method)
    check(instance, result)
    assert result.lower_bound <= optimum(instance) <= result.objective


@settings(max_examples=300)
@given(instances(required=True, alternatives=True))
def test_greedy_keeps_required_jobs_on_time(instance):
    if (best := optimum(instance)) is not None:
        result = solve(instance, "greedy")
        check(instance, result)
        assert result.lower_bound <= best <= result.objective


@settings(max_examples=300)
@given(instances())
def test_no_tardy_job_could_start_sooner(instance):
    result = solve(instance)
    busy = {
        job: set(range(start, start + instance.duration[job]))
        for job, start in enumerate(result.start)
    }
    for job in np.flatnonzero(result.tardy):
        others = set().union(*(times for other, times in busy.items() if other != job))
        for start in range(instance.release[job], result.start[job]):
            assert others & set(range(start, start + instance.duration[job]))


def test_a_job_of_no_weight_is_on_time_where_that_costs_nothing():
    result = solve(Instance([0, 0], [2, 2], [9, 2], weight=[1, 0]))
    assert not result.tardy.any()


@pytest.mark.parametrize("unit", [60, 10**9 + 7])
def test_the_unit_and_origin_of_time_change_nothing(unit):
    for instance in FAMILIES["dps-weighted"].generate(40, 16, seed=3).batch:
        origin = 1_798_761_600_000_000_017
        release, due = instance.release * unit + origin, instance.due * unit + origin
        scaled = Instance(release, instance.duration * unit, due, instance.weight)
        result = solve(scaled)
        check(scaled, result)
        assert result.lower_bound == result.objective == solve(instance).objective


def test_huge_weights_that_differ_by_one_are_told_apart():
    big = 2**50
    result = solve(Instance([0, 0, 0], [2, 2, 2], [3, 3, 3], weight=[big, big + 1, big - 1]))
    assert (result.status, result.objective) == ("optimal", 2 * big - 1)


def test_a_proof_gives_the_same_schedule_on_any_number_of_threads():
    for instance in FAMILIES["dps-weighted"].generate(120, 16, seed=5).batch:
        one, many = (solve(instance, time_limit=300, threads=threads) for threads in (1, 3))
        assert one.status == many.status == "optimal"
        assert one.start.tolist() == many.start.tolist()


@pytest.mark.parametrize("limit", [1e-6, 0.003, 0.2])
def test_a_solve_cut_short_is_valid_and_says_so(limit):
    result = solve(hard(), time_limit=limit)
    check(hard(), result)
    assert (result.status, result.timed_out) == ("feasible", True)


def test_bounds_hold_wherever_the_time_ends():
    for instance in FAMILIES["dps-weighted"].generate(80, 16, seed=7).batch:
        best = solve(instance, time_limit=300).objective
        for limit in np.geomspace(1e-5, 1e-2, 12):
            result = solve(instance, time_limit=limit)
            check(instance, result)
            assert result.lower_bound <= best <= result.objective


def test_ctrl_c_gives_the_best_so_far(request):
    # A process started in the background ignores SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    seen = []

    def interrupt(progress):
        seen.append(progress)
        signal.raise_signal(signal.SIGINT)

    result = solve(hard(), time_limit=60, progress=interrupt)
    check(hard(), result)
    assert result.timed_out
    assert len(seen) == 1
    assert seen[0].lower_bound <= result.lower_bound < result.objective <= seen[0].objective


def test_an_initial_schedule_is_never_made_worse():
    good = solve(hard(), time_limit=1)
    assert solve(hard(), time_limit=1e-6, initial=good).objective <= good.objective


@settings(max_examples=200)
@given(instances(required=True, alternatives=True))
def test_an_invalid_initial_schedule_is_only_a_hint(instance):
    if (best := optimum(instance)) is not None:
        result = solve(instance, initial=instance.release)
        check(instance, result)
        assert result.objective == best


def test_undecided_required_jobs_are_not_called_a_clash():
    # Even lengths cannot fill the odd room before the fixed job, which takes a search to see.
    duration = [*(2 * np.random.default_rng(0).integers(10**8, 10**9, 60)).tolist(), 1]
    total = sum(duration)
    middle = total // 2 | 1
    instance = Instance(
        [0] * 60 + [middle], duration, [total] * 60 + [middle + 1], required=[1] * 61
    )
    with pytest.raises(UndecidedError, match="time limit"):
        solve(instance, time_limit=0.05)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_large_instance_is_answered(family):
    instance = FAMILIES[family].generate(20_000, 1).batch[0]
    check(instance, solve(instance, time_limit=0.3))


@pytest.mark.parametrize("method", ["auto", "greedy", "edd"])
def test_solve_many_gives_what_solve_gives(method):
    drawn = [FAMILIES["dps-weighted"].generate(size, 16).batch for size in (0, 1, 9, 70, 0)]
    batch = Batch.join([*drawn, Batch.of([Instance([0, 0], [2, 2], [9, 2], [1, 0])])])
    for given_as in (batch, list(batch), iter(batch)):
        for instance, result in zip(batch, solve_many(given_as, method), strict=True):
            check(instance, result)
            alone = solve(instance, method)
            assert result.start.tolist() == alone.start.tolist()
            assert (result.objective, result.lower_bound) == (alone.objective, alone.lower_bound)


@pytest.mark.parametrize("method", ["auto", "greedy"])
def test_solve_many_with_no_time_gives_a_schedule_and_says_that_it_timed_out(method):
    (result,) = solve_many([instance := hard()], method, time_limit=1e-9)
    check(instance, result)
    assert result.timed_out
    assert result.lower_bound < result.objective


def test_solve_many_goes_on_from_its_initial_solution_and_does_not_repeat_it(monkeypatch):
    solve_many([])  # Loading the kernels makes an initial solution.
    monkeypatch.delattr("tardy_core.single.auto.initial_solution")
    (result,) = solve_many([instance := hard()], time_limit=0.05)
    check(instance, result)


def test_solve_many_takes_required_jobs_and_no_instances():
    clash = Instance([0, 0], [2, 2], [3, 3], weight=[1, 5], required=[True, False])
    assert [result.objective for result in solve_many([clash, clash])] == [5, 5]
    assert len(solve_many([])) == 0


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "best"}, "greedy"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
        ({"backend": "highs"}, "back end"),
        ({"initial": [0, 1]}, "1 starts"),
        ({"method": "edd"}, "required"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(InputError, match=named):
        solve(Instance([0], [1], [1], required=[True]), **options)


def test_a_clash_survives_the_trip_from_a_worker_process():
    assert pickle.loads(pickle.dumps(ClashError([1, 4]))).jobs == (1, 4)


def test_solving_loads_nothing_heavy():
    solve(Instance([], [], []))  # Compiling does import SciPy.
    code = "import sys, tardy_core as t; t.solve(t.Instance([0], [1], [1])); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"torch", "prefect", "pandas", "polars", "pyarrow", "duckdb", "ortools", "plotly"}
    assert "scipy.linalg" not in loaded.stdout.split()
    assert not heavy & set(loaded.stdout.split())


@pytest.mark.parametrize("family", [name for name in PLAIN_FAMILIES if name != "correlated"])
def test_time_running_backwards_gives_the_same_optimum(family):
    for instance in FAMILIES[family].generate(70, 18, seed=11).batch:
        mirror = Instance(-instance.due, instance.duration, -instance.release, instance.weight)
        ahead, back = solve(instance, time_limit=2), solve(mirror, time_limit=2)
        check(mirror, back)
        assert max(ahead.lower_bound, back.lower_bound) <= min(ahead.objective, back.objective)


def test_prices_too_large_for_an_integer_close_nothing():
    long = 2**59 - 1000
    columns = [1, 1, 20, 20], [2, 5, long, 1], [6, 7, 20 + long, 20 + long]
    instance = Instance(*columns, weight=[3, 5, 1, 2**53 - 100], required=[0, 0, 1, 0])
    result = solve(instance)
    assert result.lower_bound == result.objective == optimum(instance)
