"""Finds what it would cost to have one late job on time, or an overdue one as early as can be."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

import polars as pl

from tardy_core.errors import ClashError
from tardy_core.model.options import DEFAULT_TIME_LIMIT
from tardy_core.planning.arrangement.schedule import Solver
from tardy_core.planning.explanations.explain import explain
from tardy_core.planning.explanations.routes import hold_ups
from tardy_core.planning.jobs import Jobs
from tardy_core.planning.plan import Insistence, Plan, make_plan
from tardy_core.planning.values.orders import find_names
from tardy_core.solving import solve


def insist(plan: Plan, name: str, solver: Solver = solve) -> Insistence:
    """Solve again with the named job required, and compare.

    Args:
        plan: The schedule to compare with.
        name: The job's or order's name in the table, or its number from 1 if the table names none.
        solver: Solves the changed instance, as in `make_plan`.

    Raises:
        InputError: There is no such job.
    """
    return insist_with(plan, name, partial(make_plan, solver=solver, drop_late=plan.drop_late))


def insist_with(plan: Plan, name: str, planner: Callable[[Jobs], Plan]) -> Insistence:
    """`insist`, with the `planner` that made the plan."""
    jobs, last = plan.jobs, plan.rows.drop_nulls(["order", "due"]).select("order", dated="name")
    steps = plan.rows.join(last, "order")
    known = pl.concat([last.rename({"order": "name"}), steps["name", "dated"]]).unique(
        "name", keep="last"
    )
    names = find_names(pl.concat([jobs.names, known["name"]]), [name]).replace(
        known["name"], known["dated"]
    )
    name, chosen = names[0], pl.col("name") == names[0]
    if not plan.rows.filter(chosen)["tardy"].item():
        return Insistence(name, Decimal(0), machine=_machine_of(plan, chosen), plan=plan)
    try:
        other = planner(jobs.changed(names, required=True))
    except ClashError as clash:
        return Insistence(name, clash=str(clash))
    changed = other.rows.filter(pl.col("tardy") != plan.rows["tardy"], ~chosen)
    found = Insistence(
        name,
        cost=max(other.objective - plan.objective, Decimal(0)),
        proven=plan.status == other.status == "optimal",
        late=tuple(changed.filter("tardy")["name"]),
        on_time=tuple(changed.filter(tardy=False)["name"]),
        plan=other,
    )
    if len(jobs.machines) == 1:
        return found
    losing = pl.Series(plan.result.machine[changed.filter("tardy")["job"]]).unique().sort()
    if len(jobs.instance.after):
        losing = (
            hold_ups(other)
            .join(changed.select(pl.col("job").cast(pl.Int64)), "job")["machine"]
            .unique()
            .sort()
        )
    machine = _machine_of(other, chosen)
    return replace(found, machine=machine, bottleneck=tuple(jobs.machines.named(losing)))


def insisting(plan: Plan, time_limit: float = DEFAULT_TIME_LIMIT) -> Plan:
    """The plan that insists, in place of the one that it was compared with.

    Args:
        plan: Its `what_if` is filled in. If it is explained, so is the plan that insists.
        time_limit: Seconds for that.

    Raises:
        ClashError: The job cannot be on time.
    """
    if not (found := plan.what_if):
        return plan
    if found.plan is None:
        raise ClashError((), f"insisting on {found.job} is impossible: {found.clash}")
    other = found.plan if plan.why is None else explain(found.plan, time_limit)
    return replace(other, what_if=found)


def _machine_of(plan: Plan, chosen: pl.Expr) -> str | None:
    """Where the chosen job runs, if there are several machines."""
    machines = plan.jobs.machines
    return machines.named(plan.rows.filter(chosen)["machine"]).item() if len(machines) > 1 else None
