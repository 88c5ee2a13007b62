"""The solver on shops too large to enumerate: slices, breeding, threads and the caller's hooks."""

import signal
import subprocess
import sys
from math import inf

import numpy as np
import pytest

from tardy_core import Instance, check, solve, solve_many
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.shop.heuristics.annealing import Annealing
from tardy_core.shop.heuristics.construction import greedy_schedule
from tardy_core.shop.heuristics.parameters import Parameters
from tardy_core.shop.heuristics.population import Population
from tardy_core.shop.heuristics.slices import slice_size
from tardy_core.shop.problem import empty_schedule, problem_of
from tardy_core.shop.schedules import complete


def plant(jobs, machines=3, slack=300, seed=0, families=12):
    """Overloaded, with every feature; its set-ups break the triangle inequality."""
    rng = np.random.default_rng(seed)
    span = 25 * jobs // machines
    release, duration = rng.integers(span, size=jobs), rng.integers(5, 60, jobs)
    due = release + duration + rng.integers(slack, size=jobs)
    other = rng.integers(machines, size=jobs)
    return Instance(
        release,
        duration,
        due,
        rng.integers(1, 10, jobs),
        alternatives=np.column_stack([np.arange(jobs), release, duration + 9, due, other]),
        machines=machines,
        machine=rng.integers(-1, machines, jobs),
        family=rng.integers(families, size=jobs),
        setups=rng.integers(40, size=(families, families)),
        downtime=[(start % machines, start, start + 50) for start in range(0, span, 701)],
        initial_state=[(0, 1, 30)],
    )


def checked(instance, problem, schedule):
    """The late weight of a kernel's schedule, once the independent checker has passed it."""
    window = np.append(problem.windows["source"], -1)[schedule.window]
    answer = Answer(schedule.start + problem.origin, window, 0, machine=schedule.machine)
    check(instance, result := complete(instance, answer, 0))
    assert result.objective <= problem.tardy_weight(schedule.value(problem))
    return result.objective


@pytest.mark.parametrize(("jobs", "slack"), [(80, 300), (1500, 300), (1500, 9000)])
def test_annealing_beats_greedy_and_keeps_required_jobs_whole_or_in_slices(jobs, slack):
    instance = plant(jobs, slack=slack)
    required = ~solve(instance, "greedy").tardy & (np.arange(jobs) % 9 == 0)
    problem, deadline = problem_of(instance := instance.replace(required=required)), Deadline(inf)
    assert bool(slice_size(problem)) == (jobs > 500)
    first = greedy_schedule(problem, empty_schedule(jobs), deadline.budget())
    search = Annealing(problem, first, Parameters(), (0, 0), deadline)
    for _ in range(5):
        search.run(jobs * 20_000, deadline.budget())
    assert checked(instance, problem, search.best) < checked(instance, problem, first)


@pytest.mark.parametrize("machines", [1, 4])
def test_children_are_schedules_and_differ_from_their_parents(machines):
    problem, deadline = problem_of(instance := plant(60, machines)), Deadline(inf)
    population, parents = Population(problem, 4, np.random.default_rng(0)), set()
    for seed in range(4):
        search = Annealing(problem, empty_schedule(60), Parameters(), (seed, 0), deadline)
        search.run(200_000, deadline.budget())
        population.add(search.best, 0)
        parents.add(checked(instance, problem, search.best))
    assert {checked(instance, problem, population.child()) for _ in range(30)} - parents


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_shop_ends_at_its_limit_with_a_schedule_and_a_bound(threads):
    result = solve(instance := plant(20_000, 10), time_limit=0.5, threads=threads)
    check(instance, result)
    assert result.status == "feasible"
    assert 0 < result.lower_bound < result.objective < solve(instance, "greedy").objective


def test_too_many_families_to_compare_still_give_a_schedule_and_a_bound():
    result = solve(instance := plant(700, families=700), time_limit=0.3)
    check(instance, result)
    assert 0 < result.lower_bound < result.objective


def test_greedy_uses_the_whole_of_a_wide_window():
    rng = np.random.default_rng(0)
    duration = rng.integers(1, 101, 5000)
    release = rng.integers(50_000, size=5000)
    due = release + duration + rng.integers(50_000, size=5000)
    result = solve(Instance(release, duration, due, machines=2), "greedy")
    assert result.objective < 1.5 * result.lower_bound


@pytest.mark.parametrize("threads", [1, 2])
def test_a_proof_repeats_exactly(threads):
    one, other = (solve(plant(22), time_limit=inf, threads=threads) for _ in range(2))
    assert one.status == "optimal"
    assert (one.start == other.start).all()
    assert (one.machine == other.machine).all()


def test_progress_is_reported_and_ctrl_c_returns_the_best_so_far():
    seen = []

    def interrupt(progress):
        seen.append(progress)
        signal.raise_signal(signal.SIGINT)

    result = solve(instance := plant(400), time_limit=600, progress=interrupt)
    check(instance, result)
    assert result.timed_out
    assert seen[0].lower_bound <= result.lower_bound < result.objective <= seen[0].objective


def test_solve_many_takes_shops_among_single_machines():
    instances = [plant(12), Instance([0, 0], [2, 2], [2, 3]), plant(12, 1, seed=1)]
    for instance, result in zip(instances, solve_many(instances), strict=True):
        check(instance, result)
        assert result.objective == result.lower_bound == solve(instance).objective


def test_warming_up_leaves_no_kernel_to_load_while_the_clock_runs():
    program = """
import gc
from numba.core.dispatcher import Dispatcher
from tardy_core import solve
from tardy_core.shop.warmup import warm_up
from tests.shop.test_search import plant

def loaded():
    kernels = (each for each in gc.get_objects() if issubclass(type(each), Dispatcher))
    return {(each.__name__, len(each.overloads)) for each in kernels if each.overloads}

warm_up()
before = loaded()
for shop in plant(22), plant(60).replace(setups=None), plant(1500):
    solve(shop, time_limit=0.5, initial=solve(shop, "greedy"))
print(sorted(loaded() - before))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
