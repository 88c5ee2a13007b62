"""The constants that steer ruin and recreate."""

from typing import NamedTuple

from numpy.random import Generator


class Parameters(NamedTuple):
    """Weights count in mean weights, and times in the mean machine time of a job that runs."""

    hot: float = 0.35
    """The temperature at the start of a cycle."""
    cold: float = 0.02
    """The temperature at its end."""
    founder_hot: float = 0.8
    """In a population, the first temperature of a schedule that starts from nothing."""
    child_hot: float = 0.3
    """That of a child."""
    child_cold: float = 0.04
    """The last temperature of either."""
    time_price: float = 0.08
    """What machine time costs, so that a step which saves some is accepted more readily."""
    most_removed: float = 12.0
    """A step removes from 1 to this many jobs."""
    longest_string: float = 6.0
    late_share: float = 0.35
    """The share of steps that begin around a late job, rather than one on time."""
    chain_share: float = 0.55
    """The chance that the next string is near another of the removed jobs."""
    jump_share: float = 0.5
    """The chance that it is at another time in that job's window."""
    reach: float = 7.0
    """How many positions either way are searched for a job of a near family."""
    time_distance: float = 0.1
    """What a unit of distance in time counts in that search, beside a unit of set-up."""
    hole_reach: float = 1.5
    """How many positions either way of a hole are offered to the late jobs."""
    removed_setup: float = 0.6
    """The share of the usual set-up that a removed job is expected to need."""
    least_power: float = 0.1
    """Jobs are inserted by weight over at least this power of their time."""
    power_range: float = 0.75
    """Each step adds up to this much to that power."""
    order_noise: float = 2.0
    """The most that chance adds to the logarithm of that ratio."""
    late_bonus: float = 0.1
    """What a job that was late gets on top."""
    most_failures: float = 15.0
    """Once this many jobs have found no place, no more late ones are tried."""
    waiting_cost: float = 0.3
    """As `Costs.waiting`."""
    slack_cost: float = -0.04
    """As `Costs.slack`."""
    place_noise: float = 0.05
    """As `Costs.noise`."""

    def varied(self, rng: Generator) -> "Parameters":
        """With other values, at random, for those whose best differs most between instances."""
        return self._replace(
            time_price=self.time_price * 3 ** rng.uniform(-1, 1),
            most_removed=self.most_removed * 1.6 ** rng.uniform(-1, 1),
            hole_reach=self.hole_reach * rng.uniform(0, 2),
        )
