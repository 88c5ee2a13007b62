"""The constraint model of a shop against enumeration, and `auto` against it on larger shops."""

import numpy as np
import pytest

from tardy_core import ClashError, InputError, Instance, check, solve
from tardy_core.backends.choice import RefusedError
from tardy_core.backends.cp.shop import formulate
from tests.brute import optimum, shop

BACKENDS = ["cpoptimizer", "cpsat"]

BRIDGE = Instance(
    [0, 0, 0],
    [1, 1, 1],
    [1, 0, 3],
    [2, 1, 2],
    family=[0, 1, 2],
    setups=np.eye(3, k=2, dtype=int) * 9,
)
"""Job 1 is late in any case, but only by way of it can job 2 follow job 0 in time."""


def assert_exact(instance, backend):
    if (best := optimum(instance)) is None:
        with pytest.raises(ClashError) as raised:
            solve(instance, "cp", threads=1, backend=backend)
        named = np.isin(np.arange(len(instance)), raised.value.jobs)
        assert optimum(instance.replace(required=named)) is None
        for job in () if raised.value.downtime else raised.value.jobs:
            fewer = named & (np.arange(len(instance)) != job)
            assert optimum(instance.replace(required=fewer)) is not None
        return
    result = solve(instance, "cp", threads=1, backend=backend)
    check(instance, result)
    assert (result.objective, result.lower_bound) == (best, best), instance
    assert (result.backend, result.timed_out) == (backend, False)


def test_cpsat_is_exact():
    for seed in range(400):
        assert_exact(shop(seed, setups=seed % 4 > 0), "cpsat")


def test_cp_optimizer_is_exact():
    for seed in range(100):
        instance = shop(seed, setups=seed % 4 > 0)
        assert_exact(instance.replace(weight=instance.weight % 1000), "cpoptimizer")


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_late_job_is_a_shortcut_even_between_required_ones(backend):
    instance = BRIDGE.replace(required=[True, False, True])
    assert solve(instance, "cp", backend=backend).start.tolist() == [0, 1, 2]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_set_up_is_not_split_by_downtime(backend):
    # The set-up of 3 does not fit before the stop, so it ends at 7, and the job at 8.
    state = {"setups": [[3]], "initial_state": [(0, 0, 0)], "downtime": [(0, 2, 4)]}
    shops = (Instance([0], [1], [due], family=[0], **state) for due in (7, 8))
    assert [solve(each, "cp", backend=backend).lower_bound for each in shops] == [1, 0]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_job_that_needs_no_time_is_late_if_it_serves_as_a_shortcut(backend):
    instance = BRIDGE.replace(weight=[2, 5, 2], alternatives=[(1, 0, 0, 0)])
    result = solve(instance, "cp", backend=backend)
    assert (result.objective, result.lower_bound) == (2, 2)


def test_only_a_job_that_could_be_a_shortcut_may_run_late():
    def late(instance):
        return sum(each.latest_end > each.due for each in formulate(instance).model.intervals)

    assert late(BRIDGE) == 1
    assert late(BRIDGE.replace(setups=np.minimum(BRIDGE.setups, 1))) == 0


def test_interchangeable_machines_are_one_resource():
    stops = [(machine, 1, 2) for machine in (0, 1, 3)]
    instance = Instance([0] * 9, [2] * 9, [4] * 9, machines=4, downtime=stops)
    assert formulate(instance).machines == [[0, 1, 3], [2]]
    for backend in BACKENDS:
        check(instance, result := solve(instance, "cp", backend=backend))
        assert result.lower_bound == result.objective == 4


def test_cpsat_stands_in_for_set_ups_that_cp_optimizer_cannot_state():
    instance = Instance([0, 0], [1, 1], [2**40] * 2, family=[0, 0], setups=[[2**35]])
    assert solve(instance, "cp").backend == "cpsat"
    with pytest.raises(RefusedError, match="set-up times above"):
        solve(instance, "cp", backend="cpoptimizer")


@pytest.mark.parametrize("backend", BACKENDS)
def test_with_no_time_the_required_jobs_are_still_on_time(backend):
    instance = larger_shop(0, jobs=40)
    instance = instance.replace(required=~solve(instance.replace(required=None), "greedy").tardy)
    instance = instance.replace(required=instance.required & (np.arange(40) < 8))
    check(instance, result := solve(instance, "cp", time_limit=1e-4, backend=backend))
    assert result.timed_out


@pytest.mark.parametrize(
    ("jobs", "due", "features", "limit"),
    [
        (10_001, 9, {}, "10,000 windows,"),
        (5_001, 9, {"downtime": [(0, 1, 2)]}, "counted on each machine"),
        (224, 9, {"setups": [[1]]}, "100,000 pairs"),
        (2, 2**51, {"initial_state": [(0, -1, 2**50)]}, r"2\^46"),
    ],
)
def test_shops_too_large_are_refused(jobs, due, features, limit):
    zeros = np.zeros(jobs, int)
    with pytest.raises(InputError, match=limit):
        solve(Instance(zeros, zeros + 1, zeros + due, machines=2, family=zeros, **features), "cp")


def larger_shop(seed, jobs=None):
    """An overloaded shop of 10 to 25 jobs, with any mix of the features."""
    rng = np.random.default_rng([seed, 1])
    jobs, machines = jobs or rng.integers(10, 26), rng.integers(1, 5)
    scale, families = rng.choice([6, 30, 900]), rng.integers(2, 7)
    span = max(int(jobs * scale / 2 / machines / rng.uniform(1, 2)), 2)

    def sometimes(value, chance=0.5):
        return value if rng.random() < chance else None

    count = jobs + rng.integers(jobs) * (rng.random() < 0.5)
    release, duration = rng.integers(span, size=count), rng.integers(scale + 1, size=count)
    due = release + duration + rng.integers(-1, scale * rng.integers(1, 4), count)
    machine = np.where(
        rng.random(count) < rng.choice([0, 0.6]), rng.integers(machines, size=count), -1
    )
    owner = rng.integers(jobs, size=count)
    shape = (machines,) * (rng.random() < 0.3) + (families, families)
    table = rng.integers(scale * rng.choice([1, 4]), size=shape) * (rng.random(shape) < 0.7)
    stops = rng.integers([machines, span, scale], size=(2 * machines, 3))
    stops[:, 2] += stops[:, 1]
    states = [(k, rng.integers(-1, families), rng.integers(-scale, scale)) for k in range(machines)]
    return Instance(
        *(column[:jobs] for column in (release, duration, due)),
        weight=sometimes(rng.integers(rng.choice([5, 100, 10**6]), size=jobs), 0.7),
        required=sometimes(rng.random(jobs) < 0.12, 0.3),
        alternatives=np.column_stack([owner, release, duration, due, machine])[jobs:],
        machines=machines,
        machine=machine[:jobs],
        family=rng.integers(families, size=jobs),
        setups=sometimes(table, 0.7),
        downtime=sometimes(stops),
        initial_state=sometimes(states[: rng.integers(machines) + 1]),
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(300))
def test_neither_auto_nor_cpsat_beats_the_others_bound(seed):
    instance = larger_shop(seed)
    try:
        ours = solve(instance, time_limit=2)
    except ClashError:
        with pytest.raises(ClashError):
            solve(instance, "cp", backend="cpsat")
        return
    theirs = solve(instance, "cp", time_limit=2, backend="cpsat")
    check(instance, ours)
    check(instance, theirs)
    assert ours.lower_bound <= theirs.objective
    assert theirs.lower_bound <= ours.objective
