"""The search's own parameters, for each class of size."""

from typing import NamedTuple

from tardy_core.flowshop.search.guide import Guide


class Tuning(NamedTuple):
    """How a chain of schedules is improved."""

    temperature: float = 0.04
    """The mean worsening that is accepted, in mean durations."""
    removed: float = 2.0
    """The mean number of jobs that iterated greedy takes out."""
    window_share: float = 0.7
    """The share of the work that goes to windows, rather than to iterated greedy."""
    window: float = 35.0
    """The usual number of jobs in a window."""
    groups: float = 4.0
    """The beam's width in a window, in groups of eight nodes."""
    noise: float = 0.1
    """How much the jobs' burdens are shaken in a window."""
    whole_share: float = 0.1
    """The share of the time limit that goes to ever wider beams over all the jobs."""
    guide: Guide = Guide()


def tuning_for(jobs: int, machines: int) -> Tuning:
    """The parameters for a shop of this size."""
    return Tuning()
