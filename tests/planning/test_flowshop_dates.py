import io
from datetime import datetime, timedelta
from functools import partial
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from dashboards.solve.request import FLOW_SHOP, Request
from dashboards.solve.solving import solve_request
from tardy_core import InputError
from tardy_core import flowshop as solver
from tardy_core.planning.flowshop import ShopPlan, ShopReading, plan_shop, read_shops, report
from tardy_core.planning.flowshop.chart import chart
from tests.planning.tables import upload

# Stock first would end at 10, and not at 11, but the rush order would be late.
RUSH = "Order,Fill (h),Pack (h),Due (h)\nStock,1,8,100\nRush,2,1,3\n"
WEEK = (
    "Order,Fill,Pack,Ready,Due,Priority\n"
    "A,5:00,4:00,,2027-03-15,Low\n"
    "B,1:00,1:00,2027-03-12 09:00,2027-03-12 12:00,High\n"
    "C,1:00,1:00,,2027-03-01,Low\n"
    "D,1:00,0:30,,,Low\n"
)
SHIFTS = "Mon-Fri 08:00-16:00"
ON_FRIDAY = ("--start", "2027-03-12", "--calendar", SHIFTS, "--weights", "High=5,Low=1")


@pytest.fixture
def flowshop(tardy, monkeypatch, present):
    frozen = SimpleNamespace(now=lambda zone: present)
    monkeypatch.setattr("tardy_core.planning.flowshop.reading.dates.datetime", frozen)
    return partial(tardy, command="flowshop")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (RUSH, ()),
        (RUSH.replace("100", ""), ()),
        ("Order,Fill (min),Pack (h),Due (h)\nStock,60,8,100\nRush,120,1,3\n", ()),
        ("Order,Fill (min),Pack (h),Due\nStock,60,8,100\nRush,120,1,3\n", ("--unit", "h")),
        ("Order,Mill H,Mill S,Deadline\nStock,1,8,100\nRush,2,1,3\nTotal,3,9,\n", ()),
        ("Order;Fill;Pack;Due\nStock;0,1;0,8;10\nRush;0,2;0,1;0,3\n", ()),
        ("Order,Fill,Pack,Due\nStock,1:00,8:00,23:00\nRush,2:00,1:00,11:00\n", ("--start", "8:00")),
        ("job,p1,p2,d,w\nStock,1,8,100,1\nRush,2,1,3,1\n", ()),
        ("job,Fill,Pack,By\nStock,1,8,100\nRush,2,1,3\n", ("--column", "due=By")),
        ("Machine,Stock,Rush\nFill,1,2\nPack,8,1\nDue,100,3\n", ()),
        ("Order,Qty,Fill (h/pc),Pack (h),Due (h)\nStock,2,0.5,8,100\nRush,4,0.5,1,3\n", ()),
        ("job,Fill,Pack,Release\nStock,1,8,5\nRush,2,1,0\n", ()),
        ("job,Fill,Pack,Due,Weight\nStock,1,8,9,1\nRush,2,1,3,1.5\n", ()),
        ("job,Fill,Pack,Due,Pinned,Required\nStock,1,8,100,false,no\nRush,2,1,3,,\n", ()),
        (
            "job,machine,hours,due\nStock,Fill,1,\nStock,Pack,8,100\nRush,Fill,2,99\nRush,Pack,1,3\n",
            (),
        ),
        (
            "Order,Fill (h),Pack (min),Delivery date\nStock,1,480,9.3.2027\nRush,2,60,8.3.2027\n",
            ("--start", "2027-03-08 21:00", "--dates", "day-first", "--unit", "h"),
        ),
        (
            "Order,Fill (h),Pack (h),Due date,Due time\n"
            "Stock,1,8,2027-03-28,23:00\nRush,2,1,2027-03-28,04:00\n",
            ("--start", "2027-03-28", "--zone", "Europe/Berlin"),
        ),
    ],
)
def test_dates_count_before_the_makespan_however_they_are_written(flowshop, table, options):
    answer = flowshop(table, "--json", *options).json
    assert (answer["order"], answer["status"]) == (["Rush", "Stock"], "optimal")
    assert not answer["jobs"][1].get("tardy")


def test_waived_due_dates_leave_the_makespan(flowshop):
    answer = flowshop(RUSH, "--json", "--column", "due=").json
    assert (answer["order"], answer["objective"]) == (["Stock", "Rush"], 10)


