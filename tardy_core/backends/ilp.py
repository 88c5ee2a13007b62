"""The method `ilp`: the first ILP of Brichkova's thesis (2021, section 4.1), with weights."""

import numpy as np

from tardy_core.backends.answers import answer_from, required_only
from tardy_core.backends.binary import optimise
from tardy_core.backends.time_indexed import one_machine, starts_until
from tardy_core.instance import Instance
from tardy_core.options import Options
from tardy_core.result import Answer
from tardy_core.search.meter import Deadline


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
