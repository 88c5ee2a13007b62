"""Planning again: the previous plan, the frozen period, running jobs and breakdowns."""

from bisect import bisect_left

import polars as pl
import pytest

from tardy_core import ClashError, InputError
from tardy_core.planning import Reading, Upload, make_plan, plan_table, read_jobs
from tardy_core.planning.output import report
from tardy_core.planning.output.files import encode
from tests.brute import schedules
from tests.planning.tables import as_tables, jobs_of, plan_of, runs, upload
from tests.planning.test_arranging import MONDAY, feasible_shop, order_book


def saved(plan, suffix=".csv"):
    return Upload(f"plan{suffix}", encode(plan, suffix))


def out_of_order(before, after):
    """The fewest jobs whose removal leaves the rest in order. Each is a job's (machine, end)."""
    staying = 0
    for machine in {machine for machine, _ in after.values()}:
        tails = []
        for job in sorted(before.keys() & after.keys(), key=after.get):
            if before[job][0] == after[job][0] == machine:
                position = bisect_left(tails, before[job])
                tails[position : position + 1] = [before[job]]
        staying += len(tails)
    return len(before.keys() & after.keys()) - staying


def places(plan):
    rows = plan.rows.filter(pl.col("duration") > 0)
    return {name: (machine, end) for name, machine, end in rows["name", "machine", "end"].rows()}


@pytest.mark.parametrize("seed", range(60))
def test_as_few_jobs_move_as_the_least_late_weight_allows(seed):
    instance = feasible_shop(seed)
    instance = instance.replace(duration=instance.duration + 1, required=None, alternatives=None)
    other = instance.replace(due=instance.due[::-1], weight=instance.weight[::-1])
    first = make_plan(read_jobs(*as_tables(other)))
    plan = make_plan(read_jobs(*as_tables(instance, previous=saved(first))))
    best = min(
        (
            sum(int(instance.weight[run.job]) for run in each if run.end > run.due),
            out_of_order(places(first), {str(run.job): run[1:3] for run in each}),
        )
        for each in schedules(instance)
    )
    assert (plan.objective, out_of_order(places(first), places(plan))) == best
    assert plan.moved.sum() == best[1]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".json"])
@pytest.mark.parametrize("drop_late", [False, True])
def test_with_nothing_changed_nothing_moves(suffix, drop_late):
    table = "Order,Hours,Due,Family\n" + "".join(
        f"{name},{1 + n % 5},2027-03-{8 + n % 2:02},{'ab'[n % 2]}\n"
        for n, name in enumerate(["=1+1", "007", *map(str, range(4700, 4714))])
    )
    options = {
        "start": MONDAY,
        "machines": "L1,L2",
        "changeovers": "30min",
        "zone": "Europe/Berlin",
    }
    options["calendar"] = "Mon-Fri 06:00-14:00"
    first = make_plan(jobs_of(table, **options), drop_late=drop_late)
    again = make_plan(jobs_of(table, previous=saved(first, suffix), **options), drop_late=drop_late)
    assert first.objective > 0
    assert again.rows["machine", "start"].equals(first.rows["machine", "start"])
    assert "Since the previous plan: nothing moved." in report.summary(again)


@pytest.mark.parametrize("seed", range(4))
def test_a_rush_order_among_120_moves_few(seed):
    book = order_book(120, seed)
    first = plan_table(book)
    rush = {"job": "RUSH", "release": 0, "duration": 8, "due": 20 + 30 * seed, "weight": 50}
    book = pl.concat([book, pl.DataFrame(rush)])
    plan = plan_table(book, Reading(previous=saved(first)))
    assert (plan.status, plan.objective) == ("optimal", plan_table(book).objective)
    assert plan.moved.sum() == out_of_order(places(first), places(plan)) <= 8


BOOK = "job,p,d,w\nA,4,4,2\nB,4,8,1\nC,4,20,1\nLATE,3,8,0.5\n"


def test_the_summary_says_what_moved_and_what_became_late_or_was_rescued(tardy, tmp_path):
    tardy(BOOK, "--output", "monday.csv")
    today = BOOK.replace("A,4,4,2", "RUSH,5,5,9")
    run = tardy(today.replace("B,4,8,1", "B,4,8,0.1"), "--previous", "monday.csv", "--json")
    assert run.json["changes"] == {
        "new": ["RUSH"],
        "moved": run.json["changes"]["moved"],
        "newly_late": ["B"],
        "rescued": ["LATE"],
        "gone": ["A"],
    }
    assert run.json["changes"]["moved"] in (["B"], ["LATE"])
    said = tardy(today, "--previous", "monday.csv", "--output", "tuesday.csv").out
    assert "1 newly late (B); 1 rescued (LATE); 1 done or gone (A)." in said
    assert pl.read_csv(tmp_path / "tuesday.csv")["change"][0] == "new"
    assert tardy(today, "--previous", "monday.csv", "--output", "monday.csv").status == 2


