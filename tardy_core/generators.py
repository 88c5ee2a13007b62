"""Families of random instances. A family is a grid of cells, each a way to draw jobs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tardy_core.arrays import Flags, Floats, Ints
from tardy_core.errors import InputError
from tardy_core.model.batch import Batch
from tardy_core.model.features import Feature
from tardy_core.model.instance import Instance

Shape = tuple[int, int]
Columns = tuple[Ints, Ints, Ints, Ints]
"""Release, duration, due and weight, each of shape (instances, jobs)."""

DAY = 480
"""The minutes in a working day of the families `shop` and `factory`."""


class Generated(NamedTuple):
    """Instances, and the cell that each was drawn from."""

    batch: Batch | Any
    """A `Batch`; from a family with `features`, which no batch holds, a list of instances."""
    alpha: Floats
    beta: Floats


@dataclass(frozen=True)
class Family:
    """A distribution of instances, with a grid of cells (alpha, beta).

    Args:
        summary: A few words on it, for lists of families.
        draw: Takes a random generator, the shape (instances, jobs), and columns of each instance's
            alpha and beta. Returns release, duration, due and weight, each of that shape;
            or, if the family has `features`, a list of instances.
        alphas: The values of alpha, which sets how far releases spread.
        betas: The values of beta, which sets how wide windows are.
        features: All that its instances may use; none, if they are plain.
    """

    summary: str
    draw: Callable[[Generator, Shape, Floats, Floats], Any]
    alphas: tuple[float, ...]
    betas: tuple[float, ...]
    features: Collection[Feature] = ()

    @property
    def cells(self) -> list[tuple[float, float]]:
        """Every (alpha, beta)."""
        return list(product(self.alphas, self.betas))

    def generate(self, size: int, count: int, seed: int | Sequence[int] = 0) -> Generated:
        """Draw instances from the cells in turn.

        Args:
            size: The jobs in each instance.
            count: How many instances; instance i comes from cell i modulo the number of cells.
            seed: One or several integers. The same arguments give the same instances.

        Raises:
            InputError: `size` or `count` is negative.
        """
        if size < 0 or count < 0:
            raise InputError(f"cannot draw {count} instances of {size} jobs")
        rng = np.random.default_rng([size, *np.atleast_1d(seed)])
        alpha, beta = np.resize(np.array(self.cells, np.float64), (count, 2)).T
        drawn = self.draw(rng, (count, size), alpha[:, None], beta[:, None])
        if self.features:
            return Generated(drawn, alpha, beta)
        batch = Batch(np.arange(count + 1) * size, *map(np.ravel, drawn))
        return Generated(batch, alpha, beta)


def _up_to(rng: Generator, shape: Shape, limit: Floats) -> Ints:
    return rng.integers(0, limit.astype(np.int64), shape, endpoint=True)


def _around(rng: Generator, duration: Ints, alpha: Floats, beta: Floats) -> Columns:
    """Valente and Alves's windows: releases and slacks are uniform shares of the total work."""
    work = duration.sum(axis=1, keepdims=True)
    release = _up_to(rng, duration.shape, alpha * work)
    due = release + duration + _up_to(rng, duration.shape, beta * work)
    return release, duration, due, np.ones_like(duration)