def test_a_machine_that_is_left_out_is_no_due_date(flowshop):
    table = "job,A,B,D\nX,1,8,100\nY,2,1,3\n"
    assert flowshop(table, "--json", "--machine", "A", "--machine", "B").json["objective"] == 10


def test_the_summary_table_and_json_have_clock_times_and_lateness(flowshop, tmp_path):
    text = flowshop(WEEK, *ON_FRIDAY).out
    assert text.startswith("4 jobs on 2 machines: 3 on time, 1 overdue.\nLate weight: 1. Proven")
    assert "working time from 2027-03-12 08:00 to 2027-03-15 11:30." in text
    assert "A    2027-03-12 10:00  2027-03-15 11:00  2027-03-15 " in text
    answer = flowshop(WEEK, *ON_FRIDAY, "--json", "-o", "plan.csv").json
    assert (answer["objective"], answer["makespan"]) == (1, 11.5 * 3600)
    assert answer["jobs"][2] == {
        "job": "C",
        "start": ["2027-03-12T08:00:00", "2027-03-12T09:00:00"],
        "end": ["2027-03-12T09:00:00", "2027-03-12T10:00:00"],
        "due": "2027-03-01",
        "tardy": True,
        "lateness": "PT250H",
        "outcome": "overdue",
    }
    first = pl.read_csv(tmp_path / "plan.csv").row(0, named=True)
    assert (first["due"], first["lateness"], first["Priority"]) == ("2027-03-01", "250h", "Low")


@pytest.mark.parametrize(
    ("suffix", "read"), [(".xlsx", pl.read_excel), (".parquet", pl.read_parquet)]
)
def test_typed_files_have_date_times(flowshop, tmp_path, suffix, read):
    flowshop(WEEK, *ON_FRIDAY, "--zone", "UTC", "-o", f"plan{suffix}", "--gantt", "chart.html")
    start = read(io.BytesIO((tmp_path / f"plan{suffix}").read_bytes()))["start"][0]
    assert start.replace(tzinfo=None) == datetime(2027, 3, 12, 8)


def test_nothing_is_planned_in_the_past(flowshop):
    table = "job,Fill,Pack,Ready,Due\nA,1h,1h,2026-12-01,2026-12-02\nB,1h,1h,,2027-02-01\n"
    answer = flowshop(table, "--json", "--zone", "UTC").json
    assert answer["jobs"][0]["start"][0] == "2027-01-04T12:00:00+00:00"
    assert [job["outcome"] for job in answer["jobs"]] == ["overdue", "on time"]


def test_a_start_and_a_calendar_alone_give_clock_times_with_any_method(flowshop):
    run = flowshop("job,Fill,Pack\nA,5h,4h\n", *ON_FRIDAY[:4], "--method", "neh")
    assert "Makespan: 9h. Proven best" in run.out
    assert "A    2027-03-12 08:00  2027-03-15 09:00" in run.out


def test_a_proven_plan_does_not_depend_on_the_rows_order(flowshop):
    rows = [f"J{k},{1 + k % 2},{1 + k % 3},{6 + k // 4}" for k in range(9)]
    tables = ("\n".join(["job,Fill,Pack,Due", *each]) for each in (rows, rows[::-1]))
    first, second = (flowshop(table, "--json").json for table in tables)
    assert (first["status"], first["order"]) == ("optimal", second["order"])


@pytest.mark.parametrize(
    ("unproven", "said"),
    [
        ("lower_bound", "Makespan: 10. Proven least with as few late jobs."),
        ("makespan_bound", "Late jobs: 1. Proven least.\nMakespan: 10. At most 10 above the best"),
    ],
)
def test_the_summary_says_which_measure_is_proven(unproven, said):
    [shop] = read_shops(upload(RUSH.replace(",3", ",2")))
    result = solver.Result(**vars(plan_shop(shop).result) | {unproven: 0})
    summary = report.summary(ShopPlan(shop, result))
    assert (said in summary, "optimal" in summary) == (True, False)


def test_the_chart_shows_late_jobs_and_closed_hours():
    reading = ShopReading(start="2027-03-12", calendar=SHIFTS, weights={"High": 5, "Low": 1})
    figure = chart(plan_shop(read_shops(upload(WEEK), reading)[0]))
    assert [trace.name for trace in figure.data] == ["late", "on time", "closed"]
    assert "overdue, late by 250h" in figure.data[0].hovertext[0]


