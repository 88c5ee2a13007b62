"""The method `guided`: greedy's insertion pass, then passes in orders that a network chooses."""

from math import inf

from tardy_core.errors import InputError
from tardy_core.learning.guided.decoding import guided_answer
from tardy_core.learning.guided.passes import Passes
from tardy_core.learning.store import network_for
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline
from tardy_core.single.problem import problem_of

MAX_WINDOWS = 2000
"""The network compares every pair of windows, so its memory grows with their square."""


def guided(instance: Instance, options: Options) -> Answer:
    """The best of greedy's pass and up to seven that the network orders."""
    windows = instance.windows
    if len(windows.job) > MAX_WINDOWS:
        raise InputError(
            f"guided takes up to {MAX_WINDOWS:,} jobs, counting each of a job's windows, and this "
            f"instance has {len(windows.job):,}; use the method auto"
        )
    return guided_answer(network_for("guided", options.model), instance, options)


def _load_kernels() -> None:
    """A method is imported before its clock starts, so compiling here eats no time limit."""
    instance = Instance([0], [1], [1])
    problem = problem_of(instance)
    Passes(problem, problem.job[:0], Deadline(inf).budget()).observe()


_load_kernels()
