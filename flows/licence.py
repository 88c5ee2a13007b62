"""Keeps nights off the licence in Gurobi's wheel, which forbids production use."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from tardy_core.backends.choice import RefusedError
from tardy_core.backends.milp.program import Program, optimise
from tardy_core.errors import InputError
from tardy_core.model.options import Options
from tardy_core.pipeline.settings import Labelling
from tardy_core.runtime.budget import Deadline

WHEEL_VARIABLES = 2_000
"""The most that the wheel's licence takes. Gurobi has no call that says which licence it uses."""


def for_production(labelling: Labelling) -> Labelling:
    """The same labelling, with its ILPs on HiGHS unless the user has a Gurobi licence."""
    if (labelling.backend == "highs" and not labelling.gurobi) or _has_own_licence():
        return labelling
    if labelling.backend == "gurobi" or labelling.gurobi:
        raise InputError(
            "the labelling asks for Gurobi, and nights use it only with a licence of your own; "
            'name its file in GRB_LICENSE_FILE, or choose "highs"'
        )
    return replace(labelling, backend="highs")


def _has_own_licence() -> bool:
    """Whether Gurobi takes a trivial program that is too large for the wheel's licence."""
    cost, one = np.ones(WHEEL_VARIABLES + 1), np.ones(1)
    options = Options(threads=1, backend="gurobi")
    try:
        optimise(Program(cost, csr_array([cost]), one, one), Deadline(options.time_limit), options)
    except RefusedError:
        return False
    return True
