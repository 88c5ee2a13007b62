"""Shops to measure on: drawn from a family, or read from the folder of reference data."""

import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.cases import SEED, Case
from tardy_core import Instance
from tardy_core.arrays import Ints

SHIFT, DAY, HOUR = 480, 1440, 3600
"""The first two are minutes, and the last is seconds."""


def of_windows(windows: Ints, weight: Ints, **features: Any) -> Instance:
    """From rows (job, machine, release, duration, due), of which each job's first is its own."""
    own = np.unique(windows[:, 0], return_index=True)[1]
    others = np.delete(windows, own, axis=0)[:, [0, 2, 3, 4, 1]]
    machine, *times = windows[own, 1:].T
    return Instance(*times, weight, alternatives=others, machine=machine, **features)


def stored(shared: Path, name: str) -> dict[str, Case]:
    cases = {}
    for row in map(json.loads, (shared / f"data/machines/{name}.jsonl").read_text().splitlines()):
        features = {key: row[key] for key in ("machines", "family", "setups", "downtime")}
        instance = of_windows(np.array(row["windows"]), row["weight"], **features)
        cases[row["name"]] = Case(instance, row["best"])
    return cases


def orienteering(shared: Path) -> list[Case]:
    folder, cases = shared / "data/machines/orienteering", []
    for row in csv.DictReader((folder / "best.csv").read_text().splitlines()):
        instance = _tours(folder / f"{row['instance']}.txt", int(row["machines"]))
        cases.append(Case(instance, int(instance.weight.sum()) - int(row["best_on_time_weight"])))
    return cases


def _tours(path: Path, machines: int) -> Instance:
    """The first row is the depot. Distances are rounded down, as in the published results."""
    lines = map(str.split, path.read_text().splitlines()[2:])
    x, y, duration, weight, opens, closes = np.array(
        [[*line[1:5], *line[-2:]] for line in lines if line], float
    ).T
    scale = 100 if path.name.startswith("pr") else 10
    distance = np.floor(np.hypot(x - x[:, None], y - y[:, None]) * scale + 1e-9).astype(int)
    duration, opens, closes = np.rint(np.array([duration, opens, closes]) * scale).astype(int)
    release = np.maximum(opens, distance[0])
    due = np.minimum(closes + duration, closes[0] - distance[0])
    return Instance(
        *(column[1:] for column in (release, duration, due, weight)),
        machines=machines,
        family=np.arange(len(x) - 1),
        setups=distance[1:, 1:],
    )


def parallel(rng: Generator, jobs: int, machines: int) -> Instance:
    """Identical machines, with Dauzère-Pérès and Sevaux's jobs."""
    spread, slack = rng.choice([5, 10, 20, 30], 2) * jobs // machines
    release, duration = rng.integers(spread + 1, size=jobs), rng.integers(1, 101, jobs)
    due = release + duration + rng.integers(slack + 1, size=jobs)
    return Instance(release, duration, due, rng.integers(1, 100, jobs), machines=machines)


def unit_weights(rng: Generator, jobs: int, machines: int) -> Instance:
    """Identical machines; short jobs and long ones, with a slack in proportion, all count 1."""
    duration = np.where(
        rng.random(jobs) < 0.7, rng.integers(5, 21, jobs), rng.integers(60, 121, jobs)
    )
    release = rng.integers(duration.sum() / machines / rng.uniform(1.2, 2), size=jobs)
    due = release + (duration * rng.uniform(1, 5, jobs)).astype(int)
    return Instance(release, duration, due, machines=machines)


def unrelated(rng: Generator, jobs: int, machines: int) -> Instance:
    """Each job has a duration of its own on each of most machines."""
    spread, slack = rng.choice([10, 20]) * jobs // machines, rng.choice([5, 10]) * jobs // machines
    release = rng.integers(spread + 1, size=jobs)
    due = release + 60 + rng.integers(slack + 1, size=jobs)
    job, machine = np.nonzero(_eligible(rng, jobs, machines, 0.6))
    windows = np.c_[job, machine, release[job], rng.integers(10, 101, len(job)), due[job]]
    return of_windows(windows, rng.integers(1, 100, jobs), machines=machines)


def sparse_windows(rng: Generator, jobs: int, machines: int) -> Instance:
    """Each job has one to four short windows, on one or two of the machines."""
    duration, job = rng.integers(10, 61, jobs), np.repeat(np.arange(jobs), rng.integers(1, 5, jobs))
    machine = rng.integers(machines, size=(jobs, 2))[job, rng.integers(2, size=len(job))]
    release = rng.integers(duration.sum() / machines / rng.uniform(1, 1.6), size=len(job))
    due = release + duration[job] + rng.integers(60, size=len(job))
    windows = np.c_[job, machine, release, duration[job], due]
    return of_windows(windows, rng.integers(1, 11, jobs), machines=machines)


