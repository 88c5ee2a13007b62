"""Reduces downtime to jobs, so that no one-machine method has to know of it.

On one machine a period of downtime is the same as a required job of no weight whose window is just
as long as it is. Such jobs follow the instance's own, one for each row of `downtime`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.errors import ClashError
from tardy_core.model.instance import Instance, Windows
from tardy_core.model.options import Options
from tardy_core.model.result import Result


def downtime_as_jobs(instance: Instance) -> Instance:
    """An instance with the same schedules and no downtime."""
    _, release, duration, due = _periods(instance)
    return instance.replace(
        release=np.r_[instance.release, release],
        duration=np.r_[instance.duration, duration],
        due=np.r_[instance.due, due],
        weight=np.r_[instance.weight, np.zeros_like(due)],
        required=np.r_[instance.required, np.ones_like(due)],
        machine=None,
        family=None,
        setups=None,
        downtime=None,
    )


def around_downtime(
    solve: Callable[[Instance, Options], Result], instance: Instance, options: Options
) -> Result:
    """What `solve` finds for the reduced instance, in the terms of `instance`."""
    if not len(instance.downtime):
        return solve(instance, options)
    jobs, reduced = len(instance), downtime_as_jobs(instance)
    if options.initial is not None:
        options = replace(options, initial=np.r_[options.initial, reduced.release[jobs:]])
    try:
        result = solve(reduced, options)
    except ClashError as clash:
        found = np.array(clash.jobs)
        raise ClashError(found[found < jobs], downtime=found[found >= jobs] - jobs) from None
    window = result.window[:jobs]
    window = window - len(instance.downtime) * (window >= jobs)
    own = {name: getattr(result, name)[:jobs] for name in ("start", "tardy", "machine", "end")}
    return replace(result, window=window, **own)


def occupancy(instance: Instance, result: Result) -> tuple[Windows, Ints]:
    """The window and start of all that holds the machine: the jobs, and then the downtime."""
    periods = _periods(instance)
    pairs = zip(instance.windows, periods, strict=True)
    windows = Windows(*(np.r_[column[result.window], rest] for column, rest in pairs))
    return windows, np.r_[result.start, periods.release]


def _periods(instance: Instance) -> Windows:
    """Each row of downtime, less what rows that begin earlier cover."""
    _, start, end = instance.downtime.T.copy()
    order = np.argsort(start, kind="stable")
    covered = np.maximum.accumulate(end[order])[:-1]
    start[order[1:]] = covered.clip(start[order[1:]], end[order[1:]])
    return Windows(len(instance) + np.arange(len(end)), start, end - start, end)
