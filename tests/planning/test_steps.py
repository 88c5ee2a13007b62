"""Orders of several steps, and jobs with predecessors, from table to plan."""

from itertools import pairwise
from pathlib import Path

import polars as pl
import pytest

from tardy_core import ClashError, InputError
from tardy_core.planning import explain, insist, make_plan
from tardy_core.planning.output import report
from tests.planning.tables import jobs_of, plan_of, runs, upload
from tests.planning.test_replanning import saved

BOOK = """Order,Step,Machine,p,d,w,Status
A,10,Saw,2,6,3,
A,20,Mill,4,6,3,
B,20,Mill,3,,,
B,10,Saw,1,7,2,
"""
EXAMPLE = (Path(__file__).parents[2] / "examples/routings.csv").read_text()
WEEK = {"start": "2027-03-08", "calendar": "Mon-Fri 07:00-15:00"}


def assert_in_turn(plan):
    for _, steps in plan.rows.drop_nulls("start").sort("rank").group_by("order"):
        assert all(a[1] <= b[0] for a, b in pairwise(steps["start", "end"].rows()))


def test_an_orders_steps_run_in_turn_and_its_date_and_weight_belong_to_the_last():
    plan = plan_of(BOOK)
    assert runs(plan) == {
        "A/10": ("0", "2"),
        "A/20": ("2", "6"),
        "B/10": ("2", "3"),
        "B/20": ("6", "9"),
    }
    assert (plan.status, plan.objective, plan.rows["tardy"].sum()) == ("optimal", 2, 1)
    assert report.headline(plan) == "2 orders in 4 steps: 1 on time, 1 crowded out"
    assert plan_of(BOOK, required=["B"]).objective == 3
    assert insist(plan, "B").cost == 1


def test_the_explanation_names_the_step_and_the_machine():
    plan = explain(plan_of(BOOK + "C,1,Drill,1,2,1,\nC,2,Drill,5,2,1,\n"))
    assert report.reasons(plan)["reason"].to_list() == [
        "B/20 is ready at 3, and waits 3 for Mill, which is busy with A/20. "
        "It can be promised for 9.",
        "its steps take 6 in a row, too long from 0 to 2; the longest is C/2, on Drill. "
        "It can be promised for 6.",
    ]
    assert report.bottlenecks(plan)[0].startswith("The bottleneck is Mill")


def test_predecessors_are_named_and_done_ones_are_met():
    table = (
        "job,Predecessor,p,d,Status\nCUT,OLD,2,9,\nBEND,,1,9,\nWELD,CUT; BEND,1,4,\nOLD,,5,1,Done\n"
    )
    assert runs(plan_of(table))["WELD"] == ("3", "4")
    with pytest.raises(
        InputError, match='row 4: Predecessor is "CUT; BEN"; no row is called "BEN"'
    ):
        plan_of(table.replace("; BEND", "; BEN"))
    with pytest.raises(InputError, match=r"wait for each other: .*CUT \(row 2\).*WELD \(row 4\)"):
        plan_of(table.replace("CUT,OLD", "CUT,WELD"))
    with pytest.raises(ClashError, match=r"WELD \(pinned to 1\) cannot start then"):
        plan_of(table, pins={"WELD": 1})


def test_steps_with_no_numbers_need_a_word_from_the_user():
    table = "Order,Operation,p,d\nA,Saw,1,9\nA,Mill,1,9\n"
    with pytest.raises(InputError, match='give --column "step=Operation" if they run in the order'):
        plan_of(table)
    assert runs(plan_of(table, columns={"step": "Operation"}))["A/Mill"] == ("1", "2")


def test_a_late_order_is_dropped_whole():
    plan = make_plan(jobs_of(BOOK), drop_late=True)
    assert plan.rows.filter(pl.col("start").is_null())["name"].to_list() == ["B/20", "B/10"]


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_steps_are_planned_again_by_their_names_as_they_get_done(suffix):
    first = saved(plan_of(BOOK), suffix)
    later = (
        BOOK.replace("2,6,3,", "2,6,3,Done")
        .replace("1,7,2,", "1,7,2,Done")
        .replace("3,,,", "3,7,2,")
    )
    for table in (later, "\n".join(row for row in later.splitlines() if "Done" not in row)):
        plan = plan_of(table, previous=first, start=2, freeze=9)
        assert (plan.rows["frozen"].to_list(), plan.moved.any()) == ([True, True], False)


def test_a_running_step_does_not_wait_for_the_one_before_it():
    table = "Order,Step,Machine,p,d,remaining\nA,1,Saw,9,20,5\nA,2,Mill,9,20,1\nA,3,Mill,1,20,\n"
    assert runs(plan_of(table)) == {"A/1": ("0", "5"), "A/2": ("0", "1"), "A/3": ("5", "6")}


