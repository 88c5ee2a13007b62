"""Tunes the search of `auto` on a set of shops, by rounds of Bayesian optimisation.

A round observes points near the parameters so far, each on the same few shops, and moves towards
those that promise most. The moves shrink, so that no round's shops, or luck, decide.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from math import sqrt
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats
from tardy_core.flowshop.bayesian.optimiser import minimise
from tardy_core.jobshop import auto as job_shop
from tardy_core.learning.search_parameters import plain_parameters
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.ranges import ranges_of
from tardy_core.model.result import Result
from tardy_core.model.tuned import Kind
from tardy_core.shop import auto as shop
from tardy_core.solving import solve

Values = dict[str, float]


class _Stage(NamedTuple):
    """Until a share of the time has gone, so many `observations` are made of some parameters."""

    until: float
    observations: int
    a_round: int
    spread: float
    """The standard deviation of a round's points, as a share of each parameter's range."""
    names: tuple[str, ...] | None = None


_COOLING = ("hot", "cold", "time_price", "setup_price")
_STAGES = (_Stage(0.6, 900, 50, 0.15), _Stage(1, 164, 41, 0.15, _COOLING))
"""Many short searches tune all; a few long ones then tune what depends on a search's length."""

_LAST_MOVE = 0.2
"""A stage's first round moves all the way to where it points, and its last this share of it."""
_NEAR = 0.15
"""A point's distance from the middle, for the optimiser: it then expects a smooth function."""
_LEAST_SECONDS_A_JOB, _MOST_SECONDS_FOR_A_START = 1e-4, 60

_ANNEALED: dict[Kind, Callable[[Instance, Options, Any], int]] = {
    "machines": shop.annealed,
    "changeovers": shop.annealed,
    "steps": job_shop.annealed,
}


def start_for(instance: Instance) -> Result | None:
    """A schedule of the required jobs, if there are any: a short search might find none."""
    return solve(instance, "greedy", _MOST_SECONDS_FOR_A_START) if instance.required.any() else None


@dataclass(frozen=True)
class Tuner:
    """Tunes on `shops` of one `kind` for so many `seconds`, for solves of up to `time_limit`.

    Each search is given processor time, so a busy machine has fewer rounds, and no worse ones.
    """

    kind: Kind
    shops: Sequence[Instance]
    seconds: float
    time_limit: float
    seed: int = 0
    at_once: int = 2
    """The shops of a round; more, where there are more cores."""

    def rounds(self, values: Values, spent: float = 0) -> Iterator[tuple[Values, float]]:
        """After each round, the values and the seconds spent; given both, it goes on from there."""
        solve(self.shops[0].replace(required=None), "greedy")  # Loads the kernels.
        began, workers, opens = monotonic() - spent, Options().workers, 0.0
        started = cache(lambda index: (self.shops[index], start_for(self.shops[index])))
        rng, count = np.random.default_rng([self.seed, int(spent)]), max(workers, self.at_once)
        with ThreadPoolExecutor(workers) as pool:
            for stage in _STAGES:
                closes = stage.until * self.seconds
                length = (closes - opens) / stage.observations * workers / count
                while (done := (monotonic() - began - opens) / (closes - opens)) < 1:
                    chosen = np.resize(rng.permutation(len(self.shops)), count).tolist()
                    trial = _Round(self, list(map(started, chosen)), length, pool, rng)
                    move = 1 - (1 - _LAST_MOVE) * done
                    values = trial.moved(values, stage, move, began + closes)
                    yield values, monotonic() - began
                opens = closes


class _Round(NamedTuple):
    """The shops and starts that a round's observations share, and the seconds of each search."""

    tuner: Tuner
    shops: list[tuple[Instance, Result | None]]
    seconds: float
    pool: Executor
    rng: Generator

    def moved(self, values: Values, stage: _Stage, move: float, end: float) -> Values:
        """The values, `move` of the way to the mean of the round's points, weighted by promise."""
        ranges = ranges_of(plain_parameters(self.tuner.kind))
        ranges = {name: ranges[name] for name in stage.names or ranges if name in ranges}
        centre = np.array([ranges[name].share_of(values[name]) for name in ranges])
        scale = _NEAR / len(centre) ** 0.5

        def at(point: Floats) -> Values:
            shares = zip(ranges, (centre + point / scale * stage.spread).clip(0, 1), strict=True)
            return values | {name: float(f"{ranges[name].at(share):.3g}") for name, share in shares}

        seen = minimise(
            lambda point: self.late_weight(at(point)),
            lambda rng, count: rng.normal(0, scale, (count, len(centre))),
            stage.a_round,
            self.rng,
            lambda: monotonic() > end,
        )
        if not (spread := seen.values.std()):
            return values
        promise = np.exp((seen.expected.min() - seen.expected) / spread)
        move *= len(promise) / stage.a_round
        return at(move * np.average(seen.points, 0, promise))

    def late_weight(self, values: Values) -> float:
        """Summed over the shops; each counts in the unit in which chance moves it about as much."""
        kind, seed = self.tuner.kind, int(self.rng.integers(2**31))
        parameters = plain_parameters(kind)._replace(**values)

        def searched(instance: Instance, start: Result | None) -> float:
            seconds = max(self.seconds, _LEAST_SECONDS_A_JOB * len(instance))
            options = Options(min(seconds, self.tuner.time_limit), seed)
            if start:
                options = replace(options, initial=start.start, initial_machine=start.machine)
            late = _ANNEALED[kind](instance, options, parameters)
            return late * sqrt(len(instance)) / max(int(instance.weight.sum()), 1)

        return sum(self.pool.map(searched, *zip(*self.shops, strict=True)))
