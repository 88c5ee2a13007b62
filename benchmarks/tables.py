"""Times reading and writing planners' tables, and how soon `tardy solve` answers.

    python -m benchmarks.tables [ROWS ...]

Reading is from the file to the instance, and writing from the plan to the file; the solve between
them is not timed. The peer is Polars reading and writing the same CSV, with no checks.
"""

import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import polars as pl

from tardy_core import solve
from tardy_core.generators import FAMILIES
from tardy_core.planning import make_plan, read_jobs
from tardy_core.planning.output.files import encode, write_whole

START_UP_REPEATS = 7
"""A start is timed as the quickest of so many."""


def integers(rows: int) -> pl.DataFrame:
    """A table of jobs whose times are whole numbers."""
    jobs = FAMILIES["thesis"].generate(rows, 1).batch
    times = {name: getattr(jobs, name) for name in ("release", "duration", "due")}
    return pl.DataFrame(times).with_row_index("job")


def decimals(rows: int) -> pl.DataFrame:
    """The same jobs with times and weights in quarters."""
    return integers(rows).with_columns(pl.exclude("job") / 4, weight=pl.col("job") % 997 / 4)


def dates(rows: int) -> pl.DataFrame:
    """The same jobs with dates, and durations like "45 min"."""
    moments = pl.from_epoch(pl.col("release", "due") * 60 + 1_800_000_000)
    return integers(rows).with_columns(
        moments.dt.to_string("%d.%m.%Y %H:%M"), duration=pl.format("{} min", "duration")
    )


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least time that the work takes."""
    times = []
    for _ in range(repeats):
        began = perf_counter()
        work()
        times.append(perf_counter() - began)
    return min(times)


def round_trip(table: pl.DataFrame, folder: Path) -> str:
    """The report's cells for one table: seconds to read, to write, both, and for Polars alone."""
    source, target = folder / "jobs.csv", folder / "plan.csv"
    table.write_csv(source)
    plan = make_plan(read_jobs(source), partial(solve, method="edd"))
    read = seconds(lambda: read_jobs(source))
    write = seconds(lambda: write_whole(target, encode(plan, ".csv")))
    peer = seconds(lambda: pl.read_csv(source).write_csv(target))
    return f"{read:.2f} s | {write:.2f} s | {read + write:.2f} s | {peer:.2f} s"


def start_up(folder: Path) -> str:
    """A sentence on how long the command takes on a small table, beside its imports alone."""
    integers(100).write_csv(folder / "jobs.csv")
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    command = [Path(sysconfig.get_path("scripts"), "tardy"), "solve", folder / "jobs.csv"]
    bare = [sys.executable, "-c", "import numba, polars, typer"]
    tardy, imports = (seconds(partial(run, each), START_UP_REPEATS) for each in (command, bare))
    return f"tardy solve on 100 jobs: {tardy:.2f} s, {tardy / imports:.2f}× its imports alone"


def main(sizes: list[int]) -> None:
    """Print the report, for tables of each of these numbers of rows."""
    print("| times | rows | read | write | both | Polars alone |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for kind in (integers, decimals, dates):
            for rows in sizes:
                print(f"| {kind.__name__} | {rows:,} | {round_trip(kind(rows), Path(folder))} |")
        print(f"\n{start_up(Path(folder))}")


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [100_000, 1_000_000])
