"""Plants to learn on: each has fixed machines and changeovers, and draws tables of orders."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from tardy_core import Instance
from tardy_core.planning import read_jobs
from tardy_core.planning.tables.folders import reading_of

SHIFT = 480


class Plant(NamedTuple):
    """How a table of about so many `jobs` is drawn, and the other files that the inbox needs."""

    draw: Callable[[Generator, int], pl.DataFrame]
    jobs: int
    files: dict[str, str]

    def write(self, folder: Path, count: int, seed: int) -> list[Path]:
        """Write tables that share no job, within a fifth of the usual size, and their settings."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            (folder / name).write_text(text)
        tables = [folder / f"orders-{seed}-{number:03}.csv" for number in range(count)]
        for number, table in enumerate(tables):
            rng = np.random.default_rng([seed, number])
            orders = self.draw(rng, int(self.jobs * rng.uniform(0.8, 1.2)))
            orders.with_columns(job=pl.format(f"{seed}-{number}-{{}}", "job")).write_csv(table)
        return tables

    def instances(self, count: int, seed: int) -> list[Instance]:
        """Those tables, as Tardy reads them."""
        with TemporaryDirectory() as name:
            tables = self.write(Path(name), count, seed)
            return [read_jobs(table, reading_of(Path(name))).instance for table in tables]


def _frame(**columns: object) -> pl.DataFrame:
    return pl.DataFrame(columns).with_row_index("job")


def _names(machines: np.ndarray) -> str:
    return ";".join(f"M{each}" for each in machines)


def _changeovers(times: np.ndarray) -> str:
    rows = (f"F{one},F{other},{time}\n" for (one, other), time in np.ndenumerate(times))
    return "from,to,duration\n" + "".join(rows)


_SHADES = np.arange(8) - np.arange(8)[:, None]
_WASHES = np.where(_SHADES < 0, 60 - 15 * _SHADES, 10 * _SHADES + 10 * (_SHADES > 0))


def _paint(rng: Generator, jobs: int) -> pl.DataFrame:
    """Four booths and eight shades, with a long wash to a lighter one; due within three days."""
    duration, day = rng.integers(30, 181, jobs), 2 * SHIFT
    days = round(duration.sum() / (rng.uniform(1, 1.2) * day * 4))
    ready = rng.integers(days, size=jobs)
    return _frame(
        release=ready * day,
        duration=duration,
        due=np.minimum(ready + rng.integers(1, 4, jobs), days) * day,
        weight=rng.integers(1, 21, jobs),
        family=[f"F{each}" for each in rng.integers(8, size=jobs)],
    )


_PRESSES = np.random.default_rng(0)
_MOULDS = [_names(_PRESSES.permutation(8)[: _PRESSES.integers(2, 5)]) for _ in range(60)]
_MOULD_CHANGES = _PRESSES.integers(15, 121, (60, 60)) * ~np.eye(60, dtype=bool)


