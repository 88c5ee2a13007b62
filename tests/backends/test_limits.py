import signal
import sys
import threading
from unittest.mock import Mock

import numpy as np
import pytest

from tardy_core import InputError, Instance, check, solve
from tardy_core.backends.choice import RefusedError
from tardy_core.backends.waiting import least_waiting
from tardy_core.generators import FAMILIES
from tardy_core.learning.thesis.repair import repair
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline
from tardy_core.runtime.interrupts import interruptible

SOLVERS = [("ilp", "gurobi"), ("ilp", "highs"), ("cp", "cpoptimizer"), ("cp", "cpsat")]


def drawn(size, family="thesis"):
    return FAMILIES[family].generate(size, 1).batch[0]


def roomy(size):
    """Easy, but past both free licences at 1,000 jobs."""
    release = 10 * np.arange(size)
    return Instance(release, np.full(size, 2), release + 10)


@pytest.mark.parametrize(
    ("method", "licensed", "free"), [("ilp", "gurobi", "highs"), ("cp", "cpoptimizer", "cpsat")]
)
def test_a_free_solver_stands_in_past_the_licence_unless_one_is_named(method, licensed, free):
    assert solve(roomy(5), method).backend == licensed
    result = solve(roomy(1000), method, time_limit=60)
    if result.backend == licensed:
        pytest.skip("a full licence is installed")
    assert (result.backend, result.objective) == (free, 0)
    with pytest.raises(RefusedError, match=rf"{licensed} cannot run: .*(?i:licen[cs]e|limit)"):
        solve(roomy(1000), method, backend=licensed)


def test_the_repair_moves_to_cpsat_past_the_community_edition():
    ran = [repair(roomy(n), np.zeros(n), 0, Deadline(60), Options()).backend for n in (5, 1000)]
    assert ran == ["cpoptimizer", solve(roomy(1000), "cp", time_limit=60).backend]


def test_highs_stands_in_where_gurobi_is_not_installed(monkeypatch):
    monkeypatch.setitem(sys.modules, "gurobipy", None)
    monkeypatch.delitem(sys.modules, "tardy_core.backends.milp.gurobi", raising=False)
    monkeypatch.delattr("tardy_core.backends.milp.gurobi", raising=False)
    assert solve(drawn(6), "ilp").backend == "highs"


@pytest.mark.parametrize("code", [10009, 10022, 10023, 10028, 10030])
def test_highs_stands_in_where_gurobis_licence_or_server_fails(code, monkeypatch):
    gurobipy = pytest.importorskip("gurobipy")
    monkeypatch.setattr(gurobipy, "Env", Mock(side_effect=gurobipy.GurobiError(code, "no answer")))
    assert solve(drawn(6), "ilp").backend == "highs"
    with pytest.raises(RefusedError, match="gurobi cannot run: no answer"):
        solve(drawn(6), "ilp", backend="gurobi")


@pytest.mark.parametrize(("method", "backend"), SOLVERS)
def test_nothing_is_printed(method, backend, capfd):
    assert solve(drawn(12), method, backend=backend).status == "optimal"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("method", "backend"), SOLVERS)
def test_with_no_time_the_schedule_is_valid_and_the_bound_true(method, backend):
    instance = drawn(40)
    result = solve(instance, method, time_limit=1e-4, backend=backend)
    check(instance, result)
    assert result.timed_out
    assert result.lower_bound <= solve(instance).objective


def test_a_repair_and_a_labeller_with_no_time_say_so():
    for backend in ("cpsat", "tardy"):
        assert repair(drawn(40), np.zeros(40), 0, Deadline(0), Options(backend=backend)).timed_out
    assert least_waiting(drawn(20), time_limit=1e-4, backend="highs").timed_out


@pytest.mark.parametrize(("method", "backend"), [*SOLVERS[:2], ("cp", None)])
def test_huge_weights_never_give_a_false_bound(method, backend):
    base = drawn(12)
    instance = Instance(base.release, base.duration, base.due, 2**47 + np.arange(12))
    result = solve(instance, method, backend=backend)
    check(instance, result)
    assert result.lower_bound <= solve(instance).objective


@pytest.mark.parametrize(("method", "backend"), SOLVERS)
def test_the_origin_of_time_does_not_matter(method, backend):
    base = drawn(8)
    moved = Instance(base.release - 2**61, base.duration, base.due - 2**61)
    assert solve(moved, method, backend=backend).lower_bound == solve(base).objective


def test_models_too_large_are_refused():
    with pytest.raises(InputError, match="coarser unit"):
        solve(drawn(200, "seconds"), "ilp")
    with pytest.raises(InputError, match="10,000 windows"):
        solve(roomy(10_001), "cp")
    with pytest.raises(InputError, match=r"2\^46"):
        solve(Instance([0, 2**50], [1, 1], [1, 2**51]), "cp")


def test_ctrl_c_stops_the_solver():
    stopped = threading.Event()

    def solver():
        stopped.wait(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stopped.wait(60)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interruptible(solver, stopped.set)
    signal.signal(signal.SIGINT, previous)
    assert stopped.is_set()
