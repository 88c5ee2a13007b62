"""Takes what a user's own method returns as an answer, which no kernel can be led astray by."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tardy_core.arrays import integers
from tardy_core.errors import ScheduleError
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.result import Answer, Result

LEFT_OUT = None
"""In place of a start: the job is late, and Tardy finds it a place."""


def answer_of(
    function: Callable[[Instance, Options], Any], name: str, instance: Instance, options: Options
) -> Answer:
    """The function gives a start or `None` for each job, an `Answer` or a `Result`.

    Its bound is not taken, as nothing could check it.
    """
    found, count = function(instance, options), len(instance)
    if not isinstance(found, Answer | Result):
        starts = np.array(found, object)
        if starts.shape != (count,):
            raise ScheduleError(f"{name} must return {count} starts, one a job, or an Answer")
        left_out = np.array([each is LEFT_OUT for each in starts], np.bool_)
        starts[left_out] = 0
        found = Answer(starts.tolist(), np.where(left_out, -1, np.arange(count)))
    start, window = integers(found.start, f"{name}'s start"), integers(found.window, "window")
    machine = instance.machine.clip(0) if found.machine is None else found.machine
    machine, jobs = integers(machine, "machine"), instance.windows.job
    if not start.shape == window.shape == machine.shape == (count,):
        raise ScheduleError(f"{name} must return a start, a window and a machine for each job")
    placed = np.flatnonzero(window >= 0)
    known = (window < len(jobs)).all() and (jobs[window[placed]] == placed).all()
    if not (known and ((machine >= 0) & (machine < instance.machines))[placed].all()):
        raise ScheduleError(f"{name} gave a job a window or a machine that it does not have")
    machine = np.where(window < 0, 0, machine)
    return Answer(start.copy(), window.copy(), timed_out=found.timed_out, machine=machine)
