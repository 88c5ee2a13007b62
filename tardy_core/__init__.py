"""Tardy: which jobs to finish on time on one machine, when, and the proof that it is best."""

from tardy_core import flowshop
from tardy_core.batch import Batch
from tardy_core.checker import check
from tardy_core.errors import ClashError, InputError, ScheduleError, TardyError, UndecidedError
from tardy_core.instance import Instance
from tardy_core.options import Progress
from tardy_core.result import Result, Results
from tardy_core.solving import solve, solve_many

__all__ = [
    "Batch",
    "ClashError",
    "InputError",
    "Instance",
    "Progress",
    "Result",
    "Results",
    "ScheduleError",
    "TardyError",
    "UndecidedError",
    "check",
    "flowshop",
    "solve",
    "solve_many",
]