def hour_by_hour(start, jobs):
    """Each job's end, where work is done from 08:00 to 16:00."""
    free, ends = [start, start], []
    for release, _, *hours in jobs:
        moment = release
        for machine, left in enumerate(hours):
            moment = max(moment, free[machine])
            while left:
                left, moment = left - (8 <= moment.hour < 16), moment + timedelta(hours=1)
            free[machine] = moment
        ends.append(moment)
    return ends


def test_a_calendar_keeps_the_optimum():
    start, rng = datetime(2027, 3, 8, 11), np.random.default_rng(0)
    for _ in range(15):
        releases = [start + timedelta(hours=int(h)) for h in rng.integers(-10, 30, 4)]
        jobs = [
            (each, each + timedelta(hours=int(rng.integers(60))), *rng.integers(0, 7, 2).tolist())
            for each in releases
        ]
        frame = pl.DataFrame(jobs, ["Ready", "Due", "Saw (h)", "Mill (h)"], orient="row")
        reading = ShopReading(start=start, calendar="daily 08:00-16:00", columns={"job": ""})
        plan = plan_shop(read_shops(frame, reading)[0])

        def cost(order):
            ends = hour_by_hour(start, order)
            return sum(end > job[1] for end, job in zip(ends, order, strict=True)), max(ends)

        ends = plan.shop.clock.values(plan.jobs["end"])
        assert (plan.objective, ends.max()) == min(map(cost, permutations(jobs)))
        assert plan.jobs["tardy"].to_list() == (ends > frame["Due"]).to_list()


LONG = "job,machine,hours,due,{}\nA,Saw,1,9,{}\nA,Mill,1,9,{}\n"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (RUSH, ("--method", "neh"), "neh cannot take due dates"),
        (RUSH, ("--weights", "High=2"), "no column is known to hold the words of --weights"),
        (RUSH, ("--calendar", SHIFTS), "a calendar or a zone needs dates"),
        (RUSH.replace("100", "soon"), (), 'row 2: Due (h) is "soon"'),
        (WEEK, (*ON_FRIDAY, "--calendar", "Pack=daily 6:00-22:00"), "gives Pack its own hours"),
        (WEEK, ON_FRIDAY[:2], 'row 2: Priority is "Low"; a weight is a number'),
        ("job,Saw,Mill,Due\nA,1,2,2027-03-08\n", (), 'Saw is "1"; its unit is not known'),
        ("job,Saw (min),Mill (h),Due\nA,1,2,9\n", (), 'Due is "9"; its unit is not known'),
        ("job,Saw,Mill,Ship date\nA,1h,2h,2027-03-08\n", (), 'give --column "due=Ship date"'),
        ("job,Saw,Mill,Due,Urgency\nA,1,2,9,high\nB,1,2,9,low\n", (), '"weight=Urgency"'),
        ("job,Saw,Mill,Due,Required\nA,1,2,9,yes\n", (), "give --column required= to plan"),
        ("job,Saw,Mill,Pinned\nA,1,2,4\nB,1,2,\n", (), "give --column pinned= to plan"),
        ("job,Saw,Mill,Due,Actual start\nA,1h,2h,2027-03-08,2027-01-04\n", (), "--column started="),
        ("job,Saw,Mill,No pause\nA,1h,2h,yes\n", ON_FRIDAY[:4], "--column uninterrupted="),
        ("job,Saw,Mill\nA,1,2\n", ("--weights", "High=2"), "weights count only for late jobs"),
        (LONG.format("weight", 1, 2), (), 'row 2: weight is "1"; another row of this job differs'),
        (LONG.format("release", 1, 2), (), 'row 3: release is "2"; that is after the job'),
        ("3 2\n3 5 1\n6 2 2\n", ("--start", "5"), "has no dates; drop --start"),
    ],
)
def test_what_is_unclear_or_would_not_be_heeded_is_refused(flowshop, table, options, message):
    run = flowshop(table, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_solve_page_takes_the_same_options():
    options = {"start": "2027-03-12", "calendar": SHIFTS, "weights": "High=5, Low=1"}
    solved = solve_request(Request(upload(WEEK), FLOW_SHOP, 2, options), None)
    assert (solved.optimal, solved.timetable.row(0)[-2:]) == (True, ("250h", "overdue"))
    with pytest.raises(InputError, match="takes no --changeovers"):
        solve_request(Request(upload(WEEK), FLOW_SHOP, 2, {"changeovers": "5min"}), None)
