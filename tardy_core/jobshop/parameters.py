"""The settings of the local search."""

from typing import NamedTuple


class Parameters(NamedTuple):
    """Amounts of weight are in mean weights, and of time in mean durations."""

    hot: float = 0.25
    cold: float = 0.08
    """The temperatures at which a cycle begins and ends."""
    time_price: float = 0.7
    """What the machine time of a mean target costs in the annealing."""
    squeezing: float = 0.9
    """The share of the work for steps that force a target in; the others ruin and recreate."""
    patience: float = 2.0
    """Tabu search ends after so many steps without gain, divided by the lateness that is left."""
    deep: float = 12.0
    """It has so many times the patience if success would beat the best schedule."""
    tenure: float = 5.0
    """A move is not taken back for between so many steps and twice as many."""
    lateness_price: float = 4.0
    """How much the lateness that an ejection leaves counts against it."""
    most_removed: float = 7.0
    forced: float = 0.5
    """The share of ruins that make room for one late target, which then goes in first."""
    noise: float = 0.5
    """On the logarithm of weight over work, by which targets are put in."""
    push_price: float = 2.0
    duration_price: float = 3.0
    """At most: what a delay of the next job, and machine time, count for beside a job's own end."""
