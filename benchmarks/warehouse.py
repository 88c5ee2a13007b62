"""Ten million instances through the real stages: each stage's memory, and each view's time.

Each stage runs in a fresh process, so that its peak is its own. A query's time includes opening
the connection, once through Tardy's reader and once through `tardy.duckdb`.
"""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import duckdb
import typer

from tardy_core.learning.settings import Training
from tardy_core.pipeline.runs import Run, start_run
from tardy_core.pipeline.settings import Entrant, Evaluation, Generation, Labelling, Resampling
from tardy_core.warehouse import Workspace
from tardy_core.warehouse.database import open_workspace
from tardy_core.warehouse.reading import query

SIZES = range(6, 16)
SUMMARIES = ("gap_by_size", "time_by_size", "counts_by_size", "quality_checks", "datasets", "runs")
SCANS = (
    "SELECT size, split, count(*) FROM instances GROUP BY ALL",
    "SELECT size, avg(objective), avg(proven::INTEGER) FROM labels GROUP BY ALL",
    "SELECT name, size, avg(gap) FROM evaluations GROUP BY ALL",
)


def _measured(code: str, run: Run, *arguments: object) -> tuple[str, float, float]:
    began = perf_counter()
    name = resolve_name(code)(run, *arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return name, perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 1e3)


def stage(run: Run, name: str, *arguments: object) -> str:
    """Run the stage `name` in a fresh process, print its time and memory, and return its part."""
    package = "validation" if name == "validate" else "tardy_core.pipeline"
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        code = f"{package}.{name}:{name}"
        part, seconds, megabytes = pool.submit(_measured, code, run, *arguments).result()
    print(f"| {name} | {seconds:,.0f} | {megabytes:,.0f} |", flush=True)
    return part


def fill(workspace: Workspace, instances: int) -> None:
    """Take so many instances through every stage."""
    each = instances // len(SIZES)
    print(f"The jobs' four columns alone are {each * sum(SIZES) * 32 / 1e6:,.0f} MB.\n")
    print("| stage | seconds | peak MB |\n|---|---|---|")
    with start_run(workspace, "benchmark", instances) as run:
        dataset = stage(run, "generate", Generation(dict.fromkeys(SIZES, each)))
        labelling = stage(run, "label", dataset, Labelling())
        stage(run, "validate", labelling)
        sample = stage(run, "resample", [labelling], Resampling(cap=each))
        stage(run, "train", sample, Training(steps=100, validations=1))
        entrants = [Entrant("edd"), Entrant("greedy")]
        stage(run, "evaluate", [labelling], entrants, Evaluation(per_size=None))


def in_shell(workspace: Workspace, sql: str) -> object:
    """The query's rows through `tardy.duckdb`, as a user's shell gets them."""
    with duckdb.connect(workspace.database, read_only=True) as shell:
        return shell.sql(sql).to_arrow_table()


def seconds_for(read: Callable[[], object]) -> float:
    """The median time of five calls."""

    def once() -> float:
        began = perf_counter()
        read()
        return perf_counter() - began

    return median(once() for _ in range(5))


def main(
    instances: int = 10_000_000,
    keep: Annotated[Path | None, typer.Option(help="A workspace to fill, and to reuse.")] = None,
) -> None:
    """Fill a workspace, and time the queries on it."""
    with TemporaryDirectory() as folder:
        workspace = open_workspace(keep or Path(folder), create=True)
        fill(workspace, instances)
        print("\n| query | Tardy's reader, s | tardy.duckdb, s |\n|---|---|---|")
        for sql in (*(f"FROM {view}" for view in SUMMARIES), *SCANS):
            own, shell = (seconds_for(partial(read, workspace, sql)) for read in (query, in_shell))
            print(f"| `{sql}` | {own:.2f} | {shell:.2f} |")


if __name__ == "__main__":
    typer.run(main)