def test_a_step_waits_on_the_clock_for_a_machine_with_other_hours():
    table = "Order,Step,Machine,Hours,Due\nA,1,Saw,10,2027-03-10\nA,2,Mill,0,\nA,3,Mill,2,\n"
    table += "A,4,Mill,0,\n"
    plan = plan_of(
        table, start="2027-03-08", calendar="Saw=daily 06:00-22:00; Mill=daily 08:00-12:00"
    )
    assert runs(plan)["A/3"] == ("2027-03-09 08:00", "2027-03-09 10:00")
    assert (plan.status, plan.objective) == ("optimal", 0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"objective": "tardiness"},
        {"changeovers": "15min", "columns": {"family": "Part"}},
        {"calendar": "Mon-Fri 07:00-15:00; Paint=Mon-Fri 12:00-20:00"},
        {"downtime": upload("machine,start,end\nMill,2027-03-08 09:00,2027-03-08 13:00\n")},
        {"columns": {"uninterrupted": "Oven"}},
    ],
)
def test_the_example_keeps_its_routes_with_every_option(options):
    lines = EXAMPLE.splitlines()
    table = "\n".join([lines[0] + ",Oven", *(f"{row},{'Weld' in row}" for row in lines[1:])])
    plan = explain(make_plan(jobs_of(table, **WEEK | options), time_limit=0.5))
    assert_in_turn(plan)
    assert plan.lower_bound <= plan.objective
    assert len(plan.why) == plan.rows["tardy"].sum() > 0
    ovens = plan.rows.filter("uninterrupted")
    assert (ovens["end"] - ovens["start"] == ovens["duration"]).all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            "Order,Operation,p,d\n1,Saw 40mm,2,9\n1,Drill 8mm,2,9\n",
            "steps need numbers of their own",
        ),
        (
            "Order,Step,p,d\nX,10,3,5\n,20,2,\n",
            "row 3: Order is empty; a row with a Step needs one",
        ),
        ("Order,Step,p,d,After\nX,1,3,4,\nX,2,5,4,1\nX,3,1,4,1\n", "ends in several steps at once"),
        ("ID,Task Name,p,d,Predecessors\n1,a,1,9,\n2,b,1,9,1\n", 'give --column "job=ID"'),
    ],
)
def test_a_routing_that_is_unclear_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        plan_of(table)


@pytest.mark.parametrize(
    "table",
    [
        "id,p,d,predecessor\n1,3,9,\n2,1,4,1.0\n",
        "ID,p,d,Predecessors\n1,3,9,\n2,1,4,1FS\n",
        "Order,Sequence,Operation,p,d\n1,0,0010,3,4\n1,0,0020,1,4\n",
        "Order,Step,p,d\n1,Op 5,3,4\n1,Op 10,1,4\n",
        "Order,Step,p,d,After\n1,2,3,4,\n1,1,1,4,2\n",
    ],
)
def test_the_second_row_follows_the_first_however_that_is_written(table):
    assert list(runs(plan_of(table)).values()) == [("0", "3"), ("3", "4")]


def test_parallel_steps_join_in_a_last_one():
    table = "Order,Step,Machine,p,d,Previous Operation No.\nX,10,A,3,5,\nX,20,B,4,5,\n"
    table += "X,30,A,0,5,10|20\n"
    assert (runs(plan_of(table))["X/30"], plan_of(table).objective) == (("4", "4"), 0)
    assert plan_of(table.replace("B,4", "B,6")).objective == 1


def test_each_machine_of_a_last_step_keeps_its_own_due_date():
    table = "Order,Step,Machine,p,d\nX,10,A,3,\nX,20,B,1,2\nX,20,C,5,6\n"
    assert plan_of(table, alternatives=True).objective == 1


def test_a_job_with_no_due_date_is_not_dropped_with_its_successor():
    plan = make_plan(jobs_of("job,p,d,after\na,3,,\nb,1,2,a\n"), drop_late=True)
    assert runs(plan) == {"a": ("0", "3"), "b": (None, None)}


def test_insisting_on_a_step_is_insisting_on_its_order():
    plan = plan_of("Order,Step,Machine,p,d,w\nX,1,A,3,4,1\nX,2,B,1,4,1\nY,1,A,3,4,2\nY,2,C,1,4,2\n")
    assert (insist(plan, "X/1").cost, insist(plan, "X").bottleneck) == (1, ("A",))


def test_a_release_on_a_later_step_is_named_as_the_cause():
    plan = explain(plan_of("Order,Step,p,d,r\nX,1,1,9,0\nX,2,2,9,8\nY,1,4,3,0\n"))
    assert [reason.split(";")[0].split(".")[0] for reason in report.reasons(plan)["reason"]] == [
        "its steps take 2 in a row, too long from 8 to 9",
        "it takes 4, but its window from 0 to 3 has 3",
    ]


def test_no_step_is_put_ahead_of_its_predecessor_where_hours_differ():
    table = (
        "Job,Hours,Due,Weight,Machine,Predecessor,Family,Release\nC,6,,,L3,,Y,\nB,3,,,L1,C,Y,\n"
        "D,7,2027-03-09 04:00,,L1,,Z,2027-03-08 08:00\nE,6,2027-03-08 07:00,7,,D,Y,\n"
        "A,1,2027-03-08 08:00,7,L3,B,Y,\n"
    )
    down = upload("start,end,machine\n2027-03-08 17:00,2027-03-08 19:00,L1\n")
    shop = {"calendar": "L1=06:00-14:00; L2=06:00-14:00", "machines": "L1,L2,L3", "downtime": down}
    times = runs(plan_of(table, start="2027-03-08 06:00", changeovers="1h", **shop))
    assert times["D"][1] <= times["E"][0]