def _moulding(rng: Generator, jobs: int) -> pl.DataFrame:
    """Sixty moulds, some in far more demand, that each fit two to four of eight presses."""
    duration = np.maximum(rng.lognormal(3.8, 0.9, jobs), 5).astype(int)
    mould = (60 * rng.random(jobs) ** 1.5).astype(int)
    shifts = round(duration.sum() / (rng.uniform(0.95, 1.15) * SHIFT * 8))
    ready = rng.integers(shifts, size=jobs)
    return _frame(
        release=ready * SHIFT,
        duration=duration,
        due=(ready + -(-duration // SHIFT) + rng.integers(2, size=jobs)) * SHIFT,
        weight=rng.choice([1, 2, 5], jobs, p=[0.6, 0.2, 0.2]),
        family=[f"F{each}" for each in mould],
        machine=[_MOULDS[each] for each in mould],
    )


def _antennas(rng: Generator, jobs: int) -> pl.DataFrame:
    """Twelve antennas; a contact has one to four passes, each over one of two of them."""
    duration, job = rng.integers(10, 61, jobs), np.repeat(np.arange(jobs), rng.integers(1, 5, jobs))
    antenna = rng.integers(12, size=(jobs, 2))[job, rng.integers(2, size=len(job))]
    release = rng.integers(duration.sum() / 12 / rng.uniform(1.1, 1.3), size=len(job))
    return _frame(
        release=release,
        duration=duration[job],
        due=release + duration[job] + rng.integers(60, size=len(job)),
        weight=rng.integers(1, 11, jobs)[job],
        machine=[f"M{each}" for each in antenna],
    ).with_columns(job=job)


def _test_rigs(rng: Generator, jobs: int) -> pl.DataFrame:
    """Six like rigs, booked for up to a shift; a booking is worth its minutes."""
    duration = rng.integers(30, SHIFT, jobs)
    release = rng.integers(duration.sum() / 6 / rng.uniform(1, 1.2), size=jobs)
    due = release + duration + rng.integers(720, size=jobs)
    return _frame(release=release, duration=duration, due=due, weight=duration)


_ROUTES = [_PRESSES.permutation(6)[: _PRESSES.integers(3, 6)] for _ in range(12)]


def _machining(rng: Generator, jobs: int) -> pl.DataFrame:
    """Twelve parts, each with a route of three to five steps over six work centres."""
    routes = [_ROUTES[part] for part in rng.integers(12, size=jobs // 4)]
    order, centre = np.arange(len(routes)).repeat([*map(len, routes)]), np.concatenate(routes)
    duration = rng.integers(10, 121, len(order))
    work, span = np.bincount(order, duration), duration.sum() / 8 / rng.uniform(0.95, 1.15)
    release = rng.integers(span, size=len(routes))
    return _frame(
        step=np.arange(len(order)) - np.searchsorted(order, order) + 1,
        release=release[order],
        duration=duration,
        due=(release + work * rng.uniform(1.5, 4, len(routes))).astype(int)[order],
        weight=rng.integers(1, 11, len(routes))[order],
        machine=[_names([each, each + 6] if each < 2 else [each]) for each in centre],
    ).with_columns(job=order)


def _printing(rng: Generator, jobs: int) -> pl.DataFrame:
    """Five presses and ten papers; an order weighs its price, and a few are worth very much."""
    duration = np.maximum(rng.lognormal(3.5, 0.8, jobs), 5).astype(int)
    release = rng.integers(duration.sum() / 5 / rng.uniform(1, 1.2), size=jobs)
    return _frame(
        release=release,
        duration=duration,
        due=release + duration + rng.integers(SHIFT // 2, 2 * SHIFT, jobs),
        weight=np.ceil(duration * rng.lognormal(1, 1, jobs)).astype(int),
        family=[f"F{each}" for each in rng.integers(10, size=jobs)],
    )


_WITH_CHANGEOVERS = 'changeovers = "changeovers.csv"\n'

PLANTS = {
    "paint": Plant(
        _paint,
        250,
        {
            "settings.toml": f"machines = 4\n{_WITH_CHANGEOVERS}",
            "changeovers.csv": _changeovers(_WASHES),
        },
    ),
    "rigs": Plant(_test_rigs, 600, {"settings.toml": "machines = 6\n"}),
    "moulding": Plant(
        _moulding,
        1000,
        {"settings.toml": _WITH_CHANGEOVERS, "changeovers.csv": _changeovers(_MOULD_CHANGES)},
    ),
    "antennas": Plant(_antennas, 1650, {"settings.toml": "alternatives = true\n"}),
    "machining": Plant(_machining, 600, {}),
    "printing": Plant(_printing, 800, {"settings.toml": "machines = 5\nchangeovers = 20\n"}),
}
UNSEEN_PLANTS = ("printing",)
"""The shipped model is tuned on the others only, as it has seen no user's plant either."""
