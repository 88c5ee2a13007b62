"""Does the champion learn an inbox that is unlike the generator's instances?

    python -m benchmarks.nights WORKSPACE

The first night trains from scratch, with an empty inbox. Before each later one, order books of the
family `shop` are dropped in it as CSV files. After each, the champion solves one fixed set of order
books that never enter the workspace, so that the nights can be compared. Budgets are in steps.
"""

import argparse
import csv
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from flows.engine import local_engine
from flows.nights import night_for
from tardy_core import solve_many
from tardy_core.batch import COLUMNS, Batch
from tardy_core.generators import FAMILIES
from tardy_core.nightly.champion import champion_path
from tardy_core.nightly.health import last_night
from tardy_core.nightly.inbox import inbox_of
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.database import open_workspace

SIZES = (20, 25, 30)
PROBE_SEED, PROBE_BOOKS = 1_000, 900


def order_books(count: int, seed: int, weighted: bool) -> Batch:
    drawn = (FAMILIES["shop"].generate(size, count // len(SIZES), seed).batch for size in SIZES)
    books = Batch.join(drawn)
    books = books.take(np.random.default_rng(seed).permutation(len(books)))
    return books if weighted else replace(books, weight=np.ones_like(books.weight))


def drop(books: Batch, workspace: Workspace, night: int) -> None:
    for number, book in enumerate(books):
        path = inbox_of(workspace) / f"{night}-{number:04}.csv"
        with path.open("w", newline="") as file:
            jobs = zip(*(getattr(book, name) for name in COLUMNS), strict=True)
            csv.writer(file).writerows([COLUMNS, *jobs])
        os.utime(path, (86_400 * night + number,) * 2)


def mean_gap(books: Batch, optima: np.ndarray, method: str, model: Path | None = None) -> str:
    found = solve_many(books, method, backend="tardy", model=model).objective
    gaps = (found - optima) / np.maximum(found, 1)
    return f"{gaps.mean():.1%} ± {1.96 * gaps.std() / np.sqrt(len(gaps)):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="a new folder")
    parser.add_argument("--nights", type=int, default=4, help="with files, after the first")
    parser.add_argument("--books", type=int, default=600, help="files a night")
    parser.add_argument("--steps", type=int, default=1_000, help="of training a night")
    parser.add_argument("--weighted", action="store_true", help="keep the family's weights")
    given = parser.parse_args()

    workspace = open_workspace(given.workspace, create=True)
    changes = {
        "generation": {"counts": {10: 1_800, 20: 1_800, 30: 1_800}},
        "training": {"steps": given.steps},
        "trial": {"per_size": 90},
    }
    method = night_for("demo", 0, changes).method
    probe = order_books(PROBE_BOOKS, PROBE_SEED, given.weighted)
    optima = solve_many(probe)
    assert optima.proven.all()
    greedy = mean_gap(probe, optima.objective, "greedy")
    print(f"| night | files so far | verdict | {method} champion | greedy |\n|---|---|---|---|---|")
    with local_engine(workspace):
        from flows.nightly import nightly

        for night in range(given.nights + 1):
            if night:
                drop(order_books(given.books, night, given.weighted), workspace, night)
            nightly("demo", changes=changes | {"from_scratch": not night}, workspace=workspace.root)
            gap = mean_gap(probe, optima.objective, method, champion_path(workspace.root, method))
            cells = (night + 1, night * given.books, last_night(workspace)["outcome"], gap, greedy)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
