"""Decides whether some order has a machine's jobs all on time, with their set-ups."""

from collections.abc import Sequence
from time import monotonic

from tardy_core.errors import UndecidedError
from tardy_core.model.instance import ANY
from tardy_core.planning.sequences import NEVER, Machine, Run

_MOST_RUNS = 200
"""More jobs than this are not tried."""


def on_time_order(
    machine: Machine, runs: Sequence[Run], deadline: float, *, shortcuts: bool = False
) -> list[Run] | None:
    """Such an order, or None if there is none, by a depth-first search in the order of due dates.

    With `shortcuts`, any other jobs may run in between. None is then a proof for every schedule
    that has these runs, and an order may not be a real one.

    Raises:
        UndecidedError: The `deadline` has passed, or there are too many runs.
    """
    if len(runs) > _MOST_RUNS:
        raise UndecidedError
    end_of = machine.soonest_end if shortcuts else machine.end
    entering = _least_entering(machine, runs, deadline, shortcuts)
    failed: dict[tuple[int, int], int] = {}

    def extend(
        left: tuple[tuple[int, Run], ...], done: int, free: int, family: int
    ) -> list[Run] | None:
        if not left:
            return []
        if failed.get((done, family), NEVER) <= free or _overloaded(left, free, family, entering):
            return None
        if monotonic() > deadline:
            raise UndecidedError
        for position, (bit, run) in enumerate(left):
            if (end := end_of(free, family, run)) <= run.due:
                others = left[:position] + left[position + 1 :]
                if (rest := extend(others, done | 1 << bit, end, run.family)) is not None:
                    return [run, *rest]
        failed[done, family] = free
        return None

    by_due = tuple(enumerate(sorted(runs, key=lambda run: (run.due, run.release))))
    return extend(by_due, 0, machine.free, machine.family)


def _least_entering(
    machine: Machine, runs: Sequence[Run], deadline: float, shortcuts: bool
) -> dict[int, int]:
    """For each family of the runs, the least time to reach it from another."""
    entering = dict.fromkeys((run.family for run in runs), NEVER)
    for before in {*entering, machine.family} - {ANY}:
        if monotonic() > deadline:
            raise UndecidedError
        least = machine.least_setups(before) if shortcuts else machine.setups[before]
        for after in entering.keys() - {before}:
            entering[after] = min(entering[after], int(least[after]))
    return entering


def _overloaded(
    left: Sequence[tuple[int, Run]], free: int, family: int, entering: dict[int, int]
) -> bool:
    """Whether the work that is due by some date, and one set-up for each family, overruns it."""
    reached = {family}
    for _, run in left:
        free += run.duration
        if run.family not in reached and family != ANY:
            free += entering[run.family]
            reached.add(run.family)
        if free > run.due:
            return True
    return False
