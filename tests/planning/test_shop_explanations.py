"""Plans for random shops, and every claim made about them, are checked by enumeration."""

from functools import partial

import numpy as np
import polars as pl
import pytest

from tardy_core import ClashError, solve
from tardy_core.planning import explain, insist, make_plan, read_jobs
from tardy_core.planning.explanations.bottleneck import bottleneck
from tardy_core.planning.output import report
from tests.brute import optimum, shop
from tests.planning.tables import as_tables, jobs_of, plan_of, upload

SEEDS = range(48)


def planned(seed, solver=solve):
    instance = shop(seed, setups=seed % 3 > 0)
    instance = instance.replace(required=None) if optimum(instance) is None else instance
    return instance, make_plan(read_jobs(*as_tables(instance)), solver)


def all_fit(instance, machine, runs, others=(), setups=True):
    """Whether runs (job, release, duration, due) fit, with the help of any of the `others`."""
    job, release, duration, due = np.array([*runs, *others], np.int64).reshape(-1, 4).T
    states = instance.initial_state if setups else instance.initial_state * [1, 0, 1] - [0, 1, 0]
    alone = instance.replace(
        release=release,
        duration=duration,
        due=due,
        weight=np.arange(len(job)) < len(runs),
        required=None,
        alternatives=None,
        machine=np.full_like(job, machine),
        family=instance.family[job] * setups,
        setups=instance.setups if setups else None,
        initial_state=states,
    )
    return optimum(alone) == 0


def places(instance, job):
    """Each row, machine and run that a job may use."""
    rows = np.column_stack([*instance.windows, instance.window_machine]).tolist()
    for row, (own, *times, allowed) in enumerate(rows):
        for machine in range(instance.machines):
            if own == job and allowed in (-1, machine):
                yield row, machine, (job, *times)


def check_timetable(instance, plan):
    """On each machine, jobs and their set-ups follow each other outside downtime."""
    states = {row[0]: row[1:] for row in instance.initial_state.tolist()}
    rows = plan.rows.drop_nulls("start").sort("start")
    for (machine,), own in rows.group_by("machine"):
        family, free = states.get(machine, (-1, -np.inf))
        stops = [row[1:] for row in instance.downtime.tolist() if row[0] == machine]

        def clear(start, end, stops=stops):
            return not any(max(start, a) < min(end, b) for a, b in stops)

        for run in own.filter(pl.col("duration") > 0).iter_rows(named=True):
            job, start, end = run["job"], run["start"], run["end"]
            used = [
                each for row, m, each in places(instance, job) if (row, m) == (run["row"], machine)
            ]
            [(_, release, duration, due)] = used
            assert (end - start, run["tardy"]) == (duration, end > due)
            assert start >= max(release, free)
            assert clear(start, end)
            pause = int(instance.setup_times(machine, family, instance.family[job]))
            assert run.get("setup", 0) == pause
            if pause:
                begin = run["setup_start"]
                assert free <= begin == run["setup_end"] - pause <= start - pause
                assert clear(begin, begin + pause)
                assert not any(clear(t, t + pause) for t in range(begin + 1, start - pause + 1))
            family, free = instance.family[job], end


def check_reasons(instance, plan):
    used = {
        job: (m, (job, *times))
        for job, m, *times in plan.rows["job", "machine", "release", "duration", "due"].rows()
    }
    on_time = set(plan.rows.filter(tardy=False)["job"])
    for job, reasons in plan.why["job", "windows"].rows():
        open_to = {(row + 1, f"M{m}"): (m, run) for row, m, run in places(instance, job)}
        assert {each["machine"] for each in reasons} == {name for _, name in open_to}
        for reason in reasons:
            (machine, run), cause = open_to[reason["row"], reason["machine"]], reason["cause"]
            named = {int(name) for name in reason["competitors"] if name.isdigit()}
            assert all(used[other][0] == machine and other in on_time for other in named)
            runs = [run, *(used[other][1] for other in named)]
            there = [run, *(used[other][1] for other in on_time if used[other][0] == machine)]
            if cause == "changeovers":
                helpers = [
                    next((each for _, m, each in places(instance, other) if m == machine), None)
                    for other in set(used) - named - {job}
                ]
                assert not all_fit(instance, machine, runs, [each for each in helpers if each])
                assert all_fit(instance, machine, there, setups=False)
            else:
                assert all_fit(instance, machine, runs, setups=False) == (cause == "unproven")
            if cause == "overloaded":
                free = {row[0]: row[2] for row in instance.initial_state}.get(machine, -np.inf)
                first, last = int(reason["from"]), int(reason["to"])
                assert all(first <= max(r, free) and d <= last for _, r, _, d in runs)


