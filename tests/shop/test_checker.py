"""What an instance of a shop refuses, and the faults that the checker finds in its schedules."""

from dataclasses import replace

import numpy as np
import pytest

from tardy_core import InputError, Instance, ScheduleError, check, solve
from tardy_core.model.checker import Fault

SHOP = Instance(
    [0, 0, 0],
    [2, 2, 2],
    [2, 7, 4],
    machines=2,
    machine=[0, 0, 1],
    family=[0, 1, 1],
    setups=[[0, 3], [9, 0]],
    downtime=[(0, 8, 10)],
    initial_state=[(1, 1, 2)],
)


def test_the_only_best_schedule_is_found():
    check(SHOP, result := solve(SHOP))
    assert (result.start.tolist(), result.machine.tolist()) == ([0, 5, 2], [0, 0, 1])


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"machine": [0, 1, 1]}, Fault.WRONG_MACHINE),
        ({"machine": [0, 0, 2]}, Fault.WRONG_MACHINE),
        ({"end": [2, 7, 3]}, Fault.END),
        ({"start": [0, 1, 2], "end": [2, 3, 4]}, Fault.OVERLAP),
        ({"start": [0, 4, 2], "end": [2, 6, 4]}, Fault.SETUP),
        ({"start": [0, 5, 1], "end": [2, 7, 3]}, Fault.SETUP),
        ({"start": [0, 7, 2], "end": [2, 9, 4]}, Fault.IN_DOWNTIME),
    ],
)
def test_the_checker_names_the_fault(changes, fault):
    broken = replace(solve(SHOP), **{name: np.array(each) for name, each in changes.items()})
    with pytest.raises(ScheduleError, match=fault):
        check(SHOP, broken)


def test_a_set_up_may_not_be_parted_by_downtime():
    with pytest.raises(ScheduleError, match=Fault.SETUP):
        check(SHOP.replace(downtime=[(0, 3, 4)]), solve(SHOP))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"machines": 0}, "machines is 0"),
        ({"machines": 2.5}, "machines is 2.5"),
        ({"machine": [0, 0, 2]}, "machine has 2"),
        ({"family": [0, 1, 2]}, "family has 2"),
        ({"family": None}, "setups needs family"),
        ({"setups": [[0, 1]]}, "square table"),
        ({"setups": np.zeros((3, 2, 2), int)}, "one for each of the 2 machines"),
        ({"setups": [[0, -1], [1, 0]]}, "setups has -1"),
        ({"downtime": [(2, 0, 1)]}, "downtime's machine has 2"),
        ({"initial_state": [(0, 2, 0)]}, "initial_state's family has 2"),
        ({"initial_state": [(0, 0, 0), (0, 1, 0)]}, "two rows for one machine"),
    ],
)
def test_a_wrong_shop_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        SHOP.replace(**changes)
