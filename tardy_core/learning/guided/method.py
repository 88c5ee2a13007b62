"""The method `guided`: greedy's insertion pass, then passes in orders that a network chooses."""

from math import inf

import numpy as np

from tardy_core.errors import InputError
from tardy_core.learning.guided.decoding import decode
from tardy_core.learning.guided.passes import Passes
from tardy_core.learning.store import network_for
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.single.problem import problem_of
from tardy_core.single.required import required_sequence
from tardy_core.single.schedules import placed

MAX_WINDOWS = 2000
"""The network compares every pair of windows, so its memory grows with their square."""


def guided(instance: Instance, options: Options) -> Answer:
    """The best of greedy's pass and up to seven that the network orders."""
    deadline, windows = Deadline(options.time_limit), instance.windows
    if len(windows.job) > MAX_WINDOWS:
        raise InputError(
            f"guided takes up to {MAX_WINDOWS:,} jobs, counting each of a job's windows, and this "
            f"instance has {len(windows.job):,}; use the method auto"
        )
    network = network_for("guided", options.model)
    problem = problem_of(instance)
    best = required_sequence(problem, deadline)
    if len(problem.job):
        passes = Passes(problem, best, deadline.budget())
        decode(network, [passes], np.random.default_rng(options.seed), deadline)
        best = passes.best
    return Answer(*placed(windows, problem, best), timed_out=deadline.passed())


def _load_kernels() -> None:
    """A method is imported before its clock starts, so compiling here eats no time limit."""
    instance = Instance([0], [1], [1])
    problem = problem_of(instance)
    Passes(problem, problem.job[:0], Deadline(inf).budget()).observe()


_load_kernels()
