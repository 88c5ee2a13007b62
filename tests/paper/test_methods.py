import json
import os
import signal
import threading
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tardy_core import InputError, flowshop
from tardy_core.backends.choice import RefusedError
from tardy_core.flowshop.bayesian.model import Model, learn, load
from tardy_core.flowshop.generators import uniform
from tardy_core.flowshop.schedule import makespan

SHOPS = arrays(
    np.int64,
    array_shapes(min_dims=2, max_dims=2, max_side=5),
    elements=st.integers(0, 30),
    fill=st.nothing(),
)
BACKENDS = ["cplex", "highs"]


def optimum(times):
    return min(makespan(times, np.array(order)) for order in permutations(range(len(times))))


def solved(times, method, **options):
    result = flowshop.solve(times, method, threads=1, **options)
    flowshop.check(times, result)
    return result


@pytest.fixture
def ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


@settings(max_examples=12)
@given(SHOPS)
def test_bayesian_meets_brute_force_where_its_draws_cover_all_orders(times):
    result = solved(times, "bayesian", time_limit=60)
    assert result.lower_bound <= result.objective == optimum(times)
    assert not result.timed_out


@pytest.mark.parametrize("backend", BACKENDS)
@settings(max_examples=25)
@given(SHOPS, st.sampled_from([1, 3600, 2**40]))
def test_the_milp_proves_what_brute_force_finds(backend, times, unit):
    result = solved(times * unit, "milp", backend=backend)
    assert result.lower_bound == result.objective == optimum(times * unit)


@pytest.mark.parametrize("backend", BACKENDS)
def test_huge_durations_never_give_a_false_bound_and_nothing_is_printed(backend, capfd):
    times = np.random.default_rng(0).integers(0, 2**50, (6, 4))
    best = optimum(times)
    capfd.readouterr()
    assert 0.999 * best < solved(times, "milp", backend=backend).lower_bound <= best
    assert capfd.readouterr() == ("", "")


def test_highs_stands_in_past_the_licence_unless_cplex_is_named():
    assert solved(uniform(4, 3, 0), "milp").backend == "cplex"
    result = solved(uniform(40, 5, 0), "milp", time_limit=0.1)
    if result.backend == "cplex":
        pytest.skip("a full licence is installed")
    with pytest.raises(RefusedError, match="1,800 variables"):
        solved(uniform(40, 5, 0), "milp", backend="cplex")


def test_highs_stands_in_where_cplex_is_not_installed(no_cplex):
    assert solved(uniform(4, 3, 0), "milp").backend == "highs"


def test_a_milp_too_large_is_refused():
    with pytest.raises(InputError, match="use the method auto"):
        solved(uniform(500, 20, 0), "milp")


@pytest.mark.parametrize(
    ("method", "backend"), [("bayesian", None), *(("milp", each) for each in BACKENDS)]
)
def test_with_no_time_the_order_is_valid(method, backend):
    assert solved(uniform(15, 10, 0), method, time_limit=1e-6, backend=backend).timed_out


def test_the_seed_settles_the_order():
    orders = [solved(uniform(12, 5, 0), "bayesian", seed=seed).order.tolist() for seed in (1, 1, 2)]
    assert orders[0] == orders[1] != orders[2]


def test_bayesian_reports_on_a_large_shop_and_ctrl_c_keeps_its_best(ctrl_c):
    told = []
    times = uniform(100_000, 5, 0)
    result = solved(
        times, "bayesian", time_limit=60, progress=lambda at: told.append(at) or ctrl_c()
    )
    assert result.timed_out
    assert len(told) == 1
    assert told[0].lower_bound <= result.objective <= told[0].objective


def test_ctrl_c_is_not_lost_in_cplex(ctrl_c):
    solved(uniform(3, 2, 0), "milp", backend="cplex")
    timer = threading.Timer(1, ctrl_c)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        solved(uniform(20, 20, 0), "milp", backend="cplex", time_limit=60)
    timer.join()


def growing(seed):
    """Every job's second step is twice its first, so to start with long jobs is to wait."""
    first = np.random.default_rng(seed).integers(1, 1000, 4) ** 2
    return np.column_stack([first, 2 * first])


def test_a_model_learns_that_greed_is_bad_and_is_then_obeyed(tmp_path):
    model = learn(map(growing, range(40)), terms=2, observations=30, repetitions=2)
    assert model.parameters[0] > 0.8
    model.save(path := tmp_path / "model.json")
    assert load(path) == model
    assert json.loads(path.read_text())["format"] == 1
    times = growing(99)
    assert solved(times, "bayesian", model=path).objective == optimum(times)
    Model((0, 1)).save(path)  # The shortest job, whose h is 0, can now only go last.
    assert solved(times, "bayesian", model=path).order[-1] == times[:, 0].argmin()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ("job,cut\n", "not a flow-shop model"),
        ('{"format": 1, "training": {}}', "not a flow-shop model"),
        ('{"format": 1, "parameters": ["1"]}', "not a flow-shop model"),
        ('{"format": 2, "parameters": [1]}', "format is 2"),
        ('{"format": 1, "parameters": []}', "add up to 1"),
        ('{"format": 1, "parameters": [2, -1]}', "add up to 1"),
        ('{"format": 1, "parameters": [NaN]}', "add up to 1"),
    ],
)
def test_a_bad_model_is_refused_by_name(tmp_path, text, message):
    path = tmp_path / "model.json"
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=rf"model\.json.*{message}"):
        solved(uniform(3, 2, 0), "bayesian", model=path)


def test_learning_refuses_what_it_cannot_use():
    with pytest.raises(InputError, match="nothing to learn from"):
        learn([[[0, 0]]])
    with pytest.raises(InputError, match="terms is 0"):
        learn([uniform(3, 2, 0)], terms=0)