def epoch_seconds(rng: Generator, jobs: int, machines: int) -> Instance:
    """Bookings of up to eight hours that weigh their minutes; each machine has one outage."""
    duration, origin = rng.integers(HOUR // 2, 8 * HOUR, jobs), 1_800_000_000
    span = int(duration.sum() / machines / rng.uniform(1.1, 1.6))
    release, stop = (
        origin + rng.integers(span, size=jobs),
        origin + rng.integers(span, size=machines),
    )
    due = release + duration + rng.integers(12 * HOUR, size=jobs)
    downtime = np.c_[np.arange(machines), stop, stop + rng.integers(HOUR, 6 * HOUR, machines)]
    return Instance(release, duration, due, duration // 60, machines=machines, downtime=downtime)


def factory(rng: Generator, jobs: int, machines: int) -> Instance:
    """Product families on some machines, which differ in speed; due at the end of a shift."""
    families, work = min(jobs // 10 + 3, 200), np.maximum(rng.lognormal(3.8, 0.9, jobs), 5)
    family, speed = rng.integers(families, size=jobs), rng.choice([1, 1.2, 1.5], machines)
    shifts = max(round(work.sum() / (rng.choice([1.1, 1.5]) * SHIFT * machines)), 1)
    release, spare = rng.integers(shifts, size=jobs) * SHIFT, rng.choice([0, 1, 3])
    due = (np.ceil((release + work) / SHIFT) + rng.integers(spare + 1, size=jobs)) * SHIFT
    job, machine = np.nonzero(_eligible(rng, families, machines, 0.5)[family])
    windows = np.c_[job, machine, release[job], work[job] / speed[machine] + 1, due[job]]
    setups = rng.integers(15, 121, (families, families)) * ~np.eye(families, dtype=bool)
    weight = rng.choice([1, 2, 5], jobs, p=[0.6, 0.2, 0.2])
    return of_windows(windows.astype(int), weight, machines=machines, family=family, setups=setups)


def order_acceptance(rng: Generator, jobs: int, machines: int) -> Instance:
    """After Cesaret, Oğuz and Salman: a set-up for each pair of jobs."""
    duration, tightness = rng.integers(1, 21, jobs), rng.choice([0.3, 0.6])
    work = duration.sum() / machines
    release = rng.integers(tightness * work + 1, size=jobs)
    allowed = (work * (1 - tightness + rng.uniform(-0.25, 0.25, jobs))).astype(int)
    due, weight = release + 10 + np.maximum(allowed, duration), rng.integers(1, 21, jobs)
    features = {"family": np.arange(jobs), "setups": rng.integers(1, 11, (jobs, jobs))}
    return Instance(release, duration, due, weight, machines=machines, **features)


def batches(rng: Generator, jobs: int, machines: int) -> Instance:
    """Five colours, with a long wash to a lighter one, on machines that stop every night."""
    duration, colour = rng.integers(30, 181, jobs), rng.integers(5, size=jobs)
    step = np.arange(5) - np.arange(5)[:, None]
    setups = np.where(step < 0, 120 - 40 * step, 30 * step)
    days = max(round(duration.sum() / (rng.uniform(1, 1.4) * 2 * SHIFT * machines)), 1)
    day = rng.integers(days, size=jobs)
    due = np.minimum(day + rng.integers(1, 4, jobs), days) * DAY
    machine, night = np.indices((machines, days)).reshape(2, -1)
    return Instance(
        day * DAY,
        duration,
        due,
        rng.integers(1, 21, jobs),
        machines=machines,
        family=colour,
        setups=setups,
        downtime=np.c_[machine, night * DAY + 2 * SHIFT, (night + 1) * DAY],
        initial_state=[(each, rng.integers(5), 0) for each in range(machines)],
    )


def tours(rng: Generator, jobs: int, machines: int) -> Instance:
    """Visits at points of a plane, within windows; a set-up is the way from one to the next."""
    x, y = rng.integers(1000, size=(2, jobs))
    duration, day = rng.integers(10, rng.choice([100, 400]), jobs), 80 * jobs // machines + 1000
    release = rng.integers(day, size=jobs)
    due = release + duration + rng.integers(day // rng.choice([2, 10]), size=jobs)
    way = np.hypot(x - x[:, None], y - y[:, None]).astype(int)
    features = {"machines": machines, "family": np.arange(jobs), "setups": way}
    return Instance(release, duration, due, rng.integers(1, 41, jobs), **features)


def _eligible(rng: Generator, rows: int, machines: int, chance: float) -> np.ndarray:
    """One machine for each row, and each other by chance, but only about four more of many."""
    eligible = rng.random((rows, machines)) < min(chance, 4 / machines)
    eligible[np.arange(rows), rng.integers(machines, size=rows)] = True
    return eligible


Family = Callable[[Generator, int, int], Instance]
WITHOUT_SETUPS = parallel, unit_weights, unrelated, sparse_windows, epoch_seconds
WITH_SETUPS = factory, order_acceptance, batches


def drawn(family: Family, jobs: int, machines: int, index: int = 0) -> Case:
    return Case(family(np.random.default_rng([SEED, jobs, machines, index]), jobs, machines))
