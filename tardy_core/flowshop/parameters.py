"""Defines the solver's parameters, and looks up those learned for each class of size."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

LEARNED = Path(__file__).with_name("learned.json")


class EstimateParameters(NamedTuple):
    """How `beam/estimate.py` ranks nodes. Time is in standard deviations of a duration.

    A parameter holds when 30 jobs are left, and its `trend` is its change for each factor of e.
    """

    softness: float = 3.2
    """Of the maximum over critical paths."""
    softness_trend: float = 0.5
    step: float = 0.85
    """What passing a machine takes, beyond its mean duration."""
    step_trend: float = 0.28
    crossing: float = 0.3
    """What a path gains by changing machines at all."""
    crossing_trend: float = -1.4
    length: float = 0.23
    """A job's *difficulty*, which it adds to the estimate while left, for each unit of its mean."""
    unevenness: float = 0.19
    """The same, for the standard deviation of its durations."""
    difficulty_trend: float = -0.3
    load: float = 0.0
    """The weight of the machines' mean bound."""
    penalty: float = 0.5
    """The weight of the amount by which the largest bound is past the target."""
    penalty_trend: float = 0.5
    noise: float = 0.05
    """The most that chance adds to a difficulty, so that the same jobs give other orders."""


class Parameters(NamedTuple):
    """How iterated greedy and its restarts search. Makespans are in mean durations."""

    temperature: float = 0.04
    """The mean worsening that the acceptance test allows."""
    removed: float = 2.0
    """The mean number of jobs that `destroy_and_repair` takes out."""
    window_share: float = 0.7
    """The share of iterated greedy's work that goes to `reorder_window`, not the other move."""
    window: float = 45.0
    """The usual number of jobs in a window."""
    groups: float = 4.0
    """The beam's width in a window, in groups of eight nodes."""
    restart_share: float = 0.6
    """The share of the work that goes to restarts, rather than to improving the best order."""
    widening: float = 1.15
    """How much wider each restart's beam is than the last."""
    target_margin: float = 0.6
    """The most by which a restart's target is below the best makespan; a window's is closer."""
    estimate: EstimateParameters = EstimateParameters()


def size_class(jobs: int, machines: int) -> str:
    """The key of `learned.json` for a shop of this size: its class's typical size."""
    typical_jobs = 50 if jobs <= 75 else 120 if jobs <= 250 else 400
    return f"{typical_jobs}x{10 if machines <= 14 else 20 if machines <= 32 else 50}"


def parameters_for(jobs: int, machines: int) -> Parameters:
    """The size class's learned parameters where they won, and otherwise the defaults."""
    learned = _learned().get(size_class(jobs, machines), {})
    estimate = EstimateParameters(**learned.get("estimate", {}))
    return Parameters(**learned.get("search", {}), estimate=estimate)


@cache
def _learned() -> Any:
    return json.loads(LEARNED.read_bytes())
