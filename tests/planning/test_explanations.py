"""Every claim of an explanation is checked by enumeration."""

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tardy_core import Instance, solve
from tardy_core.generators import FAMILIES
from tardy_core.planning import Reading, Upload, explain, insist, make_plan, read_jobs
from tardy_core.planning.explanations.overload import worst_periods
from tests.brute import instances, optimum
from tests.planning.tables import plan_of


def planned(instance, solver=solve):
    job, release, duration, due = instance.windows
    frame = pl.DataFrame(
        {"job": job, "r": release, "p": duration, "d": due, "w": instance.weight[job]}
    )
    return make_plan(read_jobs(frame, Reading(alternatives=True)), solver)


def all_on_time(windows):
    release, duration, due = np.array(windows, np.int64).reshape(-1, 3).T
    return optimum(Instance(release, duration, due)) == 0


def windows_of(rows):
    return {name: window for name, *window in rows["name", "release", "duration", "due"].rows()}


@settings(max_examples=80)
@given(instances(max_jobs=6, alternatives=True))
def test_reasons_and_promises_are_true(instance):
    plan = explain(planned(instance))
    assert plan.objective == optimum(instance)
    used, rows = windows_of(plan.rows), plan.jobs.orders.rows
    promised = {
        name: [r, p, max(d, end)]
        for (name, (r, p, d)), end in zip(used.items(), plan.rows["end"], strict=True)
    }
    assert all_on_time(list(promised.values()))
    assert plan.why["job"].to_list() == plan.rows.filter("tardy")["job"].to_list()
    for why in plan.why.iter_rows(named=True):
        name = plan.jobs.names[why["job"]]
        assert why["promise"] == promised[name][2]
        assert not all_on_time(
            list((promised | {name: [*used[name][:2], why["promise"] - 1]}).values())
        )
        for reason in why["windows"]:
            own = rows["release", "duration", "due"].row(reason["row"] - 1)
            rivals = [own, *(used[other] for other in reason["competitors"])]
            if (
                reason["cause"] == "unproven"
            ):  # The solver need not find room for a job of no weight.
                assert instance.weight[int(name)] == 0
                continue
            assert not all_on_time(rivals)
            assert (reason["cause"] == "too short") == (len(rivals) == 1)
            if reason["cause"] == "overloaded":
                first, last = int(reason["from"]), int(reason["to"])
                assert all(first <= r and d <= last for r, _, d in rivals)
                assert sum(p for _, p, _ in rivals) > last - first


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.integers(-5, 15), st.integers(1, 5), st.integers(1, 12)),
        min_size=2,
        max_size=14,
    )
)
def test_the_sweep_finds_the_most_overloaded_period(rows):
    release, duration, width = np.array(rows).T.copy()
    due, half = release + width, len(rows) // 2

    def excess(a, b):
        return duration[half:][(release[half:] >= a) & (due[half:] <= b)].sum() - (b - a)

    found = worst_periods(release[half:], duration[half:], due[half:], release[:half], due[:half])
    for r, d, a, b, most in zip(release, due, *found, strict=False):
        assert a <= r < d <= b
        assert (
            most
            == excess(a, b)
            == max(excess(x, y) for x in range(-5, r + 1) for y in range(d, 28))
        )


def test_a_promise_may_move_on_time_jobs():
    # B is on time anywhere before 100, so A need not wait for it.
    plan = explain(plan_of("job,r,p,d\nA,1,5,4\nB,0,10,100\n"))
    assert plan.why["promise"].to_list() == [6]


def test_a_job_that_would_fit_only_in_pieces():
    plan = explain(plan_of("job,r,p,d,w\nA,0,6,10,1\nB,4,2,6,5\nC,0,1,50,5\n"))
    assert plan.why["reason"][0] == "from 0 to 10 no order of it and B has them all on time"


def test_downtime_can_make_a_job_impossible():
    downtime = Upload("down.csv", b"start,end\n2,3\n5,6\n8,9\n13,14\n")
    plan = explain(plan_of("job,p,d\nA,3,11\nB,4,13\nC,5,18\nD,5,19\n", downtime=downtime))
    assert plan.rows["outcome"].to_list() == ["impossible", "on time", "impossible", "on time"]
    assert "no stretch of 3 is clear of the downtime from 2 to 3" in plan.why["reason"][0]


@settings(max_examples=30)
@given(instances(max_jobs=5).filter(len))
def test_insisting_costs_what_enumeration_says(instance):
    instance = instance.replace(release=instance.release + 9, due=instance.due + 9)  # None overdue.
    required = np.arange(len(instance)) == 0
    best = optimum(
        Instance(instance.release, instance.duration, instance.due, instance.weight, required)
    )
    found = insist(planned(instance), "0")
    assert found.cost == (None if best is None else best - optimum(instance))
    assert (found.clash is None) == (best is not None)


def test_out_of_time_every_late_job_still_has_a_reason_and_a_promise():
    instance = FAMILIES["shop"].generate(5_000, 1).batch[0]
    plan = planned(instance, lambda instance: solve(instance, "greedy"))
    why = explain(plan, time_limit=0.05).why
    assert len(why) == why["reason"].count() == why["promise"].count() > 100