def test_a_job_that_becomes_late_is_dropped_and_not_kept_in_its_turn():
    table = "job,p,d,w\nA,4,4,1\nB,4,20,1\n"
    first = make_plan(jobs_of(table), drop_late=True)
    plan = make_plan(jobs_of(table + "R,1,2,9\n", previous=saved(first)), drop_late=True)
    assert runs(plan) == {"A": (None, None), "B": ("1", "5"), "R": ("0", "1")}


def test_a_frozen_job_keeps_the_window_that_it_had():
    table = "job,r,p,d\nX,0,3,3\nD,0,4,10\nD,3,2,10\nB,5,2,7\n"
    first = plan_of(table, alternatives=True)
    assert runs(plan_of(table, alternatives=True, previous=saved(first), freeze=20)) == runs(first)


def test_the_status_says_which_of_the_begun_jobs_is_running():
    table = "job,p,d,remaining,status\nA,9,50,5,{}\nB,2,50,1,{}\nR,1,1,,New\n"
    for states, running in ((("Released", "In progress"), "B"), (("Released", "On hold"), "A")):
        assert plan_of(table.format(*states)).rows.filter("running")["name"].to_list() == [running]
    assert plan_of(table.format("On hold", "On hold")).objective == 0


def test_progress_counts_beside_a_pin_in_the_past_and_a_running_job_may_be_late():
    plan = plan_of("job,p,d,remaining\nA,6,10,2\n", start=9, pins={"A": 6}, required=["A"])
    assert (runs(plan)["A"], plan.objective) == (("6", "11"), 1)
    with pytest.raises(InputError, match='Time left is "24"; that is more than the job takes'):
        plan_of("job,p,d,Time left\nA,2,24,24\n")


def test_an_empty_plan_can_be_the_previous_one():
    empty = plan_of("job,p,d,status\nA,1,1,Done\n")
    assert not plan_of(BOOK, previous=saved(empty, ".json")).moved.any()


def test_the_frozen_period_is_held_even_against_a_rush_order():
    first, today = plan_of(BOOK), BOOK + "RUSH,2,2,9\n"
    assert runs(plan_of(today, previous=saved(first)))["RUSH"] == ("0", "2")
    plan = plan_of(today, previous=saved(first), freeze=5)
    assert [runs(plan)[job] for job in ("A", "B", "RUSH")] == [("0", "4"), ("4", "8"), ("8", "10")]
    assert "Frozen: A, B." in report.summary(plan)
    with pytest.raises(ClashError, match=r"A \(frozen at 0\), RUSH"):
        plan_of(today, previous=saved(first), freeze=5, required=["RUSH"])


def test_frozen_jobs_give_way_to_a_breakdown_and_to_a_pin():
    first = saved(plan_of(BOOK))
    plan = plan_of(BOOK, previous=first, freeze=5, downtime=upload("start,end\n0,3\n"))
    assert (runs(plan)["A"], plan.rows["frozen"].to_list()) == (("3", "7"), [1, 0, 0, 0])
    plan = plan_of(BOOK, previous=first, freeze=5, pins={"C": 5})
    assert (runs(plan)["A"], runs(plan)["C"]) == (("0", "4"), ("5", "9"))


def test_what_cannot_be_a_previous_plan_is_refused():
    with pytest.raises(InputError, match="is not a plan that --output wrote"):
        jobs_of(BOOK, previous=upload(BOOK))
    with pytest.raises(InputError, match="name it with --previous"):
        jobs_of(BOOK, freeze=8)
    with pytest.raises(InputError, match="matches jobs by name"):
        jobs_of("p,d\n1,2\n", previous=saved(plan_of("p,d\n1,2\n")))


RUNNING = """job,hours,due,Actual start,Remaining (h),w
RUN,6,2027-03-09,{},{},1
RUSH,1,2027-03-08 07:00,,,9
"""


