"""Among the plans of least late weight the sensible one is given, as enumeration shows."""

import numpy as np
import polars as pl
import pytest

from tardy_core import InputError
from tardy_core.planning import Planning, Reading, make_plan, plan_table, read_jobs
from tardy_core.planning.output import report
from tests.brute import job_shop, optimum, schedules, shop
from tests.planning.tables import as_tables, jobs_of, plan_of, runs

MONDAY = "2027-03-08 06:00"


def feasible_shop(seed):
    instance = shop(seed, most_jobs=5 - seed % 2, setups=seed % 3 > 0)
    instance = job_shop(seed, pauses=False) if seed % 5 > 2 else instance
    instance = instance.replace(weight=instance.weight % 1000 + 1)
    return instance.replace(required=None) if optimum(instance) is None else instance


def costs(instance):
    """The late weight, weighted lateness and changeover time of each valid schedule."""
    weight = instance.weight.tolist()
    for each in schedules(instance):
        late = [run for run in each if run.end > run.due]
        if not any(instance.required[run.job] for run in late):
            lateness = sum(weight[run.job] * (run.end - run.due) for run in late)
            yield sum(weight[run.job] for run in late), lateness, sum(run.setup for run in each)


def order_book(size, seed, machines=1):
    rng = np.random.default_rng(seed)
    hours = rng.integers(1, 9, size)
    span = hours.sum() / machines / 1.2
    release = (rng.random(size) * span * 0.6 * (rng.random(size) < 0.4)).astype(int)
    return pl.DataFrame(
        {
            "job": [f"J{number}" for number in range(size)],
            "release": release,
            "duration": hours,
            "due": release + hours + (rng.random(size) * (span - release)).astype(int),
            "weight": rng.choice([1, 1, 2, 5], size),
        }
    )


@pytest.mark.parametrize("seed", range(90))
def test_lateness_and_then_changeovers_are_least_among_the_optimal_plans(seed):
    instance = feasible_shop(seed)
    plan = make_plan(read_jobs(*as_tables(instance)))
    found = plan.objective, plan.weighted_lateness, plan.loads["changeover"].sum()
    assert (plan.status, found) == ("optimal", min(costs(instance)))


@pytest.mark.parametrize("seed", range(90))
def test_the_least_weighted_lateness_is_found_and_proven(seed):
    instance = feasible_shop(seed)
    plan = make_plan(read_jobs(*as_tables(instance, objective="tardiness")))
    least = min(lateness for _, lateness, _ in costs(instance))
    assert (plan.status, plan.objective, plan.lower_bound) == ("optimal", least, least)


def test_lateness_is_counted_on_the_clock():
    # B's two hours cross the night if A goes first: 18 hours late, against A's 17 if B does.
    table = "job,hours,due\nA,1,2027-03-08 15:00\nB,2,2027-03-08 15:00\n"
    options = {"start": "2027-03-08 14:00", "calendar": "Mon-Fri 08:00-16:00"}
    plan = plan_of(table, objective="tardiness", **options)
    assert (plan.status, plan.objective, plan.late_weight) == ("optimal", 18, 1)
    assert "Total lateness in hours: 18. Proven best" in report.summary(plan)


def test_out_of_time_the_lateness_has_an_honest_bound():
    reading = Reading(objective="tardiness")
    hurried = plan_table(order_book(90, 1), reading, Planning(time_limit=0.001))
    careful = plan_table(order_book(90, 1), reading, Planning(time_limit=0.5))
    assert hurried.status == "feasible"
    assert 0 <= hurried.lower_bound < careful.objective
    assert careful.lower_bound <= min(hurried.objective, careful.objective)


def test_tardiness_does_not_starve_an_overdue_job():
    table = "job,p,d,w\nOLD,2,0,100\nA,5,5,1\nB,5,10,1\n"
    assert runs(plan_of(table))["OLD"] == ("10", "12")
    assert runs(plan_of(table, objective="tardiness"))["OLD"] == ("0", "2")
    with pytest.raises(InputError, match="a dropped job has no lateness"):
        make_plan(jobs_of(table, objective="tardiness"), drop_late=True)
    with pytest.raises(InputError, match="choose from late, tardiness"):
        Reading(objective="makespan")


