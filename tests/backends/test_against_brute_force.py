from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tardy_core import ClashError, Instance, check, solve
from tardy_core.backends.waiting import least_waiting
from tardy_core.learning.thesis.repair import repair
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline
from tests.brute import instances, optimum


def assert_exact(instance, method, backend):
    best = optimum(instance)
    if best is None:
        with pytest.raises(ClashError):
            solve(instance, method, backend=backend)
        return
    result = solve(instance, method, threads=1, backend=backend)
    check(instance, result)
    assert (result.objective, result.lower_bound) == (best, best)
    assert (result.backend, result.timed_out) == (backend, False)


@pytest.mark.parametrize("backend", ["gurobi", "highs"])
@given(instances(required=True))
def test_the_ilp_is_exact(backend, instance):
    assert_exact(instance, "ilp", backend)


@pytest.mark.parametrize("backend", ["cpoptimizer", "cpsat"])
@given(instances(required=True, alternatives=True))
def test_the_constraint_model_is_exact(backend, instance):
    assert_exact(instance, "cp", backend)


def schedules(instance):
    """The tardy weight and the total wait of every order that keeps the required jobs on time."""
    for order in permutations(np.flatnonzero(instance.duration)):
        start, free = instance.release.copy(), -99
        for job in order:
            start[job] = max(free, start[job])
            free = start[job] + instance.duration[job]
        tardy = start + instance.duration > instance.due
        if not (tardy & instance.required).any():
            yield instance.weight[tardy].sum(), (start - instance.release).sum()


@pytest.mark.parametrize("backend", ["gurobi", "highs"])
@settings(max_examples=50)
@given(instances(max_jobs=5, required=True).filter(lambda each: optimum(each) is not None))
def test_the_second_ilp_waits_least_among_optimal_schedules(backend, instance):
    result = least_waiting(instance, threads=1, backend=backend)
    check(instance, result)
    assert (result.objective, (result.start - instance.release).sum()) == min(schedules(instance))
    assert (result.status, result.backend, result.timed_out) == ("optimal", backend, False)


def kept_by_the_thesis(instance, tardiness, count):
    """Section 4.5 to the letter: drop one deadline at a time."""
    fits = instance.release + instance.duration <= instance.due
    required = np.flatnonzero(instance.required).tolist()
    others = [job for job in np.argsort(tardiness) if fits[job] and job not in required]
    early = required + others[: max(len(instance) - count - len(required), 0)]
    while optimum(Instance(instance.release[early], instance.duration[early], instance.due[early])):
        early.pop()
    return sorted(early)


@pytest.mark.parametrize("backend", ["cpoptimizer", "cpsat", "tardy"])
@settings(max_examples=60)
@given(instances(required=True).filter(lambda each: optimum(each) is not None), st.data())
def test_the_repair_keeps_the_jobs_that_the_thesis_would(backend, instance, data):
    tardiness = np.array(data.draw(st.permutations(range(len(instance)))), float)
    count = data.draw(st.integers(0, len(instance) // 2))
    answer = repair(instance, tardiness, count, Deadline(60), Options(threads=1, backend=backend))
    early = np.flatnonzero(answer.window >= 0)
    assert early.tolist() == kept_by_the_thesis(instance, tardiness, count)
    assert (answer.start + instance.duration <= instance.due)[early].all()
    assert (answer.backend, answer.timed_out) == (backend, False)


@pytest.mark.parametrize("room", range(1, 21))
def test_the_repair_finds_the_last_job_that_fits(room):
    crowd = Instance([0] * 20, [1] * 20, [room] * 20)
    answer = repair(crowd, np.arange(20.0), 0, Deadline(60), Options(backend="tardy"))
    assert np.flatnonzero(answer.window >= 0).tolist() == list(range(room))
