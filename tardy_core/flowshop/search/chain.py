"""A chain of sequences: rebuild a part, descend, and accept the outcome unless it is much worse."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Floats, Ints
from tardy_core.flowshop.search.descent import Scanner, descend, scanner_for
from tardy_core.flowshop.search.rebuilding import reinsert, reorder
from tardy_core.flowshop.search.sequence import Sequence, copy, sequence_of, span
from tardy_core.flowshop.search.shop import Shop
from tardy_core.flowshop.search.tuning import Tuning
from tardy_core.jit import kernel
from tardy_core.search.meter import WORK, Meter, spent


class Chain(NamedTuple):
    """Where the chain stands, the best that it has met, and room to work."""

    current: Sequence
    best: Sequence
    trial: Sequence
    scanner: Scanner
    owed: Floats
    """The work that is due to windows, less what they have had."""
    ceiling: int
    mean_duration: float


def chain_from(shop: Shop, order: Ints, meter: Meter) -> Chain:
    """A chain that starts at this order."""
    current, best, trial = (sequence_of(shop.line, order, len(order), meter) for _ in range(3))
    scanner = scanner_for(shop.line)
    return Chain(current, best, trial, scanner, np.zeros(1), shop.ceiling, shop.mean_duration)


@kernel
def walk(
    chain: Chain, tuning: Tuning, goal: int, until: int, random: Generator, meter: Meter
) -> None:
    """Go on until the work is spent, or a makespan is as short as `goal`."""
    trial, jobs = chain.trial, len(chain.trial.order)
    while span(chain.best, jobs) > goal and not spent(meter, until):
        copy(chain.current, trial)
        worsening = -tuning.temperature * chain.mean_duration * np.log(1 - random.random())
        limit = min(span(trial, jobs) + int(worsening) + 1, chain.ceiling)
        began, in_window = meter[WORK], chain.owed[0] >= 0
        if in_window:
            size = min(int(tuning.window * 3 ** (random.random() - 0.5)), jobs)
            first = min(max(int(random.random() * jobs) - size // 2, 0), jobs - size)
            groups = int(tuning.groups + random.random())
            target = span(trial, jobs) - int(tuning.aim / 3 * chain.mean_duration * random.random())
            rebuilt = reorder(
                trial, first, size, groups, target, limit, tuning.guide, random, meter
            )
        else:
            count = int(tuning.removed + random.random())
            rebuilt = reinsert(trial, count, chain.ceiling, chain.scanner, random, meter)
        if rebuilt:
            descend(trial, jobs, chain.scanner, random, meter)
            if span(trial, jobs) < limit:
                copy(trial, chain.current)
            if span(trial, jobs) < span(chain.best, jobs):
                copy(trial, chain.best)
        meter[WORK] += 200 + trial.fronts.size // 8
        chain.owed[0] += (meter[WORK] - began) * (tuning.window_share - in_window)
