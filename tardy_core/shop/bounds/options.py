"""Splits windows into options: each on one machine, and between two of its periods of downtime."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.runtime.jit import kernel
from tardy_core.shop.machines import FOREVER
from tardy_core.shop.problem import Problem, eligible, shortcuts

_FIELDS = (
    "job",
    "machine",
    "family",
    "earliest",
    "latest",
    "duration",
    "weight",
    "window",
    "shortcut",
)
OPTION = np.dtype([(name, np.int64) for name in _FIELDS])
"""The job may start at any time from `earliest` to `latest`. A `shortcut` may save set-up time."""

Options = NDArray[Any]

MAX_OPTIONS = 200_000


def options_of(problem: Problem) -> Options:
    """The options by machine and earliest start; none if there are too many."""
    options = np.empty(MAX_OPTIONS, OPTION)
    if (count := _list_options(problem, options)) > MAX_OPTIONS:
        return options[:0]
    options = options[:count]
    options["shortcut"] = shortcuts(problem.windows, problem.machines)[options["window"]]
    return options[np.lexsort((options["earliest"], options["machine"]))]


def twins(problem: Problem, options: Options) -> list[list[int]]:
    """The machines that have options, in groups that have the same options, set-ups and state."""
    machines, groups = problem.machines, dict[bytes, list[int]]()
    edges = np.searchsorted(options["machine"], np.arange(len(machines.each) + 1))
    facts = np.column_stack(
        [options[name] for name in ("job", "earliest", "latest", "duration", "weight")]
    )
    for machine, own in enumerate(machines.each):
        described = [facts[edges[machine] : edges[machine + 1]]]
        if not len(described[0]):
            continue
        if machines.setups.any():
            stops = slice(own["first_stop"], own["last_stop"])
            state = np.array([own["free"], own["family"], len(described[0])])
            described += [
                state,
                machines.setups[own["table"]],
                machines.stop_start[stops],
                machines.stop_end[stops],
            ]
        groups.setdefault(b"".join(each.tobytes() for each in described), []).append(machine)
    return list(groups.values())


@kernel
def _list_options(problem: Problem, options: Options) -> int:
    """Fill `options` and return how many there are, or one more than fit."""
    machines, count = problem.machines, 0
    for index, window in enumerate(problem.windows):
        for machine in eligible(window["machine"], len(machines.each)):
            own = machines.each[machine]
            earliest = max(window["release"], own["free"])
            for stop in range(own["first_stop"], own["last_stop"] + 1):
                closes = machines.stop_start[stop] if stop < own["last_stop"] else FOREVER
                latest = min(window["due"], closes) - window["duration"]
                if earliest <= latest:
                    if count == len(options):
                        return count + 1
                    option, count = options[count], count + 1
                    option["job"], option["machine"] = window["job"], machine
                    option["family"], option["duration"] = window["family"], window["duration"]
                    option["earliest"], option["latest"] = earliest, latest
                    option["weight"], option["window"] = window["weight"], index
                if closes >= window["due"]:
                    break
                earliest = max(earliest, machines.stop_end[stop])
    return count
