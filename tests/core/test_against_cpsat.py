"""Thousands of instances of 15 to 60 jobs against CP-SAT: `pytest -m slow`."""

import numpy as np
import pytest

from tardy_core import ClashError, Instance, check, solve
from tardy_core.generators import PLAIN_FAMILIES


def varied(instance, rng):
    """The instance with a few required jobs, and second windows for a third of its jobs."""
    jobs = rng.integers(0, len(instance), len(instance) // 3)
    release = rng.choice(instance.release, len(jobs))
    due = release + instance.due[jobs] - instance.release[jobs]
    extra = np.column_stack([jobs, release, instance.duration[jobs], due])
    columns = instance.release, instance.duration, instance.due, instance.weight
    return Instance(*columns, rng.random(len(instance)) < 0.05, extra)


@pytest.mark.slow
@pytest.mark.parametrize("family", PLAIN_FAMILIES)
@pytest.mark.parametrize("size", [15, 20, 25, 30, 40, 50, 60])
def test_neither_solver_beats_the_others_bound(family, size):
    rng = np.random.default_rng(size)
    for index, drawn in enumerate(PLAIN_FAMILIES[family].generate(size, 36, seed=60).batch):
        instance = varied(drawn, rng) if index % 5 == 0 else drawn
        try:
            ours = solve(instance, time_limit=2)
        except ClashError:
            continue
        theirs = solve(instance, "cp", time_limit=1, threads=8, backend="cpsat")
        check(instance, ours)
        check(instance, theirs)
        assert ours.lower_bound <= theirs.objective, instance
        assert theirs.lower_bound <= ours.objective, instance
