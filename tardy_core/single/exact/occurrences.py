"""Turns sequencing into selection: a fixed list of occurrences, of which a sequence takes some.

Give each job of a sequence the *deadline* of the earliest due date at or after it, and take the
order of these jobs whose deadlines are latest. Jobs with one deadline can run by release. If the
last of them were due later it could take a later deadline, so it is due then; and a job that is
due later starts before that last one's release, or it could move behind it. So it is enough to
list each window under its own due date, and under each earlier one that it can precede in this
way. After B. Detienne, EJOR 235 (2014).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tardy_core.arrays import Flags
from tardy_core.runtime.jit import kernel
from tardy_core.runtime.sorting import argsort
from tardy_core.single.problem import Problem

_FIELDS = ("window", "job", "duration", "deadline", "earliest", "latest")
OCCURRENCE = np.dtype([(name, np.int64) for name in _FIELDS])
"""`earliest` and `latest` bound the start."""
Occurrences = NDArray[Any]
_LOOKS_PER_OCCURRENCE = 20
"""Listing gives up after looking at this many windows for each occurrence allowed."""


@kernel
def list_occurrences(problem: Problem, usable: Flags, occurrences: Occurrences, most: int) -> int:
    """Write the usable windows' occurrences by deadline and release, while there is room.

    Returns how many there are, or more than `most` if they would take too long to count.
    """
    by_due, count, oldest, position = argsort(problem.due), 0, 0, 0
    release, duration, due = problem.release, problem.duration, problem.due
    looks = 0
    while position < len(by_due):
        deadline, youngest, shortest = due[by_due[position]], -1, 2**62
        while position < len(by_due) and due[by_due[position]] == deadline:
            if usable[by_due[position]]:
                youngest, shortest = by_due[position], min(shortest, duration[by_due[position]])
            position += 1
        while due[oldest] < deadline:
            oldest += 1
        looks += max(youngest - oldest, 0)
        if count > most or looks > _LOOKS_PER_OCCURRENCE * most:
            return most + 1
        for window in range(oldest, youngest + 1):
            if not usable[window] or due[window] < deadline:
                continue
            latest = deadline - duration[window]
            if due[window] > deadline:
                latest = min(latest - shortest, release[youngest] - 1)
            if release[window] <= latest:
                if count < len(occurrences):
                    each = occurrences[count]
                    each["window"], each["job"] = window, problem.job[window]
                    each["duration"], each["deadline"] = duration[window], deadline
                    each["earliest"], each["latest"] = release[window], latest
                count += 1
    return count


@kernel
def mirrored(occurrences: Occurrences) -> Occurrences:
    """The same list with time running backwards from 0."""
    mirror = np.empty_like(occurrences)
    for index, each in enumerate(occurrences):
        mirror[-1 - index] = each
        mirror[-1 - index]["earliest"] = -each["latest"] - each["duration"]
        mirror[-1 - index]["latest"] = -each["earliest"] - each["duration"]
    return mirror


@kernel
def remaining(occurrences: Occurrences) -> Occurrences:
    """Those that still have a start, packed at the front of the same array."""
    count = 0
    for each in occurrences:
        if each["earliest"] <= each["latest"]:
            occurrences[count] = each
            count += 1
    return occurrences[:count]


@kernel
def count_by_job(occurrences: Occurrences, jobs: int) -> NDArray[np.int64]:
    """How many occurrences each of this many `jobs` has."""
    counts = np.zeros(jobs, np.int64)
    for each in occurrences:
        counts[each["job"]] += 1
    return counts
