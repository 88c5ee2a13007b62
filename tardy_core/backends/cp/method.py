"""The method `cp`: the whole problem as one constraint model with optional intervals."""

import numpy as np

from tardy_core.backends.answers import answer_from, possible, required_only
from tardy_core.backends.cp.model import place
from tardy_core.model.instance import Instance, Windows
from tardy_core.model.options import Options
from tardy_core.model.result import Answer
from tardy_core.runtime.budget import Deadline


def cp(instance: Instance, options: Options) -> Answer:
    """Give each window an optional interval, and lose the least weight."""
    deadline = Deadline(options.time_limit)
    fallback = required_only(instance, deadline.left())
    rows = np.flatnonzero(possible(instance.windows))
    windows = Windows(*(column[rows] for column in instance.windows))
    backend, placement = place(windows, instance.weight, instance.required, deadline, options)
    if placement.start is None:
        return fallback._replace(backend=backend, timed_out=True)
    taken, start = np.array(list(placement.start.items()), np.int64).reshape(-1, 2).T
    # A job with no possible window is not in the model, and is tardy in any case.
    bound = placement.lower_bound + int(np.delete(instance.weight, windows.job).sum())
    answer = answer_from(instance, rows[taken], start)
    return answer._replace(backend=backend, lower_bound=bound, timed_out=not placement.finished)
