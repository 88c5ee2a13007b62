"""The one entry point from a table to a plan, for the command, the page, the flows and Python."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from tardy_core.model.instance import Instance
from tardy_core.model.options import DEFAULT_TIME_LIMIT, Progress
from tardy_core.model.result import Result
from tardy_core.model.tuned import why_unsuited
from tardy_core.planning.explanations.explain import explain
from tardy_core.planning.explanations.what_if import insist_with
from tardy_core.planning.jobs import Jobs, read_jobs
from tardy_core.planning.output.json_document import totals
from tardy_core.planning.output.schedule_table import renamed, results, schedule_table
from tardy_core.planning.plan import Plan, make_plan
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.sources import Source
from tardy_core.solving import solve

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", pl.DataFrame, "pd.DataFrame")


@dataclass(frozen=True, kw_only=True)
class Planning:
    """How a table is solved, and what else is asked about it.

    Args:
        method: As in `solve`.
        time_limit: Seconds for the search; explaining and insisting each take as long again.
        seed: As in `solve`.
        threads: As in `solve`.
        backend: As in `solve`.
        model: As in `solve`.
        drop_late: As in `make_plan`.
        explain: Fill in the plan's `why`.
        insist: A job's name, to fill in the plan's `what_if`.
        model_name: What the summary calls the model; by default its folder.
        notes: Further lines for the summary.
    """

    method: str = "auto"
    time_limit: float = DEFAULT_TIME_LIMIT
    seed: int = 0
    threads: int | None = None
    backend: str | None = None
    model: Path | None = None
    drop_late: bool = False
    explain: bool = False
    insist: str | None = None
    model_name: str | None = None
    notes: tuple[str, ...] = ()


def plan_table(
    source: Source,
    reading: Reading | None = None,
    planning: Planning | None = None,
    *,
    on_read: Callable[[Jobs], None] = lambda jobs: None,
    progress: Callable[[float, Decimal, Decimal], None] | None = None,
) -> Plan:
    """Read a table, solve it, and answer what is asked about its late jobs.

    Args:
        source: A path, an `Upload`, or a pandas or Polars frame.
        reading: How the table is read.
        planning: How it is solved.
        on_read: Is given the jobs before they are solved, and may refuse them by raising.
        progress: Is given the seconds, objective and bound twice a second, in the table's units.

    Raises:
        InputError: The table or an option is wrong or unclear.
        ClashError: The required jobs cannot all be on time.
    """
    asked = planning or Planning()
    on_read(jobs := read_jobs(source, reading))

    def report(found: Progress) -> None:
        if progress:
            progress(found.seconds, *map(jobs.late_weight, (found.objective, found.lower_bound)))

    def solver(instance: Instance) -> Result:
        usual = asked.method, asked.time_limit, asked.seed, asked.threads
        model = None if _why_passed_over(instance, asked) else asked.model
        return solve(instance, *usual, backend=asked.backend, model=model, progress=report)

    planner = partial(
        make_plan,
        solver=solver,
        drop_late=asked.drop_late,
        time_limit=asked.time_limit,
        seed=asked.seed,
        threads=asked.threads,
        progress=progress,
    )
    notes = (*jobs.orders.notes, *model_notes(jobs.instance, asked))
    plan = planner(replace(jobs, orders=replace(jobs.orders, notes=notes)))
    plan = explain(plan, asked.time_limit) if asked.explain else plan
    if asked.insist is None:
        return plan
    return replace(plan, what_if=insist_with(plan, asked.insist, planner))


def model_notes(instance: Instance, asked: Planning) -> list[str]:
    """What the summary says of the model that was asked for."""
    name = asked.model_name or f"the model in {asked.model}"
    reason = _why_passed_over(instance, asked)
    note = f"Solved without {name}: {reason}." if reason else f"Solved with {name}."
    return [*asked.notes, note] if asked.model else [*asked.notes]


def _why_passed_over(instance: Instance, asked: Planning) -> str | None:
    if asked.model and asked.method == "auto":
        return why_unsuited(Path(asked.model), instance)
    return None


def schedule(
    frame: Frame,
    reading: Reading | None = None,
    *,
    method: str = "auto",
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    threads: int | None = None,
    model: Path | None = None,
    drop_late: bool = False,
) -> Frame:
    """The frame's jobs, in their order, with `start`, `end`, `tardy` and `outcome` added.

    Machines add `machine`, and changeovers `setup`, `setup_start` and `setup_end`.
    A pandas frame keeps its index, and has the status, objective and bound in its `attrs`.

    Args:
        frame: A pandas or Polars table of jobs; the result is of the same kind.
        reading: The options for what the table does not show by itself.
        method: A name in `METHODS`; `auto` is the exact solver.
        time_limit: Seconds for the solve.
        seed: As in `solve`.
        threads: By default one a core.
        model: As in `solve`.
        drop_late: As in `make_plan`.

    Raises:
        InputError: The table or an option is wrong or unclear.
        ClashError: The required jobs cannot all be on time.
    """
    planning = Planning(
        method=method,
        time_limit=time_limit,
        seed=seed,
        threads=threads,
        model=model,
        drop_late=drop_late,
    )
    plan = plan_table(frame, reading, planning)
    orders = plan.jobs.orders
    added = results(plan, orders.clock.values)
    if not orders.table.cells[orders.headers["due"]].dtype.is_decimal():
        added = added.with_columns(pl.col(pl.Decimal).cast(pl.Float64))
    if isinstance(frame, pl.DataFrame):
        return schedule_table(plan, added)
    given = frame.iloc[orders.table.rows[plan.rows["row"]].to_numpy() - 1]
    given = given.rename(columns=renamed(list(map(str, given.columns)), added.columns))
    table = given.assign(**{column.name: column.to_pandas().array for column in added})
    table.attrs = totals(plan)
    return table
