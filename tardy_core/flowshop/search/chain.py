"""A chain of sequences: rebuild a part, descend, and accept the outcome unless it is much worse."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Ints
from tardy_core.flowshop.search.descent import descend, scanner_for
from tardy_core.flowshop.search.line import Times
from tardy_core.flowshop.search.rebuilding import reinsert, reorder
from tardy_core.flowshop.search.sequence import Sequence, copy, sequence_of, span
from tardy_core.flowshop.search.tuning import Tuning
from tardy_core.jit import kernel
from tardy_core.search.meter import WORK, Meter, spent


class Chain(NamedTuple):
    """Where the chain stands, and the best that it has met."""

    current: Sequence
    best: Sequence
    owed: Ints
    """The work that is due to windows, less what they have had."""
    ceiling: int
    mean_duration: float


def chain_from(line: Times, order: Ints, ceiling: int, meter: Meter) -> Chain:
    """A chain that starts at this order."""
    current, best = (sequence_of(line, order, len(order), meter) for _ in range(2))
    return Chain(current, best, np.zeros(1, np.int64), ceiling, float(line.mean()))


@kernel
def walk(
    chain: Chain, tuning: Tuning, goal: int, until: int, random: Generator, meter: Meter
) -> None:
    """Go on until the work is spent, or a makespan is as short as `goal`."""
    line, jobs = chain.current.line, len(chain.current.order)
    trial, scanner = sequence_of(line, chain.current.order, 0, meter), scanner_for(line)
    while span(chain.best, jobs) > goal and not spent(meter, until):
        copy(chain.current, trial)
        worsening = -tuning.temperature * chain.mean_duration * np.log(1 - random.random())
        limit = min(span(trial, jobs) + int(worsening) + 1, chain.ceiling)
        began, in_window = meter[WORK], chain.owed[0] > 0
        if in_window:
            size = min(int(tuning.window * 3 ** (random.random() - 0.5)), jobs)
            first = min(max(int(random.random() * jobs) - size // 2, 0), jobs - size)
            groups = int(tuning.groups + random.random())
            rebuilt = reorder(trial, first, size, groups, limit, tuning, random, meter)
        else:
            count = int(tuning.removed + random.random())
            rebuilt = reinsert(trial, count, chain.ceiling, scanner, random, meter)
        if rebuilt:
            descend(trial, jobs, scanner, random, meter)
            if span(trial, jobs) < limit:
                copy(trial, chain.current)
            if span(trial, jobs) < span(chain.best, jobs):
                copy(trial, chain.best)
        meter[WORK] += 200
        chain.owed[0] += (meter[WORK] - began) * (tuning.window_share - in_window)
