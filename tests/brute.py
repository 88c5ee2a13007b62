"""The optimum by enumeration, and small awkward instances to hold methods against it."""

from functools import partial
from itertools import combinations, count
from math import inf
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from tardy_core import Instance


def optimum(instance):
    """The least tardy weight, or None if the required jobs cannot all be on time."""
    if len(instance.after):
        costs = (late_weight(instance, each) for each in schedules(instance))
        return min((cost for cost in costs if cost is not None), default=None)
    free = sum({1 << j for j, r, p, d in zip(*instance.windows, strict=True) if not p and r <= d})
    outcomes = {(0, 0)}
    for machine in range(instance.machines):
        own = one_machine(instance, machine)
        outcomes = {(a | b, x | y) for a, x in outcomes for b, y in own if not a & b}
    required = sum(1 << job for job in np.flatnonzero(instance.required))
    return min(
        (
            sum(int(weight) for job, weight in enumerate(instance.weight) if not on_time >> job & 1)
            for on_time in {on_time | free & ~used for used, on_time in outcomes}
            if on_time & required == required
        ),
        default=None,
    )


def late_weight(instance, runs):
    """That of one of the `schedules`, or None if a required job is late."""
    late = [run.job for run in runs if run.end > run.due]
    return None if instance.required[late].any() else sum(instance.weight[late].tolist())


def one_machine(instance, machine):
    """Each pair of the jobs that the machine could run first, and those of them that are on time.

    With set-ups a late job may help the next, so late ones are tried too. Any others run last.
    """
    setups = instance.setups[machine] if instance.setups.ndim == 3 else instance.setups
    stops = sorted(row[1:] for row in instance.downtime.tolist() if row[0] == machine)
    rows = np.column_stack([*instance.windows, instance.window_machine]).tolist()
    windows = [row[:4] for row in rows if row[4] in (-1, machine) and row[2]]
    states = [row[1:] for row in instance.initial_state.tolist() if row[0] == machine]
    family, free = states[0] if states else (-1, -inf)

    end_of = partial(end_between, stops)
    level, outcomes = {(0, 0, family): free}, set()
    while level:
        following = {}
        for (used, on_time, before), free in level.items():
            outcomes.add((used, on_time))
            for job, release, duration, due in (
                each for each in windows if not used >> each[0] & 1
            ):
                family = int(instance.family[job]) if setups.size else -1
                ready = end_of(free, setups[before][family]) if min(before, family) >= 0 else free
                if (end := end_of(max(ready, release), duration)) <= due or setups.size:
                    state = used | 1 << job, on_time | (end <= due) << job, family
                    following[state] = min(following.get(state, inf), end)
        level = following
    return outcomes


def end_between(stops, start, length):
    for opens, closes in stops:
        if max(start, opens) < min(start + length, closes):
            start = closes
    return start + length


class Run(NamedTuple):
    job: int
    machine: int
    end: int
    due: int
    setup: int
    moment: int
    """Its end, with its machine's pauses added."""


def schedules(instance):
    """Every schedule in which no job could start sooner in its turn, as a set of `Run`s.

    A job of no duration is on the machine -1. Required jobs may be late.
    """
    rows = np.column_stack([*instance.windows, instance.window_machine]).tolist()
    states = {row[0]: row[1:] for row in instance.initial_state.tolist()}
    stops = [
        sorted(row[1:] for row in instance.downtime.tolist() if row[0] == machine)
        for machine in range(instance.machines)
    ]

    def on_the_clock(machine, time):
        own = instance.pauses[instance.pauses[:, 0] == machine, 1:].tolist()
        return time + sum(length for pause, length in own if pause < time)

    def ready(runs, job, machine, time):
        before = instance.after[instance.after[:, 0] == job, 1].tolist()
        moment = max((run.moment for run in runs if run.job in before), default=-inf)
        time = max(time, moment - sum(instance.pauses[:, 2].tolist()))
        while on_the_clock(machine, time + 1) - 1 < moment:
            time += 1
        return time

    def next_runs(runs):
        done = {run.job for run in runs}
        taken = done | {job for job, before in instance.after.tolist() if before not in done}
        for job, first, duration, due, allowed in (row for row in rows if row[0] not in taken):
            for machine in (each for each in range(instance.machines) if allowed in (-1, each)):
                release = ready(runs, job, machine, first)
                if not duration:
                    yield Run(job, -1, release, due, 0, on_the_clock(machine, release))
                    continue
                own = [(r.end, instance.family[r.job]) for r in runs if r.machine == machine]
                free, family = max(own) if own else states.get(machine, (-1, -inf))[::-1]
                setup = int(instance.setup_times(machine, family, instance.family[job]))
                start = max(end_between(stops[machine], free, setup), release)
                end = end_between(stops[machine], start, duration)
                yield Run(job, machine, end, due, setup, on_the_clock(machine, end))

    level = {frozenset()}
    for _ in range(len(instance)):
        level = {runs | {run} for runs in level for run in next_runs(runs)}
    return level


