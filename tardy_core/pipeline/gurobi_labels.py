"""Offers instances to Gurobi's ILP before the labeller, and notes why any was not taken."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from tardy_core.arrays import Flags
from tardy_core.backends.choice import RefusedError
from tardy_core.errors import InputError
from tardy_core.model.instance import Instance
from tardy_core.model.result import Result
from tardy_core.pipeline.settings import Labelling
from tardy_core.solving import solve

NOT_OFFERED = "past gurobi_per_size or gurobi_max_size"
UNSUITED = "the ILP cannot state it"
REFUSED = "Gurobi's licence refuses it"
MISSING = "Gurobi is not installed"
TOO_SLOW = "Gurobi ran out of time"


def by_gurobi(instances: Sequence[Instance], offered: Flags, how: Labelling) -> list[Result | str]:
    """For each instance, its result or one of the reasons above.

    Once the licence has refused a program, none with as many variables is built.
    """
    found: list[Result | str] = [NOT_OFFERED] * len(instances)
    refused, installed = np.inf, find_spec("gurobipy")
    for index in np.flatnonzero(offered).tolist():
        instance = instances[index]
        variables = _variables(instance, how.gurobi == "ilp-waiting")
        if not installed or variables >= refused:
            found[index] = REFUSED if installed else MISSING
            continue
        try:
            result = _solved(instance, how)
            found[index] = TOO_SLOW if result.timed_out else result
        except RefusedError:
            found[index], refused = REFUSED, variables
        except InputError:
            found[index] = UNSUITED
    return found


def _variables(instance: Instance, waiting: bool) -> float:
    end = instance.release.max() + instance.duration.sum() if waiting else instance.due
    return float((end - instance.duration - instance.release + 1).clip(0).sum(dtype=np.float64))


def _solved(instance: Instance, how: Labelling) -> Result:
    if how.gurobi == "ilp":
        return solve(instance, "ilp", how.time_limit, how.seed, 1, backend="gurobi")
    from tardy_core.backends.waiting import least_waiting  # Only this labeller needs SciPy.

    return least_waiting(instance, how.time_limit, how.seed, 1, backend="gurobi")
