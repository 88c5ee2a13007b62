"""Sets the size of the flow-shop paper's experiments."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Study:
    """The size of the problems and of each experiment; the defaults are the paper's."""

    jobs: int = 10
    machines: int = 10
    observations: int = 100
    """R: the observations of a tuning, each of one order."""
    repeats: int = 40
    """Tunings of the one problem of Table 1."""
    iterations: int = 2000
    """CPLEX's budget in Table 1."""
    problems: int = 100
    """Problems that are tuned. As many tunings are of noise, and as many problems stay unseen."""
