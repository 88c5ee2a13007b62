"""The methods `greedy` and `edd`, which each follow one priority rule."""

from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline, deadline_for
from tardy_core.single.exact.feasibility import edd_starts
from tardy_core.single.heuristics.insertion import greedy_order, insert_in_order
from tardy_core.single.problem import problem_of
from tardy_core.single.required import required_sequence
from tardy_core.single.schedules import placed

_SECONDS_TO_FINISH_A_JOB = 5e-7
"""What is kept back from the time limit for each job, to place it in the schedule."""


def greedy(instance: Instance, options: Options) -> Answer:
    """Insert jobs by weight per unit of duration."""
    deadline, windows = deadline_of(instance, options), instance.windows
    problem = problem_of(instance, windows)
    kept = required_sequence(problem, deadline)
    sequence = insert_in_order(problem, kept, greedy_order(problem), deadline.budget())
    return Answer(*placed(windows, problem, sequence), timed_out=deadline.passed())


def edd(instance: Instance, options: Options) -> Answer:
    """At each free moment, start the released job due first, even if it is already late."""
    job, release, duration, due = instance.windows
    return Answer(edd_starts(release, duration, due), job)


def deadline_of(instance: Instance, options: Options) -> Deadline:
    """The time limit, less what it takes to place the jobs afterwards."""
    return deadline_for(options.time_limit, _SECONDS_TO_FINISH_A_JOB * len(instance))
