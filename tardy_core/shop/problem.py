"""What is left to decide of an instance, and a schedule for it, in the form that kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Flags, Ints, offsets_of
from tardy_core.model.instance import ANY, Instance
from tardy_core.runtime.jit import inlined, kernel
from tardy_core.shop.machines import Machines, earliest_start, machines_of

_FIELDS = ("job", "machine", "family", "release", "duration", "due", "weight", "source")
WINDOW = np.dtype([(name, np.int64) for name in _FIELDS])
"""A way to run a job, and the `weight` that this gains. `source` is its row in the instance."""

Windows = NDArray[Any]


class Problem(NamedTuple):
    """The windows that jobs fit in and need a machine for, by job. The earliest time is 0.

    A schedule's *value* is the weight of the windows that it uses, which the kernels maximise.
    A job that may be a *shortcut* between two others also has windows in which it is late: they
    have no weight, and stay open to the end.
    """

    windows: Windows
    first: Ints
    """Job j has the windows from `first[j]` up to `first[j + 1]`."""
    weight: Ints
    """One a job, in multiples of `unit`; 0 for a job that cannot be on time or needs no machine."""
    required: Flags
    machines: Machines
    origin: int
    unit: int
    lost: int
    """The weight of the jobs that fit no window."""

    def tardy_weight(self, value: int) -> int:
        """A value, or a bound on values, in the terms of the instance's objective."""
        return self.lost + (int(self.weight.sum()) - value) * self.unit


class Schedule(NamedTuple):
    """For each job, the `window` that it runs in or -1, and its `machine` and `start`."""

    window: Ints
    machine: Ints
    start: Ints

    def value(self, problem: Problem) -> int:
        """The weight that it gains."""
        return int(problem.windows["weight"][self.window[self.window >= 0]].sum())

    def has_required(self, problem: Problem) -> bool:
        """Whether it runs every required job."""
        return bool((self.window[problem.required] >= 0).all())


@kernel
def empty_schedule(jobs: int) -> Schedule:
    """The schedule that runs no job."""
    return Schedule(np.full(jobs, -1), np.zeros(jobs, np.int64), np.zeros(jobs, np.int64))


def all_windows(instance: Instance) -> tuple[Windows, Machines, int]:
    """The instance's windows and machines, and the origin that their times count from."""
    job, release, duration, due = instance.windows
    moments = np.concatenate([release, instance.initial_state[:, 2]])
    origin = int(moments.min()) if len(moments) else 0
    family = instance.family[job] * instance.setups.any()
    times = release - origin, duration, due - origin
    columns = (
        job,
        instance.window_machine,
        family,
        *times,
        instance.weight[job],
        np.arange(len(job)),
    )
    return np.column_stack(columns).view(WINDOW)[:, 0], machines_of(instance, origin), origin


def problem_of(instance: Instance) -> Problem:
    """Set aside impossible windows, and jobs that are on time without a machine."""
    windows, machines, origin = all_windows(instance)
    job, fits, jobs = windows["job"], _fitting(windows, machines), len(instance)
    free = np.bincount(job[fits & (windows["duration"] == 0)], minlength=jobs) > 0
    usable = fits & ~free[job]
    possible = np.bincount(job[usable], minlength=jobs) > 0
    unit = int(np.gcd.reduce(instance.weight[possible], initial=0)) or 1
    windows["weight"] //= unit
    usable &= (windows["weight"] > 0) | instance.required[job]
    late = windows[shortcuts(windows, machines) & ~instance.required[job]]
    late["due"], late["weight"] = windows["due"].max(initial=0), 0
    windows = np.concatenate([windows[usable], late[_fitting(late, machines)]])
    windows = windows[np.argsort(windows["job"], kind="stable")]
    first = offsets_of(np.bincount(windows["job"], minlength=jobs))
    weight, lost = instance.weight * possible // unit, int(instance.weight[~possible & ~free].sum())
    return Problem(windows, first, weight, instance.required & ~free, machines, origin, unit, lost)


@kernel
def _fitting(windows: Windows, machines: Machines) -> Flags:
    """Which windows have room for their job on some machine."""
    fits = np.zeros(len(windows), np.bool_)
    for index, window in enumerate(windows):
        for machine in eligible(window["machine"], len(machines.each)):
            start, duration = window["release"], window["duration"]
            if duration:
                start = max(start, machines.each[machine]["free"])
            if earliest_start(machines, machine, start, duration) + duration <= window["due"]:
                fits[index] = True
                break
    return fits


@inlined
def eligible(machine: int, count: int) -> range:
    """The machines, of `count`, that a window's `machine` stands for."""
    return range(max(machine, 0), count if machine == ANY else machine + 1)


@kernel
def shortcuts(windows: Windows, machines: Machines) -> Flags:
    """Which windows' jobs might let a machine go from one family to another sooner than directly.

    Taking a job out from between two others does no harm if the direct set-up is no longer than
    its duration and its two set-ups. Where downtime may part these, the direct one must instead be
    no longer than one of the three, in whose place it can then run.
    """
    families, parted = machines.setups.shape[1], len(machines.stop_start) > 0
    longest = np.zeros(families, np.int64)
    for table in machines.setups:
        for family in range(families - 1):
            for before in range(families - 1):
                first, saved = table[before, family], 0
                for after in range(families - 1):
                    direct, second = table[before, after], table[family, after]
                    apart = direct if direct > max(first, second) else 0
                    saved = max(saved, apart if parted else direct - first - second)
                longest[family] = max(longest[family], saved)
    shortcut = np.empty(len(windows), np.bool_)
    for index, window in enumerate(windows):
        shortcut[index] = 0 < window["duration"] < longest[window["family"]]
    return shortcut