@pytest.mark.parametrize(("machines", "objective"), [(1, "late"), (3, "late"), (1, "tardiness")])
def test_a_proven_plan_depends_on_neither_row_order_nor_explaining(machines, objective):
    book = order_book(40 if objective == "late" else 12, 2, machines)
    reading = Reading(machines=machines, objective=objective)
    plans = [
        plan_table(book, reading),
        plan_table(book.reverse(), reading, Planning(threads=1 if machines == 1 else None)),
        plan_table(book.sample(fraction=1, shuffle=True, seed=1), reading, Planning(explain=True)),
    ]
    first, *others = (plan.rows.select("name", "machine", "start").sort("name") for plan in plans)
    assert {plan.status for plan in plans} == {"optimal"}
    assert all(first.equals(other) for other in others)


def test_with_room_to_spare_jobs_run_by_weight_over_time_left():
    table = "job,p,d,w\nFILL,1,,50\nLATER,2,900,1\nSOON,9,100,1\nRUSH,4,100,5\nHEAVY,3,500,10\n"
    plan = plan_of(table)
    assert plan.rows.sort("start")["name"].to_list() == ["RUSH", "HEAVY", "SOON", "LATER", "FILL"]
    assert (plan.objective, plan.rows["tardy"].any()) == (0, False)


def test_a_large_table_has_its_overdue_work_ahead_of_stock():
    book = order_book(20_000, 3).with_columns(release=0, due=10**6)
    book = pl.concat([book, book.head(1).with_columns(job=pl.lit("KEY"), due=0)])
    assert runs(plan_table(book))["KEY"][0] == "0"


def test_a_job_past_its_date_is_overdue_and_if_required_goes_as_early_as_it_can(tardy):
    table = "Order,Hours,Due,Weight\nOLD,2,2027-03-05,1\nA,17,2027-03-08,5\nLONG,30,2027-03-08,1\n"
    run = tardy(table, "--start", MONDAY)
    assert "1 on time, 1 overdue, 1 impossible in any schedule" in run.out
    assert "2027-03-05 " in run.out
    assert "2027-03-06" not in run.out
    found = tardy(table, "--start", MONDAY, "--require", "OLD", "--json").json
    assert (found["status"], found["objective"], found["lower_bound"]) == ("optimal", 7, 7)
    assert (found["jobs"][0]["start"], found["jobs"][0]["outcome"]) == (
        "2027-03-08T06:00:00",
        "overdue",
    )
    found = tardy(table, "--start", MONDAY, "--require", "OLD", "--require", "A", "--json").json
    assert [job["start"][11:16] for job in found["jobs"][:2]] == ["23:00", "06:00"]
    said = tardy(table, "--start", MONDAY, "--insist", "OLD", "--explain").out
    assert "adds 5 to the late weight: A would be late. It is overdue, and would end at" in said
    assert "OLD: it is due by 2027-03-05, but cannot start before 2027-03-08 06:00" in said


def test_the_output_is_the_plan_that_insists(tardy, tmp_path):
    table = "job,p,d,w\nA,4,4,5\nB,4,4,1\nC,9,4,1\n"
    assert "Late weight: 6" in tardy(table, "--insist", "B", "--output", "plan.csv").out
    assert pl.read_csv(tmp_path / "plan.csv")["tardy"].to_list() == [True, False, True]
    run = tardy(table, "--insist", "C", "--output", "other.csv")
    assert (run.status, (tmp_path / "other.csv").exists()) == (3, False)


def test_nothing_is_promised_for_a_dropped_job_and_one_with_no_due_date_runs(tardy):
    table = "job,p,d,w\nA,4,4,5\nB,4,4,1\nC,1,,1\n"
    jobs = tardy(table, "--drop-late", "--explain", "--json").json["jobs"]
    assert [(job["start"], job["promise"]) for job in jobs] == [(0, None), (None, None), (4, None)]
    assert "promise" not in tardy(table, "--drop-late", "--explain").out


def test_a_job_that_may_not_pause_runs_within_one_shift():
    table = (
        "job,hours,due,No pause\nA,5,2027-03-08 13:00,\nOVEN,6,2027-03-09 14:00,yes\n"
        "LATE,6,2027-03-09 12:00,yes\n"
    )
    options = {"start": MONDAY, "calendar": "Mon-Fri 08:00-16:00"}
    plan = plan_of(table, required=["A"], **options)
    assert (plan.status, plan.objective) == ("optimal", 1)
    assert runs(plan)["OVEN"] == ("2027-03-09 08:00", "2027-03-09 14:00")
    assert runs(plan)["LATE"] == ("2027-03-10 08:00", "2027-03-10 14:00")
    with pytest.raises(InputError, match='row 3: No pause is "yes"; the job cannot run without'):
        plan_of(table.replace("OVEN,6", "OVEN,9"), **options)