def check_promises(instance, plan):
    columns = "job", "machine", "release", "duration", "due", "end"
    held = {j: (m, (j, r, p, max(d, end))) for j, m, r, p, d, end in plan.rows[columns].rows()}
    for job, promise in plan.why["job", "promise"].rows():
        assert promise == held[job][1][3]
        for _, machine, (_, release, duration, _) in places(instance, job):
            sooner = held | {job: (machine, (job, release, duration, promise - 1))}
            assert not all(
                all_fit(instance, each, [run for m, run in sooner.values() if m == each])
                for each in {machine, held[job][0]}
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_all_that_is_said_of_a_shop_is_true(seed):
    instance, plan = planned(seed, partial(solve, method="auto" if seed % 4 else "greedy"))
    dropped, explained = make_plan(plan.jobs, drop_late=True), explain(plan, 600)
    assert plan.lower_bound <= optimum(instance) <= explained.objective == plan.objective
    assert plan.status == "optimal" or not seed % 4
    for each in (plan, dropped, explained):
        check_timetable(instance, each)
    assert dropped.objective == optimum(instance)
    assert explained.rows.equals(plan.rows)
    check_reasons(instance, explained)
    check_promises(instance, explained)
    for job in plan.rows.filter(outcome="impossible")["job"]:
        assert optimum(instance.replace(required=np.arange(len(instance)) == job)) is None
    for job in plan.rows.filter("tardy")["job"][: seed % 4 > 0]:
        best = optimum(
            instance.replace(required=instance.required | (np.arange(len(instance)) == job))
        )
        assert insist(plan, str(job)).cost == (None if best is None else best - plan.objective)


SHORTCUT = "job,family,r,p,d\nA,a,0,2,2\nB,b,0,1,0\nC,c,0,2,{}\nD,b,0,1,0\n"
DETOUR = upload("from,a,b,c\na,0,0,5\nb,9,0,0\nc,9,9,0\n")


def test_a_late_job_is_dropped_unless_it_is_a_needed_shortcut():
    # From a to c takes 5, or 1 by way of a job of b.
    for due, kept, setup in ((5, 1, 0), (9, 0, 5)):
        plan = make_plan(jobs_of(SHORTCUT.format(due), changeovers=DETOUR), drop_late=True)
        assert plan.rows.filter("tardy")["start"].count() == kept
        assert plan.rows.row(2, named=True)["setup"] == setup
        assert ("kept to shorten a changeover" in report.summary(plan)) == kept


def test_there_is_time_but_not_for_the_changeovers():
    plan = explain(plan_of("job,family,p,d,w\nA,a,2,5,2\nB,b,2,5,1\n", changeovers=2))
    assert report.reasons(plan)["reason"][0] == (
        "from 0 to 5 there is time for it and A, but not for the changeovers. "
        "It can be promised for 6."
    )


def test_the_bottleneck_is_named():
    table = "job,machine,p,d,w\nA,L1,4,4,9\nB,L2,4,4,5\nC,L2,4,4,1\nD,L1;L2,4,4,2\nE,L3,1,9,1\n"
    plan = explain(plan_of(table))
    assert bottleneck(plan) == (["L2"], 2, 2, 1)
    assert report.what_if(insist(plan, "D")) == (
        "Insisting on D adds 3 to the late weight: B would be late. It would run on L2. "
        "The bottleneck is L2."
    )
    with pytest.raises(ClashError, match=r"B, C \(on L2\)"):
        plan_of(table, required=["B", "C", "E"])


def test_out_of_time_every_late_job_still_has_a_reason():
    instance, plan = planned(next(seed for seed in SEEDS if planned(seed)[1].objective))
    plan = explain(plan, time_limit=0)
    check_timetable(instance, plan)
    assert plan.why["reason"].count() == len(plan.why) > 0
