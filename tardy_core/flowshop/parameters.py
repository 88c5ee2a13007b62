"""The search's own parameters, and those learned for each class of size."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from tardy_core.flowshop.beam.estimate import Guide

LEARNED = Path(__file__).with_name("learned.json")


class Tuning(NamedTuple):
    """Makespans are in mean durations."""

    temperature: float = 0.04
    """The mean worsening that a chain accepts."""
    removed: float = 2.0
    """The mean number of jobs that iterated greedy takes out."""
    window_share: float = 0.7
    """The share of a chain's work that goes to windows, rather than to iterated greedy."""
    window: float = 45.0
    """The usual number of jobs in a window."""
    groups: float = 4.0
    """The beam's width in a window, in groups of eight nodes."""
    restart_share: float = 0.6
    """The share of the work that goes to fresh starts, rather than to the best order's chain."""
    widening: float = 1.15
    """How much wider each fresh start's beam is than the last."""
    aim: float = 0.6
    """The most by which a fresh start aims below the best makespan; a window aims a third."""
    guide: Guide = Guide()


def size_class(jobs: int, machines: int) -> str:
    """The class, named by its typical size."""
    typical_jobs = 50 if jobs <= 75 else 120 if jobs <= 250 else 400
    return f"{typical_jobs}x{10 if machines <= 14 else 20 if machines <= 32 else 50}"


def tuning_for(jobs: int, machines: int) -> Tuning:
    """The class's learned parameters, where they beat the defaults."""
    learned = _learned().get(size_class(jobs, machines), {})
    return Tuning(**learned.get("chain", {}), guide=Guide(**learned.get("guide", {})))


@cache
def _learned() -> Any:
    return json.loads(LEARNED.read_bytes())
