"""What Tardy raises. Each error carries the exit status that the command gives it."""

from collections.abc import Iterable


class TardyError(Exception):
    """A run or a check failed, for a reason that the message states."""

    exit_status = 1


class InputError(TardyError, ValueError):
    """The input or an option is wrong; the message says what would be right."""

    exit_status = 2


class ClashError(TardyError):
    """The required `jobs` cannot all be on time, given these rows of the instance's `downtime`."""

    exit_status = 3

    def __init__(
        self, jobs: Iterable[int], message: str = "", downtime: Iterable[int] = ()
    ) -> None:
        self.jobs, self.downtime = tuple(map(int, jobs)), tuple(map(int, downtime))
        listed = ", ".join([*map(str, self.jobs), *(f"downtime[{row}]" for row in self.downtime)])
        super().__init__(message or f"these required jobs cannot all be on time: {listed}")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.jobs, str(self), self.downtime)


class UndecidedError(TardyError):
    """The search ended before it knew whether the required jobs can all be on time."""

    def __init__(
        self,
        message: str = "the time limit ended before it was decided whether the required jobs "
        "can all be on time; allow more time",
    ) -> None:
        super().__init__(message)


class ScheduleError(TardyError):
    """The checker rejected a schedule."""