def _thesis(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    return _around(rng, rng.integers(1, 11, shape), alpha, beta)


def _dps(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    duration = rng.integers(1, 101, shape)
    release = _up_to(rng, shape, alpha * shape[1])
    due = release + duration + _up_to(rng, shape, beta * shape[1])
    return release, duration, due, np.ones_like(duration)


def _dps_weighted(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    return *_dps(rng, shape, alpha, beta)[:3], rng.integers(1, 100, shape)


def _shop(rng: Generator, shape: Shape, load: Floats, days_allowed: Floats) -> Columns:
    duration = np.maximum(rng.lognormal(3.8, 0.9, shape), 5).astype(np.int64)
    days = duration.sum(axis=1, keepdims=True) / (load * DAY)
    day = _up_to(rng, shape, np.maximum(days - 0.5, 0))
    release = day * DAY + rng.integers(0, DAY, shape) * (rng.random(shape) < 0.5)
    due = (-(-(release + duration) // DAY) + _up_to(rng, shape, days_allowed)) * DAY
    return release, duration, due, rng.choice([1, 2, 5], shape, p=[0.6, 0.2, 0.2])


def _correlated(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    release, duration, due, _ = _around(rng, rng.integers(1, 101, shape), alpha, beta)
    return release, duration, due, duration + 20


def _seconds(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    release, duration, due, _ = _around(rng, rng.integers(60, 28_801, shape), alpha, beta)
    epoch = 1_800_000_000
    return release + epoch, duration, due + epoch, rng.integers(1, 100, shape)


def _mixed(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    duration = (10 ** rng.uniform(0, 4, shape)).astype(np.int64)
    return *_around(rng, duration, alpha, beta)[:3], rng.integers(1, 11, shape)


def _repeated(rng: Generator, shape: Shape, alpha: Floats, beta: Floats) -> Columns:
    kind = rng.integers(0, shape[1] // 10 + 1, shape)
    times = _around(rng, rng.integers(1, 101, shape), alpha, beta)[:3]
    columns = *times, rng.integers(1, 10, shape)
    release, duration, due, weight = (np.take_along_axis(column, kind, 1) for column in columns)
    return release, duration, due, weight


def _each(
    draw: Callable[[Generator, int, float, float], Instance],
    rng: Generator,
    shape: Shape,
    alpha: Floats,
    beta: Floats,
) -> list[Instance]:
    """Shops have no common shape, so they are drawn one by one."""
    return [draw(rng, shape[1], *cell) for cell in zip(alpha.flat, beta.flat, strict=True)]


def _machines_for(jobs: int) -> int:
    """2 for 30 jobs, 3 for 100 and 6 for 1,000."""
    return max(int(jobs**0.27), 2)


def _parallel(rng: Generator, jobs: int, alpha: float, beta: float) -> Instance:
    machines = _machines_for(jobs)
    duration = rng.integers(1, 101, jobs)
    release, slack = (rng.integers(0, int(k * jobs / machines) + 1, jobs) for k in (alpha, beta))
    weight = rng.integers(1, 100, jobs)
    return Instance(release, duration, release + duration + slack, weight, machines=machines)


def _unrelated(rng: Generator, jobs: int, alpha: float, beta: float) -> Instance:
    identical = _parallel(rng, jobs, alpha, beta)
    machines, release = identical.machines, identical.release
    durations = rng.integers(10, 101, (jobs, machines))
    due = identical.due - identical.duration + durations.max(axis=1)
    down = np.repeat(np.arange(machines), 1 + jobs // (20 * machines))
    start = rng.integers(0, due.max(initial=0) + 1, len(down))
    downtime = np.column_stack([down, start, start + rng.integers(20, 101, len(down))])
    shop = _on_machines(release, durations, due, _eligible(rng, jobs, machines, 0.7))
    return shop.replace(weight=identical.weight, downtime=downtime)


def _factory(rng: Generator, jobs: int, load: float, days_allowed: float) -> Instance:
    machines, families = _machines_for(jobs), max(round(jobs**0.5), 2)
    work = np.maximum(rng.lognormal(3.8, 0.9, jobs), 5).astype(np.int64)
    durations = np.ceil(work[:, None] / rng.choice([1, 1.2, 1.5], machines)).astype(np.int64)
    release = rng.integers(0, max(round(work.sum() / (load * DAY * machines)), 1), jobs) * DAY
    due = (-(-(release + work) // DAY) + rng.integers(0, int(days_allowed) + 1, jobs)) * DAY
    family = rng.integers(0, families, jobs)
    setups = rng.integers(15, 121, (families, families))
    np.fill_diagonal(setups, 0)
    shop = _on_machines(release, durations, due, _eligible(rng, families, machines, 0.6)[family])
    weight = rng.choice([1, 2, 5], jobs, p=[0.6, 0.2, 0.2])
    return shop.replace(weight=weight, family=family, setups=setups)


def _eligible(rng: Generator, rows: int, machines: int, chance: float) -> Flags:
    """Each row has one machine for certain, and each other with this chance."""
    eligible = rng.random((rows, machines)) < chance
    eligible[np.arange(rows), rng.integers(0, machines, rows)] = True
    return eligible


def _on_machines(release: Ints, durations: Ints, due: Ints, eligible: Flags) -> Instance:
    """A window for each job and eligible machine; those two tables are (jobs, machines)."""
    job, machine = np.nonzero(eligible)
    windows = np.column_stack([job, release[job], durations[eligible], due[job], machine])
    own = np.diff(job, prepend=-1) > 0
    return Instance(
        release,
        durations[eligible][own],
        due,
        alternatives=windows[~own],
        machines=eligible.shape[1],
        machine=machine[own],
    )


_OWN_MACHINES = (Feature.MACHINES, Feature.MACHINE, Feature.ALTERNATIVES)
_THESIS = Family("the thesis's section 4.1", _thesis, (0.25, 0.5, 0.75), (0.1, 0.25, 0.5))
_DPS = Family("after Dauzère-Pérès and Sevaux", _dps, (1, 5, 10, 20), (1, 5, 10, 20))

PLAIN_FAMILIES = {
    "thesis": _THESIS,
    "thesis-wide": replace(_THESIS, summary="the thesis's chapter 5", betas=(0.1, 0.25, 0.75)),
    "dps": _DPS,
    "dps-weighted": replace(_DPS, summary="dps with weights from 1 to 99", draw=_dps_weighted),
    "shop": Family("minutes in an overloaded workshop", _shop, (1.1, 1.3, 1.6), (1, 4, 9)),
    "correlated": replace(_THESIS, summary="weights that follow durations", draw=_correlated),
    "seconds": replace(_THESIS, summary="a long horizon in epoch seconds", draw=_seconds),
    "mixed": replace(_THESIS, summary="durations over four orders of magnitude", draw=_mixed),
    "repeated": replace(_THESIS, summary="about ten copies of each job", draw=_repeated),
}
"""The families of one machine and plain jobs, which every method takes."""

FAMILIES = PLAIN_FAMILIES | {
    "parallel": Family(
        "identical machines", partial(_each, _parallel), (10, 20, 30), (10, 20), (Feature.MACHINES,)
    ),
    "unrelated": Family(
        "durations that depend on the machine, and downtime",
        partial(_each, _unrelated),
        (10, 20, 30),
        (5, 10),
        (*_OWN_MACHINES, Feature.DOWNTIME),
    ),
    "factory": Family(
        "product families with changeovers, each on some of the machines",
        partial(_each, _factory),
        (1.1, 1.5),
        (0, 1, 3),
        (*_OWN_MACHINES, Feature.FAMILY, Feature.SETUPS),
    ),
}
