"""Each feature through each interface, at a usual size and at ten times that.

    python -m benchmarks.breadth [WORD ...] [--cpu]

Words pick the rows whose interface or name holds one. Growth is the larger size's time over the
smaller's: 10 is linear. A peer does the bare minimum of the same job, at the larger size. Each row
has a fresh process, so that its peak is its own. `benchmarks.pages` times the dashboard's pages,
and `benchmarks.warehouse` the stages and views at ten million instances.
"""

import os
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import typer

from benchmarks.features import FEATURES, Command, Work

Clock = Callable[[], float]


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def timed(work: Work, clock: Clock) -> tuple[float, float]:
    """Seconds for one run, from several if it is quick, and the peak in MB."""
    began, runs = clock(), 0
    while clock() - began < 0.2:
        work()
        runs += 1
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = (
        work.peak if isinstance(work, Command) else own * (1 if sys.platform == "darwin" else 1024)
    )
    return (clock() - began) / runs, peak / 1e6


def row(index: int, folder: Path, clock: Clock) -> str:
    feature = FEATURES[index]
    usual = feature.prepare(feature.size, folder)
    if not isinstance(usual, Command):
        usual()  # Loads the code.
    small, small_peak = timed(usual, clock)
    large, large_peak = timed(feature.prepare(10 * feature.size, folder), clock)
    beside = ""
    if feature.peer:
        name, prepare = feature.peer
        (peer := prepare(10 * feature.size, folder))()
        beside = f"{large / timed(peer, clock)[0]:,.1f}× {name}"
    cells = (
        *(feature.interface, feature.name, f"{feature.size:,} {feature.unit}"),
        *(f"{small:.3g}", f"{large:.3g}", f"{large / small:.1f}"),
        *(f"{small_peak:,.0f}", f"{large_peak:,.0f}", beside),
    )
    return f"| {' | '.join(cells)} |"


def main(
    words: Annotated[list[str] | None, typer.Argument()] = None,
    cpu: Annotated[bool, typer.Option(help="Count CPU time, as on a busy machine.")] = False,
) -> None:
    print("| through | feature | usual size | s | s, at 10× | growth | MB | MB, at 10× | peer |")
    print("|---|---|---|--:|--:|--:|--:|--:|---|")
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        for index, feature in enumerate(FEATURES):
            if not words or any(word in f"{feature.interface} {feature.name}" for word in words):
                clock = cpu_seconds if cpu else perf_counter
                done = pool.submit(row, index, Path(folder), clock)
                failed = f"| {feature.interface} | {feature.name} | failed: {done.exception()} |"
                print(failed if done.exception() else done.result(), flush=True)


if __name__ == "__main__":
    typer.run(main)