@pytest.mark.parametrize(
    ("started", "left", "run"),
    [
        ("2027-03-08 04:00", "", ("04:00", "10:00")),
        ("", "2", ("06:00", "08:00")),
        ("2027-03-08 01:00", "3", ("01:00", "09:00")),
    ],
)
def test_a_running_job_goes_on_and_a_breakdown_pauses_it(started, left, run):
    table, (start, end) = RUNNING.format(started, left), (f"2027-03-08 {each}" for each in run)
    plan = plan_of(table, start=MONDAY)
    assert (runs(plan)["RUN"], runs(plan)["RUSH"][0], plan.objective) == ((start, end), end, 9)
    assert "Running: RUN." in report.summary(plan)
    breakdown = upload("start,end\n2027-03-08 07:00,2027-03-09 07:00\n")
    paused = plan_of(table, start=MONDAY, downtime=breakdown)
    assert runs(paused)["RUN"] == (start, end.replace("03-08", "03-09"))


def test_a_running_job_needs_no_set_up_and_keeps_the_machine_of_the_previous_plan():
    table = "job,family,p,d,remaining\nA,a,4,4,{}\nB,b,4,4,\nC,a,1,9,\n"
    options = {"machines": 2, "changeovers": 2, "initial_state": upload("family\nb\n")}
    first = plan_of(table.format(""), **options)
    plan = plan_of(table.format(1), previous=saved(first), **options)
    assert plan.rows["machine", "start", "setup"].row(0) == (first.rows["machine"][0], 0, 0)
    with pytest.raises(InputError, match="the job is running, so name its machine"):
        plan_of(table.format(1), **options)


def test_of_the_jobs_begun_on_a_machine_only_the_last_is_running():
    table = "job,p,d,Actual start,remaining\nA,9,50,1,2\nB,9,50,5,3\nC,1,14,,\n"
    plan = plan_of(table, start=10)
    assert runs(plan) == {"B": ("5", "13"), "C": ("13", "14"), "A": ("14", "16")}


def test_daily_cleaning_can_pause_a_long_job():
    cleaning = "start,duration,pause\n" + "".join(
        f"2027-03-{day:02} 18:00,15min,{{0}}\n" for day in range(8, 12)
    )
    table = "job,hours,due\nLONG,20,2027-03-09 03:00\n"
    plan = plan_of(table, start=MONDAY, downtime=upload(cleaning.format("yes")))
    assert runs(plan)["LONG"] == (MONDAY, "2027-03-09 02:15")
    assert plan_of(table, start=MONDAY, downtime=upload(cleaning.format("no"))).objective == 1


def test_overlapping_pins_and_downtime_have_their_own_message():
    with pytest.raises(ClashError, match=r"A \(pinned to 0\) and B \(pinned to 3\) overlap; move"):
        plan_of(BOOK, pins={"A": 0, "B": 3})
    with pytest.raises(ClashError, match=r"A \(pinned to 0\) and the downtime from 1 to 2 overlap"):
        plan_of(BOOK, pins={"A": 0}, downtime=upload("start,end\n1,2\n"))


def test_nothing_is_planned_in_the_past_unless_the_whole_table_is(present):
    table = "job,release,hours,due\nA,2020-01-01,1,2020-01-02\nB,2020-01-01,1,{}\n"
    past, ahead = (plan_of(table.format(due), zone="UTC") for due in ("2020-01-03", "2099-01-01"))
    assert runs(past)["A"][0] == "2020-01-01 00:00+00:00"
    assert "this is a replay from 2020-01-01 00:00" in report.summary(past)
    assert ahead.rows["start"].min() == ahead.jobs.orders.start == present.timestamp() // 60
    assert ahead.rows["outcome"].to_list() == ["overdue", "on time"]


def test_a_job_in_progress_that_was_to_have_begun_keeps_running():
    table = "job,p,d,w,status\nA,4,20,1,In progress\nRUSH,1,3,9,New\n"
    first = saved(plan_of("job,p,d\nA,4,20\n"))
    assert runs(plan_of(table, start=2))["RUSH"] == ("2", "3")
    assert runs(plan_of(table, start=2, previous=first))["A"] == ("2", "6")


def test_odoo_and_sap_say_in_their_own_ways_how_far_a_job_is():
    odoo = (
        "Order,Expected Duration,Real Duration,Deadline\n"
        "A,90:00,60:00,2027-03-09\nB,10:00,00:00,2027-03-08\n"
    )
    with pytest.raises(InputError, match="give --unit h or --unit min"):
        plan_of(odoo, start=MONDAY)
    assert runs(plan_of(odoo, start=MONDAY, unit="min"))["A"] == (MONDAY, "2027-03-08 06:30")
    sap = (
        "Order;Hours;Due;Actual start date;Actual start time\n"
        "A;2;09.03.2027;08.03.2027;05:00:00\nB;1;08.03.2027;;00:00:00\n"
        "C;1;09.03.2027;00.00.0000;00:00:00\n"
    )
    assert runs(plan_of(sap, start=MONDAY))["B"] == ("2027-03-08 07:00", "2027-03-08 08:00")
