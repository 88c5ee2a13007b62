"""Machines with their own hours, downtime and pins, against a search on the wall clock."""

from datetime import datetime, timedelta
from itertools import permutations, product
from random import Random
from typing import NamedTuple

import pytest

from tardy_core import ClashError, InputError
from tardy_core.planning import explain
from tests.planning.tables import plan_of, upload

MIDNIGHT, START = datetime(2027, 3, 8), 8
HOURS = {
    "": range(24),
    "06:00-14:00": range(6, 14),
    "08:00-12:00, 13:00-20:00": {*range(8, 20)} - {12},
}


class Job(NamedTuple):
    machines: tuple[int, ...]
    family: int
    release: int
    duration: int
    due: int
    weight: int
    pin: int | None


class Line(NamedTuple):
    hours: str
    stops: list[tuple[int, int]]
    family: int | None
    free: int | None

    def run(self, start, length):
        """The first start from this hour on, and the end."""
        while length:
            end, left = start, length
            while left:
                end, left = end + 1, left - (end % 24 in HOURS[self.hours])
            if start % 24 in HOURS[self.hours] and not any(
                start < b and a < end for a, b in self.stops
            ):
                return start, end
            start += 1
        return start, start

    def late_weight(self, jobs, setups):
        """For the jobs in this order; None if it misses a pin."""
        free, family, late = self.free or 0, self.family, 0
        for position, job in enumerate(jobs):
            under_way = job.pin is not None and job.pin < START
            pause = (
                0 if family is None or (under_way and not position) else setups[family][job.family]
            )
            ready = self.run(free if under_way else max(free, START), pause)[1]
            release = max(job.release, START) if job.pin is None else job.pin
            start, free = self.run(max(ready, release), job.duration)
            if job.pin not in (None, start):
                return None
            family, late = job.family, late + job.weight * (free > job.due)
        return late


def least_late_weight(jobs, lines, setups):
    def best(number, where):
        own = [job for job, machine in zip(jobs, where, strict=True) if machine == number]
        found = (lines[number].late_weight(order, setups) for order in permutations(own))
        return min((late for late in found if late is not None), default=float("inf"))

    choices = product(*(job.machines for job in jobs))
    return min(best(0, where) + best(1, where) for where in choices)


def problem(seed):
    draw = Random(seed)

    def job():
        release, pinned = draw.randint(4, 14), draw.random() < 0.2
        machines = draw.choice([(0,), (1,), (0, 1), (0, 1)])
        times = release, draw.randint(1, 4), release + draw.choice([2, 4, 6, 9, 24])
        return Job(
            machines, draw.randint(0, 2), *times, draw.randint(1, 5), release if pinned else None
        )

    def line(hours):
        stops = [
            (start := draw.randint(6, 30), start + draw.randint(1, 4))
            for _ in range(draw.randint(0, 1))
        ]
        return Line(hours, stops, draw.choice([None, 0, 1]), draw.choice([None, None, 3, 10]))

    hours = draw.choices(list(HOURS), k=2) if seed % 2 else draw.choices(list(HOURS)) * 2
    setups = [[draw.randint(0, 3) * (a != b and seed % 5 > 0) for b in range(3)] for a in range(3)]
    return [job() for _ in range(draw.randint(2, 4))], list(map(line, hours)), setups


def at(hour):
    return "" if hour is None else MIDNIGHT + timedelta(hours=hour)


def planned(jobs, lines, setups):
    def table(header, rows):
        return "\n".join([header, *(",".join(map(str, row)) for row in rows)])

    rows = [
        (
            ";".join(f"L{m}" for m in job.machines),
            job.family,
            at(job.release),
            job.duration,
            at(job.due),
            job.weight,
            at(job.pin),
        )
        for job in jobs
    ]
    named = {f"L{number}": line for number, line in enumerate(lines)}
    states = [
        (name, "" if line.family is None else line.family, at(line.free))
        for name, line in named.items()
    ]
    stops = [(name, at(a), at(b)) for name, line in named.items() for a, b in line.stops]
    return plan_of(
        table("machine,family,release,hours,due,weight,pinned", rows),
        machines="L0,L1",
        start=at(START),
        calendar="; ".join(f"{name}={line.hours}" for name, line in named.items() if line.hours),
        changeovers=upload(table(",0,1,2", [(a, *row) for a, row in enumerate(setups)])),
        initial_state=upload(table("machine,family,free", states)),
        downtime=upload(table("machine,start,end", stops)),
    )


@pytest.mark.parametrize("seed", range(36))
def test_the_optimum_is_the_wall_clocks(seed):
    jobs, lines, setups = problem(seed)
    expected = least_late_weight(jobs, lines, setups)
    try:
        plan = explain(planned(jobs, lines, setups), 600)
    except (ClashError, InputError) as error:
        refusal = str(error)
    else:
        refusal = None
    if refusal:
        assert "pinned" in refusal
        assert expected == float("inf") or "say where it runs" in refusal
        return
    assert (plan.objective, plan.status) == (expected, "optimal")
    first = (MIDNIGHT - datetime(1970, 1, 1)) // timedelta(minutes=1)
    for number, line in enumerate(lines):
        free, family = line.free or 0, line.family
        for run in plan.rows.filter(machine=number).sort("start").iter_rows(named=True):
            job, start, end = (
                jobs[run["job"]],
                (run["start"] - first) // 60,
                (run["end"] - first) // 60,
            )
            assert number in job.machines
            assert line.run(start, job.duration) == (start, end)
            assert (start >= max(free, job.release, START)) if job.pin is None else start == job.pin
            if start >= START:
                assert run["setup"] == 60 * (0 if family is None else setups[family][job.family])
            if run["setup"]:
                begin, ready = ((run[edge] - first) // 60 for edge in ("setup_start", "setup_end"))
                assert line.run(begin, run["setup"] // 60) == (begin, ready)
                assert max(free, START * (start >= START)) <= begin < ready <= start
            free, family = end, job.family


@pytest.mark.parametrize(("changeovers", "last"), [(None, "09 18:00"), ("1h", "10 08:00")])
def test_late_jobs_do_not_wait_weeks_for_a_machine_that_seldom_works(changeovers, last):
    """L2 has one job on time. The other seven take 28 hours of L1, or 34 with the set-ups."""
    table = "release,duration,due\n" + "2027-03-08 06:00,4h,2027-03-08 10:00\n" * 8
    calendar = "Mon-Fri 06:00-22:00; L2=Mon 06:00-10:00"
    plan = plan_of(table, machines="L1,L2", calendar=calendar, changeovers=changeovers)
    assert (plan.status, plan.objective) == ("optimal", 6)
    ends = plan.jobs.orders.clock.text(plan.loads["end"])
    assert ends.to_list() == [f"2027-03-{last}", "2027-03-08 10:00"]