@st.composite
def instances(draw, max_jobs=7, required=False, alternatives=False, downtime=False):
    """Instances with ties, zero durations and weights, impossible windows and negative times."""

    def window():
        release, duration = draw(st.integers(-6, 10)), draw(st.integers(0, 6))
        return release, duration, release + duration + draw(st.integers(-2, 10))

    jobs = range(draw(st.integers(0, max_jobs)))
    rows = [window() for _ in jobs]
    extra = draw(st.lists(st.sampled_from(jobs), max_size=5)) if alternatives and rows else []
    stops = draw(st.lists(st.integers(-6, 16), max_size=3)) if downtime else []
    return Instance(
        *([row[column] for row in rows] for column in range(3)),
        weight=[draw(st.integers(0, 9)) for _ in jobs] if draw(st.booleans()) else None,
        required=[draw(st.integers(0, 3)) == 3 for _ in jobs] if required else None,
        alternatives=[(job, *window()) for job in extra],
        downtime=[(0, start, start + draw(st.integers(0, 4))) for start in stops],
    )


def shop(seed, most_jobs=6, setups=True):
    """A small crowded shop with any mix of the features; set-ups ignore the triangle inequality."""
    rng = np.random.default_rng(seed)
    jobs, machines, scale = rng.integers(most_jobs + 1), rng.integers(1, 4), rng.choice([4, 8, 900])
    size = jobs + rng.integers(4) * (jobs > 0) * (rng.random() < 0.4)
    release = rng.integers(-scale, scale * rng.integers(1, 3), size)
    duration = rng.integers(rng.random() < 0.8, scale + 1, size)
    due = release + duration + rng.integers(-1, scale * rng.integers(1, 3), size)
    machine = rng.integers(-1, machines, size) if rng.random() < 0.5 else np.full(size, -1)
    families = rng.integers(1, 5)
    shape = (machines,) * (rng.random() < 0.3) + (families, families)
    table = rng.integers(0, rng.choice([scale, 6 * scale]), shape) * (rng.random(shape) < 0.6)
    stops = [(rng.integers(machines), rng.integers(-scale, 3 * scale)) for _ in range(3)]
    states = [
        (each, rng.integers(-1, families), rng.integers(-scale, 2)) for each in range(machines)
    ]
    owner = rng.integers(max(jobs, 1), size=size)
    return Instance(
        *(column[:jobs] for column in (release, duration, due)),
        weight=rng.integers(rng.random() < 0.8, rng.choice([2, 10, 10**12]), jobs),
        required=rng.random(jobs) < rng.choice([0, 0.3]),
        alternatives=np.column_stack([owner, release, duration, due, machine])[jobs:],
        machines=machines,
        machine=machine[:jobs],
        family=rng.integers(families, size=jobs),
        setups=table if setups else None,
        downtime=[(m, t, t + rng.integers(scale)) for m, t in stops]
        if rng.random() < 0.4
        else None,
        initial_state=states[: rng.integers(4)] if rng.random() < 0.4 else None,
    )


def job_shop(seed, most_jobs=5, pauses=True):
    """A `shop` with precedences in any order of the jobs, and now and then clocks that differ."""
    rng = np.random.default_rng([seed, 1])
    shops = (shop(seed + 10_000 * turn, most_jobs, setups=seed % 3 == 0) for turn in count())
    instance = next(each for each in shops if len(each) > 1)
    order, scale = rng.permutation(len(instance)), int(instance.duration.max()) + 1
    pairs = [pair[::-1] for pair in combinations(order, 2)]
    after = [pair for pair in pairs if rng.random() < 0.3] or pairs[:1]
    times = rng.integers(0, 3 * scale, (rng.integers(1, 4) * (pauses and seed % 4 == 0), 2))
    return instance.replace(
        due=instance.due + rng.integers(0, 2 * scale, len(instance)),
        weight=instance.weight * (rng.random(len(instance)) < 0.75),
        after=after,
        pauses=[(rng.integers(instance.machines), time - scale, rest // 2) for time, rest in times],
    )
