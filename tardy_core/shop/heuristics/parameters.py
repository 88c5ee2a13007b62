"""The constants that steer ruin and recreate."""

from typing import Annotated, NamedTuple

from numpy.random import Generator

from tardy_core.model.ranges import Range


class Parameters(NamedTuple):
    """Weights count in mean weights, and times in the mean machine time of a job that runs."""

    hot: Annotated[float, Range(0.01, 4)] = 0.35
    """The temperature at the start of a cycle."""
    cold: Annotated[float, Range(0.001, 0.3)] = 0.02
    """The temperature at its end."""
    time_price: Annotated[float, Range(0.005, 1.5)] = 0.08
    """What machine time costs, so that a step which saves some is accepted more readily."""
    setup_price: Annotated[float, Range(0.01, 3)] = 0.1
    """What set-up time costs on top of that."""
    most_removed: Annotated[float, Range(2, 40)] = 12.0
    """A step removes from 1 to this many jobs."""
    longest_string: Annotated[float, Range(1, 25)] = 6.0
    late_share: Annotated[float, Range(0, 1)] = 0.35
    """The share of steps that begin around a late job, rather than one on time."""
    chain_share: Annotated[float, Range(0, 1)] = 0.55
    """The chance that the next string is near another of the removed jobs."""
    jump_share: Annotated[float, Range(0, 1)] = 0.5
    """The chance that it is at another time in that job's window."""
    reach: Annotated[float, Range(0, 16)] = 7.0
    """How many positions either way are searched for a job of a near family."""
    time_distance: Annotated[float, Range(0.005, 2)] = 0.1
    """What a unit of distance in time counts in that search, beside a unit of set-up."""
    hole_reach: Annotated[float, Range(0, 5)] = 1.5
    """How many positions either way of a hole are offered to the late jobs."""
    removed_setup: Annotated[float, Range(0, 1.5)] = 0.6
    """The share of the usual set-up that a removed job is expected to need."""
    least_power: Annotated[float, Range(-1.5, 1.5)] = 0.1
    """Jobs are inserted by weight over at least this power of their time."""
    power_range: Annotated[float, Range(0, 2)] = 0.75
    """Each step adds up to this much to that power."""
    order_noise: Annotated[float, Range(0.1, 16)] = 2.0
    """The most that chance adds to the logarithm of that ratio."""
    late_bonus: Annotated[float, Range(-2, 2)] = 0.1
    """What a job that was late gets on top."""
    urgency: Annotated[float, Range(-1, 2)] = 0.0
    """The power of the room in a job's windows, by which that ratio is divided too."""
    most_failures: Annotated[float, Range(2, 100)] = 15.0
    """Once this many jobs have found no place, no more late ones are tried."""
    optimism: Annotated[float, Range(0.1, 10)] = 4.0
    """A step is given up once it would fail even if the late jobs still to be tried added this."""
    most_places: Annotated[float, Range(4, 128)] = 64.0
    """As `Costs.places`."""
    waiting_cost: Annotated[float, Range(-0.2, 1.5)] = 0.3
    """As `Costs.waiting`."""
    slack_cost: Annotated[float, Range(-0.3, 0.2)] = -0.04
    """As `Costs.slack`."""
    place_noise: Annotated[float, Range(0.005, 2)] = 0.05
    """As `Costs.noise`."""

    def varied(self, rng: Generator) -> "Parameters":
        """With other values, at random, for those whose best differs most between instances."""
        return self._replace(
            time_price=self.time_price * 3 ** rng.uniform(-1, 1),
            most_removed=self.most_removed * 1.6 ** rng.uniform(-1, 1),
            hole_reach=self.hole_reach * rng.uniform(0, 2),
        )
