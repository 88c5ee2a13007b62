"""The method `ilp`, and its time-indexed model: a binary variable for each job and start time."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from tardy_core.arrays import Flags, Floats, Ints, offsets_of
from tardy_core.backends.answers import answer_from, required_only
from tardy_core.backends.milp.program import Program, optimise
from tardy_core.errors import InputError
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline

MAX_COEFFICIENTS = 1_000_000
"""A larger program is refused before it fills the memory."""


class Starts(NamedTuple):
    """Variable i is 1 if `job[i]` starts at `time[i]`."""

    job: Ints
    time: Ints


def starts_until(instance: Instance, last: Ints) -> Starts:
    """Each job's starts from its release to `last`. One of no duration has no need to wait."""
    counts = np.maximum(last - instance.release + 1, 0)
    return Starts(*_ranges(instance.release, np.where(instance.duration, counts, counts > 0)))


def one_machine(instance: Instance, starts: Starts, cost: Floats, must_run: Flags) -> Program:
    """Each job starts at most once, or exactly once if it must run, and no two run at a time.

    `cost` has a value for each of the `starts`. Two jobs overlap only if one is running when the
    other starts, so only those moments get a row.
    """
    variables = len(starts.job)
    moments = np.unique(starts.time)
    first = np.searchsorted(moments, starts.time)
    after = np.searchsorted(moments, starts.time + instance.duration[starts.job])
    variable, moment = _ranges(first, after - first)
    once = _incidence(starts.job, np.arange(variables), (len(instance), variables))
    busy = _incidence(moment, variable, (len(moments), variables))
    lower = np.concatenate([np.where(must_run, 1.0, -np.inf), np.full(len(moments), -np.inf)])
    return Program(cost, vstack([once, busy], format="csr"), lower, np.ones_like(lower))


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


def _ranges(first: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The pairs (i, first[i] + k) for k below counts[i], refused before they fill the memory."""
    if (total := counts.sum(dtype=np.float64)) > MAX_COEFFICIENTS:
        raise InputError(
            f"the time-indexed ILP would have {total:,.0f} coefficients or more, and takes up to "
            f"{MAX_COEFFICIENTS:,}; use a coarser unit of time, or the method auto or cp"
        )
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, first[owner] + (np.arange(len(owner)) - offsets_of(counts)[owner])


def ilp(instance: Instance, options: Options) -> Answer:
    """Keep the most weight on time.

    A tardy job can always run last, so its late starts need no variables: the optimum is that of
    the thesis's full model.
    """
    deadline = Deadline(options.time_limit)
    starts = starts_until(instance, instance.due - instance.duration)
    unit = int(np.gcd.reduce(instance.weight)) or 1
    cost = -(instance.weight[starts.job] // unit).astype(np.float64)
    program = one_machine(instance, starts, cost, instance.required)
    fallback = required_only(instance, deadline.left())
    backend, solution = optimise(program, deadline, options)
    if solution.chosen is None:
        return fallback._replace(backend=backend, timed_out=not solution.finished)
    total = int(instance.weight.sum()) // unit
    most_on_time = int(min(total, -solution.whole_bound))
    answer = answer_from(instance, starts.job[solution.chosen], starts.time[solution.chosen])
    return answer._replace(
        backend=backend, lower_bound=unit * (total - most_on_time), timed_out=not solution.finished
    )
