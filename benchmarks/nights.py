"""What one night on a plant's tables does for `auto`, on that plant's unseen tables.

    python -m benchmarks.nights FOLDER [PLANT ...] [--minutes 15] [--tables 12]

Each plant gets a workspace in the folder, 60 tables in its inbox, and one `tardy night`. Then the
shipped search and the champion solve further tables with several time limits, as `tardy solve`
would. A plant's night and solves are kept, so the same command goes on after an interruption.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.plants import PLANTS
from tardy_core import check, solve
from tardy_core.nightly.champion import champion_path
from tardy_core.nightly.search.judging import time_to_reach

INBOX_TABLES, INBOX_SEED, UNSEEN_SEED, RESAMPLES = 60, 7_001, 7_002, 2000
LIMITS = np.array([0.25, 1, 2.5, 10])
"""The champion has each of these seconds."""
BEFORE = [1, 3]
"""The shipped search has those at these places."""


def one_night(plant: str, workspace: Path, minutes: float) -> None:
    for day, table in enumerate(PLANTS[plant].write(workspace / "inbox", INBOX_TABLES, INBOX_SEED)):
        os.utime(table, (86_400 * day,) * 2)
    (settings := workspace / "night.toml").write_text(f"budget_minutes = {minutes}")
    tardy = Path(sys.executable).with_name("tardy")
    night = [tardy, "night", "--workspace", workspace, "--settings", settings]
    said = subprocess.run(night, check=True, stdout=subprocess.PIPE).stdout
    (workspace / "night.txt").write_bytes(said)


def late_weights(plant: str, model: Path | None, tables: int) -> np.ndarray:
    """A row a table, as shares of its weight: the shipped search's, and then the champion's."""
    runs = [(limit, None) for limit in LIMITS[BEFORE]] + [(limit, model) for limit in LIMITS]
    found = np.empty((tables, len(runs)))
    for row, instance in zip(found, PLANTS[plant].instances(tables, UNSEEN_SEED), strict=True):
        for column, (limit, used) in enumerate(runs):
            check(instance, result := solve(instance, time_limit=limit, model=used))
            row[column] = result.objective / instance.weight.sum()
    return found


def figures(found: np.ndarray) -> list[float]:
    """For each limit of the shipped search: the share of its time, and the late weight saved."""
    before, after = np.split(found.sum(axis=0), [len(BEFORE)])
    return [
        figure
        for late, at in zip(before, BEFORE, strict=True)
        for figure in (
            time_to_reach(late, LIMITS, after) / LIMITS[at],
            100 - 100 * after[at] / late,
        )
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("plants", nargs="*", default=PLANTS)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--tables", type=int, default=12, help="unseen ones")
    options = parser.parse_args()
    print("| plant | time for the plan of 1 s | % saved | time for that of 10 s | % saved |")
    for plant in options.plants:
        if not ((workspace := options.folder / plant) / "night.txt").exists():
            one_night(plant, workspace, options.minutes)
        if not (model := champion_path(workspace, "auto")):
            print(f"| {plant} | not promoted |", flush=True)
            continue
        if not (kept := workspace / "late.npy").exists():
            np.save(kept, late_weights(plant, model, options.tables))
        found, rng = np.load(kept), np.random.default_rng(0)
        resampled = [figures(rng.choice(found, len(found))) for _ in range(RESAMPLES)]
        columns = zip(figures(found), *np.quantile(resampled, [0.025, 0.975], axis=0), strict=True)
        cells = (f"{mean:.2f} ({low:.2f} to {high:.2f})" for mean, low, high in columns)
        print(f"| {plant} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
