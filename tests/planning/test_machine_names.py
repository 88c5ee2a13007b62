"""No table gives the shop a machine that it does not have."""

import pytest

from tardy_core import InputError
from tardy_core.planning import insist, schedule_table
from tardy_core.planning.output.report import what_if
from tests.planning.tables import jobs_of, plan_of


def table(header, cells):
    return f"{header},p,d\n" + "".join(f'"{cell}",3,4\n' for cell in cells.split("  "))


@pytest.mark.parametrize(
    ("header", "cells", "meaning"),
    [
        ("Line", "10  20  10", "the lines of an order"),
        ("Line", "1  2  -", "the lines of an order"),
        ("Line", "10  10a  4711-2", "the lines of an order"),
        ("Resources", "2  3  2", "how many each job needs"),
        ("Anlage", "03.01.2027  04.01.2027", "dates"),
        ("Machine", "1.5  2  0.25", "hours or amounts"),
        ("Machine", "yes  no", "yes or no"),
        ("Equipment", "Pump  Valve  Fan  Belt  Door  Lift", "what each job is for"),
    ],
)
def test_a_column_that_may_not_name_machines_is_refused_until_that_is_settled(
    header, cells, meaning
):
    text = table(header, cells)
    with pytest.raises(InputError, match=f'{meaning}.*"machine={header}".*--column machine= '):
        jobs_of(text)
    assert len(jobs_of(text, columns={"machine": ""}).machines) == 1
    assert len(jobs_of(text, columns={"machine": header}).machines) > 1


@pytest.mark.parametrize(
    ("header", "cells", "names"),
    [
        ("Line", "Line 2  L1", ("L1", "Line 2")),
        ("Line", "10  10", ("10",)),
        ("Machine no", "1.0  1  1.0;2.0", ("1", "2")),
        ("Machines", "1;2  2;3  3;1  1", ("1", "2", "3")),
        ("Machine code", "L1 or L2  TBD  ?  L1;any", ("L1", "L2")),
        ("Machine", "Hall/A  Hall/B  Press  Press 2", ("Hall/A", "Hall/B", "Press", "Press 2")),
    ],
)
def test_the_machines_that_a_column_names(header, cells, names):
    assert jobs_of(table(header, cells)).machines.names == names


@pytest.mark.parametrize("cell", ["L1/L2", "L1 + L3", "L1 and L2", "L1 L2", "L-1", "L01"])
def test_a_name_made_of_others_is_refused_unless_it_is_listed(cell):
    text = table("Machine", f"L1  L2  {cell}")
    with pytest.raises(InputError, match=r"row 4: Machine is .*--machines"):
        jobs_of(text)
    assert len(jobs_of(text, machines=["L1", "L2", cell]).machines) == 3


def test_an_empty_machine_column_gives_way_to_a_filled_one():
    assert jobs_of("Machine,Work centre,p,d\n,W1,3,4\n,W2,3,4\n").machines.names == ("W1", "W2")


def test_families_without_changeovers_and_the_reverse_are_pointed_out():
    assert "--changeovers" in jobs_of(table("Family", "a  b")).orders.notes[0]
    assert "family=NAME" in jobs_of(table("Colour", "a  b"), changeovers="1").orders.notes[0]


def test_an_earlier_plans_set_ups_are_not_passed_off_as_the_new_ones():
    first = schedule_table(plan_of(table("job", "A  B"), changeovers="1"))
    again = schedule_table(plan_of(first.write_csv())).columns
    assert [name for name in again if "setup" in name] == [
        f"{name} (input)" for name in ("setup", "setup_start", "setup_end")
    ]


@pytest.mark.parametrize("job", ["A", "B"])
def test_insisting_names_the_machine_of_a_late_or_an_on_time_job(job):
    plan = plan_of("job,machine,p,d\nA,2,3,4\nB,2,3,4\n", machines=2)
    assert "It would run on machine 2." in what_if(insist(plan, job))
