"""Tardy: which jobs to finish on time on one machine, when, and the proof that it is best."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from tardy_core.errors import ClashError, InputError, ScheduleError, TardyError, UndecidedError

# These load NumPy and Numba, so each is imported when first used; `tardy --help` needs none.
_LAZY_IMPORTS = {
    "Batch": "model.batch:Batch",
    "Instance": "model.instance:Instance",
    "Progress": "model.options:Progress",
    "Result": "model.result:Result",
    "Results": "model.result:Results",
    "check": "model.checker:check",
    "flowshop": "flowshop:",
    "solve": "solving:solve",
    "solve_many": "solving:solve_many",
}

if TYPE_CHECKING:
    from tardy_core import flowshop
    from tardy_core.model.batch import Batch
    from tardy_core.model.checker import check
    from tardy_core.model.instance import Instance
    from tardy_core.model.options import Progress
    from tardy_core.model.result import Result, Results
    from tardy_core.solving import solve, solve_many
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_IMPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, resolve_name(f"{__name__}.{_LAZY_IMPORTS[name]}"))

    def __dir__() -> list[str]:
        return __all__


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
