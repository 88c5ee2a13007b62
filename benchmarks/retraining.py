"""Does the champion learn an inbox that is unlike the generator's instances?

    python -m benchmarks.retraining WORKSPACE

The first champion is the shipped `guided`, which has seen nothing of the family `shop`. Before each
night, order books of that family are dropped in the inbox as CSV files. After each, the champion
solves one fixed set of order books that never enter the workspace, so that the nights can be
compared, and a set of `dps-weighted`, to show what it forgets. Budgets are in steps.
"""

import argparse
import csv
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.guided import excess
from flows.hosting.ephemeral import local_engine
from tardy_core import solve_many
from tardy_core.generators import FAMILIES
from tardy_core.model.batch import Batch
from tardy_core.model.features import COLUMNS
from tardy_core.nightly.champion import champion_path
from tardy_core.nightly.health import last_night
from tardy_core.nightly.inbox import inbox_of
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.database import open_workspace

PROBE_SEED, PROBE_BOOKS = 1_000, 900
"""The seed of the fixed test sets, and how many order books the first has."""


def order_books(jobs: int, count: int, seed: int, by_value: bool) -> Batch:
    """Instances of `shop` in random order; `by_value` multiplies each weight by its duration."""
    books = FAMILIES["shop"].generate(jobs, count, seed).batch
    books = books.take(np.random.default_rng(seed).permutation(len(books)))
    return replace(books, weight=books.weight * books.duration) if by_value else books


def drop(books: Batch, workspace: Workspace, night: int) -> None:
    """Write the books into the inbox, dated after those of earlier nights."""
    for number, book in enumerate(books):
        path = inbox_of(workspace) / f"{night}-{number:04}.csv"
        with path.open("w", newline="") as file:
            jobs = zip(*(getattr(book, name) for name in COLUMNS), strict=True)
            csv.writer(file).writerows([COLUMNS, *jobs])
        os.utime(path, (86_400 * night + number,) * 2)


def main() -> None:
    """Run the nights, and print a row of the table after each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="a new folder")
    parser.add_argument("--nights", type=int, default=3)
    parser.add_argument("--books", type=int, default=600, help="files a night")
    parser.add_argument("--jobs", type=int, default=40, help="in a book")
    parser.add_argument("--steps", type=int, default=300, help="of training a night")
    parser.add_argument("--by-value", action="store_true", help="multiply weights by durations")
    given = parser.parse_args()

    probes = [
        order_books(given.jobs, PROBE_BOOKS, PROBE_SEED, given.by_value),
        FAMILIES["dps-weighted"].generate(50, 320, PROBE_SEED).batch,
    ]
    best = [solve_many(probe, time_limit=1.0).objective for probe in probes]

    def show(name: str, verdict: str, method: str, model: Path | None = None) -> None:
        found = (solve_many(probe, method, threads=1, model=model).objective for probe in probes)
        print(f"| {name} | {verdict} | {' | '.join(map(excess, found, best))} |", flush=True)

    print("| | verdict | order books | dps-weighted |\n|---|---|--:|--:|")
    for method in ("greedy", "noisy-greedy", "guided"):
        show(method, "", method)
    workspace = open_workspace(given.workspace, create=True)
    changes = {
        "generation": {"counts": {35: 680, 50: 680}},
        "training": {"steps": given.steps, "validations": 1},
        "trial": {"per_size": 90},
    }
    with local_engine(workspace):
        from flows.nightly import nightly

        for night in range(1, given.nights + 1):
            drop(order_books(given.jobs, given.books, night, given.by_value), workspace, night)
            nightly("demo", changes=changes, workspace=workspace.root)
            champion = champion_path(workspace.root, "guided")
            show(f"night {night}", last_night(workspace)["outcome"], "guided", champion)


if __name__ == "__main__":
    main()
