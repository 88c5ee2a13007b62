import sys

import pytest


@pytest.fixture
def no_cplex(monkeypatch):
    monkeypatch.setitem(sys.modules, "cplex", None)
    monkeypatch.delitem(sys.modules, "tardy_core.backends.milp.cplex", raising=False)
    monkeypatch.delattr("tardy_core.backends.milp.cplex", raising=False)
