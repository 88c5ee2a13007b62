"""Finds what it would cost to have one late job on time."""

from dataclasses import replace
from decimal import Decimal

import polars as pl

from tardy_core.errors import ClashError
from tardy_core.planning.plan import Insistence, Plan, Solver, make_plan
from tardy_core.planning.values.orders import find_names
from tardy_core.solving import solve


def insist(plan: Plan, name: str, solver: Solver = solve) -> Insistence:
    """Solve again with the named job required, and compare.

    Args:
        plan: The schedule to compare with.
        name: The job's name in the table, or its number from 1 if the table names none.
        solver: Solves the changed instance, as in `make_plan`.

    Raises:
        InputError: There is no such job.
    """
    jobs = plan.jobs
    name = find_names(jobs.names, [name])[0]
    chosen = pl.col("name") == name
    if not plan.rows.filter(chosen)["tardy"].item():
        return Insistence(name, Decimal(0), machine=_machine_of(plan, chosen))
    windows = jobs.windows.with_columns(pl.col("required") | chosen)
    required = jobs.instance.required | (jobs.names == name).to_numpy()
    instance = jobs.instance.replace(required=required)
    try:
        other = make_plan(replace(jobs, instance=instance, windows=windows), solver)
    except ClashError as clash:
        return Insistence(name, clash=str(clash))
    changed = other.rows.filter(pl.col("tardy") != plan.rows["tardy"], ~chosen)
    found = Insistence(
        name,
        cost=max(other.objective - plan.objective, Decimal(0)),
        proven=plan.status == other.status == "optimal",
        late=tuple(changed.filter("tardy")["name"]),
        on_time=tuple(changed.filter(tardy=False)["name"]),
    )
    if len(jobs.machines) == 1:
        return found
    losing = pl.Series(plan.result.machine[changed.filter("tardy")["job"]]).unique().sort()
    machine = _machine_of(other, chosen)
    return replace(found, machine=machine, bottleneck=tuple(jobs.machines.named(losing)))


def _machine_of(plan: Plan, chosen: pl.Expr) -> str | None:
    """Where the chosen job runs, if there are several machines."""
    machines = plan.jobs.machines
    return machines.named(plan.rows.filter(chosen)["machine"]).item() if len(machines) > 1 else None
