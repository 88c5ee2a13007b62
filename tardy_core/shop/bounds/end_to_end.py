"""Lays machines end to end in time, so that the one-machine kernels can bound them.

Each machine's jobs are a sequence of its own occurrences, so the Lagrangian bound of the whole line
holds. Identical machines are laid out once, and share one path. Set-ups are relaxed: each job is
lengthened by the shortest that it can need.
"""

from typing import NamedTuple

import numpy as np

from tardy_core.arrays import Ints
from tardy_core.model.instance import MAX_SPAN, Windows
from tardy_core.shop.bounds.options import Options, twins
from tardy_core.shop.bounds.pooled import least_setups
from tardy_core.shop.problem import Problem
from tardy_core.single import problem as single
from tardy_core.single.exact.nodes import MAX_OCCURRENCES, Node
from tardy_core.single.exact.occurrences import OCCURRENCE, list_occurrences


class Line(NamedTuple):
    """Machine k has the time from k × `stride` on, of which it uses the `horizon`.

    The rest is three of the longest durations, so that no cell of a grid joins two machines.
    """

    problem: single.Problem
    """Its `source` is each window's position among the options."""
    options: Options
    horizon: int
    stride: int
    machines: int
    copies: int
    mirrored: bool
    """Whether time runs backwards, from the horizon."""


def roots_of(problem: Problem, options: Options, bound: int) -> list[tuple[Line, Node]]:
    """The line in each direction of time with its root node, unless that would be too large."""
    count = len(problem.machines.each)
    copies = count if len(twins(problem, options)[0]) == count else 1
    options = options[
        (options["machine"] < count // copies)
        & (options["weight"] == problem.weight[options["job"]])
    ]
    due: Ints = options["latest"] + options["duration"]
    setup = least_setups(problem)[options["family"]]
    options["earliest"] += setup.max() - setup
    options["duration"] += setup
    due += setup.max()
    horizon, roots = int(due.max()), []
    stride = horizon + 3 * int(options["duration"].max())
    if stride * count > MAX_SPAN:
        return []
    for mirrored in (False, True):
        shift = options["machine"] * stride
        opens, closes = (
            (horizon - due, horizon - options["earliest"])
            if mirrored
            else (options["earliest"], due)
        )
        order = np.argsort(opens + shift, kind="stable")
        columns = options["job"], opens + shift, options["duration"], closes + shift
        windows = Windows(*(each[order] for each in columns))
        line = single.Problem(*windows, order, problem.weight, problem.required, 1, 0)
        usable, occurrences = np.ones(len(order), np.bool_), np.empty(MAX_OCCURRENCES, OCCURRENCE)
        if (
            listed := list_occurrences(line, usable, occurrences, MAX_OCCURRENCES)
        ) > MAX_OCCURRENCES:
            break
        node = Node(occurrences[:listed].copy(), problem.required.copy(), bound)
        roots.append(
            (Line(line, options, horizon, stride, count // copies, copies, mirrored), node)
        )
    return roots
