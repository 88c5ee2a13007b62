"""Turns the windows that an outside solver chose into a method's answer."""

import numpy as np

from tardy_core.arrays import Flags, Ints
from tardy_core.model.features import SHOP_FEATURES
from tardy_core.model.instance import Instance, Windows
from tardy_core.model.result import Answer
from tardy_core.solving import solve

_LEAST_SECONDS = 0.1
"""What the required jobs are given, even if the time limit has passed."""


def possible(windows: Windows) -> Flags:
    """Which windows are long enough for their jobs."""
    return windows.release + windows.duration <= windows.due


def answer_from(instance: Instance, rows: Ints, start: Ints) -> Answer:
    """Run these rows of `instance.windows` in the order of their starts, with no needless wait."""
    windows = instance.windows
    rows = rows[np.argsort(start, kind="stable")]
    answer = Answer(np.zeros(len(instance), np.int64), np.full(len(instance), -1, np.int64))
    answer.window[windows.job[rows]] = rows
    answer.start[windows.job[rows]] = windows.release[rows]
    rows = rows[windows.duration[rows] > 0]
    work_before = np.cumsum(windows.duration[rows]) - windows.duration[rows]
    idle_before = np.maximum.accumulate(windows.release[rows] - work_before)
    answer.start[windows.job[rows]] = idle_before + work_before
    return answer


def required_only(instance: Instance, time_limit: float) -> Answer:
    """An answer to fall back on, with the required jobs on time. It raises if they clash."""
    jobs = np.flatnonzero(instance.required)
    if not len(jobs):
        return answer_from(instance, jobs, jobs)._replace(machine=np.zeros_like(instance.machine))
    weightless = instance.replace(weight=np.zeros_like(instance.weight))
    result = solve(weightless, time_limit=max(time_limit, _LEAST_SECONDS))
    if any(feature in SHOP_FEATURES for feature in instance.features):
        # The required jobs may need others as shortcuts, so those stay.
        return Answer(result.start, result.window, machine=result.machine)
    return answer_from(instance, result.window[jobs], result.start[jobs])
