"""The share of a run that goes to orchestration: all of its wall time but the stages' own work.

That is importing Prefect, starting and stopping its server, task and flow states, progress
artifacts, and the run's record. The default is the demo profile with enough training for about
ten minutes on two cores.
"""

from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, get_args

import typer

from flows.profiles import Profile, Stage


def timed(function: Callable[..., Any], name: str, seconds: Counter[str]) -> Callable[..., Any]:
    """The function, adding the time of each call to `seconds[name]`."""

    @wraps(function)
    def timing(*arguments: Any, **options: Any) -> Any:
        began = perf_counter()
        try:
            return function(*arguments, **options)
        finally:
            seconds[name] += perf_counter() - began

    return timing


def main(profile: Profile = "demo", steps: int = 14_000) -> None:
    """Run the pipeline with so many training steps, and print where the time went."""
    began, seconds = perf_counter(), Counter[str]()
    from flows.hosting.ephemeral import local_engine
    from tardy_core.warehouse.database import open_workspace

    with TemporaryDirectory() as folder, local_engine(open_workspace(Path(folder), create=True)):
        from flows import progress, stages
        from flows.pipeline import pipeline

        for name in get_args(Stage):
            task = getattr(stages, name)
            task.fn = timed(task.fn, name, seconds)
        progress.Reporter.__call__ = timed(progress.Reporter.__call__, "reports", seconds)
        stages.create_table_artifact = timed(stages.create_table_artifact, "reports", seconds)
        pipeline(profile, changes={"training": {"steps": steps}}, workspace=Path(folder))
    wall = perf_counter() - began
    work = sum(seconds[name] for name in get_args(Stage)) - seconds["reports"]
    for name in get_args(Stage):
        print(f"{name:<14}{seconds[name]:7.1f} s")
    print(f"{'orchestration':<14}{wall - work:7.1f} s: {1 - work / wall:.1%} of {wall:.0f} s")


if __name__ == "__main__":
    typer.run(main)
