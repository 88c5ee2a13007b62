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

_MOST_TRIANGLES = 200_000_000


class Problem(NamedTuple):
    """The windows that jobs fit in and need a machine for, by job. The earliest time is 0.

    A schedule's *value* is the weight of the windows that it uses, which the kernels maximise.
    A job that may be a *shortcut* between two others also has windows in which it is late: they
    stay open to the end, and gain nothing; or less, if it would be on time without a machine.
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
    possible = np.bincount(job[fits], minlength=jobs) > 0
    unit = int(np.gcd.reduce(instance.weight[possible], initial=0)) or 1
    weight, shortcut = instance.weight * possible // unit, shortcuts(windows, machines)
    windows["weight"] = (weight * ~free)[job]
    needed = (weight > 0) | instance.required
    usable = fits & needed[job] & (shortcut | ~free[job])
    late = windows[shortcut & ~instance.required[job]]
    late["due"] = windows["due"].max(initial=0)
    late["weight"] -= weight[late["job"]]
    windows = np.concatenate([windows[usable], late[_fitting(late, machines)]])
    windows = windows[np.argsort(windows["job"], kind="stable")]
    first = offsets_of(np.bincount(windows["job"], minlength=jobs))
    required, lost = instance.required & ~free, int(instance.weight[~possible].sum())
    return Problem(windows, first, weight * ~free, required, machines, origin, unit, lost)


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


def shortcuts(windows: Windows, machines: Machines) -> Flags:
    """Which windows' jobs might let a machine go from one family to another sooner than directly.

    Where there are too many families to compare, any job shorter than a set-up might.
    """
    setups = machines.setups
    if setups.size * setups.shape[1] > _MOST_TRIANGLES:
        longest = np.full(setups.shape[1], setups.max())
    else:
        longest = _longest_shortcuts(setups, len(machines.stop_start) > 0)
    return np.asarray(
        (windows["duration"] > 0) & (windows["duration"] < longest[windows["family"]])
    )


@kernel
def _longest_shortcuts(setups: Ints, parted: bool) -> Ints:
    """For each family, the duration from which a job can be taken out from between two others.

    That does no harm if the direct set-up is no longer than the job and its two set-ups. Where
    downtime may have `parted` these, the direct one must instead be no longer than one of the
    three, in whose place it can then run.
    """
    families = setups.shape[1] - 1
    longest = np.zeros(families + 1, np.int64)
    for table in setups:
        for family in range(families):
            for before in range(families):
                first, saved = table[before, family], 0
                for after in range(families):
                    direct, second = table[before, after], table[family, after]
                    apart = direct if direct > max(first, second) else 0
                    saved = max(saved, apart if parted else direct - first - second)
                longest[family] = max(longest[family], saved)
    return longest
