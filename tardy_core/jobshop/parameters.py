"""The settings of the local search."""

from typing import Annotated, NamedTuple

from tardy_core.model.ranges import Range


class Parameters(NamedTuple):
    """Amounts of weight are in mean weights, and of time in mean durations."""

    hot: Annotated[float, Range(0.02, 3)] = 0.25
    cold: Annotated[float, Range(0.005, 0.6)] = 0.08
    """The temperatures at which a cycle begins and ends."""
    time_price: Annotated[float, Range(0, 1.5)] = 0.7
    """What the machine time of a mean target costs in the annealing."""
    ruining: Annotated[float, Range(0.005, 1)] = 0.1
    """The share of the work for steps that ruin and recreate; the others force a target in."""
    patience: Annotated[float, Range(0.1, 20)] = 2.0
    """Tabu search ends after so many steps without gain, divided by the lateness that is left."""
    deep: Annotated[float, Range(1, 40)] = 12.0
    """It has so many times the patience if success would beat the best schedule."""
    tenure: Annotated[float, Range(1, 20)] = 5.0
    """A move is not taken back for between so many steps and twice as many."""
    lateness_price: Annotated[float, Range(0.1, 40)] = 4.0
    """How much the lateness that an ejection leaves counts against it."""
    most_removed: Annotated[float, Range(1, 20)] = 7.0
    forced: Annotated[float, Range(0, 1)] = 0.5
    """The share of ruins that make room for one late target, which then goes in first."""
    noise: Annotated[float, Range(0.05, 3)] = 0.5
    """On the logarithm of weight over work, by which targets are put in."""
    push_price: Annotated[float, Range(0, 6)] = 2.0
    duration_price: Annotated[float, Range(0, 8)] = 3.0
    """At most: what a delay of the next job, and machine time, count for beside a job's own end."""
    choosiness: Annotated[float, Range(0, 6)] = 0.0
    """The target to force in is drawn by its weight over work, to this power."""
    slice_jobs: Annotated[float, Range(24, 320)] = 256.0
    """A slice has about so many jobs that run, and at most as many that do not."""
    slice_ruining: Annotated[float, Range(0.005, 1)] = 0.03
    """As `ruining`, in a slice."""
