"""What it would cost to insist on one job."""

from dataclasses import dataclass, replace
from decimal import Decimal

import polars as pl

from tardy_core.errors import ClashError
from tardy_core.instance import Instance
from tardy_core.planning.orders import find_names
from tardy_core.planning.plan import Plan, Solver, make_plan
from tardy_core.solving import solve


@dataclass(frozen=True)
class Insistence:
    """The price of having one job on time. If there is no `cost`, the `clash` says why."""

    job: str
    cost: Decimal | None = None
    """The rise in late weight."""
    proven: bool = True
    """Whether the plans with and without the job are both optimal, so that the cost is exact."""
    late: tuple[str, ...] = ()
    on_time: tuple[str, ...] = ()
    """The other jobs that would become `late`, and that would be `on_time` in turn."""
    clash: str | None = None


def insist(plan: Plan, name: str, solver: Solver = solve) -> Insistence:
    """Solve again with the named job required, and compare."""
    jobs, old = plan.jobs, plan.jobs.instance
    name = find_names(jobs.names, [name])[0]
    chosen = pl.col("name") == name
    if not plan.rows.filter(chosen)["tardy"].item():
        return Insistence(name, Decimal(0))
    windows = jobs.windows.with_columns(pl.col("required") | chosen)
    required = old.required | windows.head(len(old))["required"].fill_null(True).to_numpy()
    instance = Instance(old.release, old.duration, old.due, old.weight, required, old.alternatives)
    try:
        other = make_plan(replace(jobs, instance=instance, windows=windows), solver)
    except ClashError as clash:
        return Insistence(name, clash=str(clash))
    changed = other.rows.filter(pl.col("tardy") != plan.rows["tardy"], ~chosen)
    return Insistence(
        name,
        cost=other.objective - plan.objective,
        proven=plan.status == other.status == "optimal",
        late=tuple(changed.filter("tardy")["name"]),
        on_time=tuple(changed.filter(tardy=False)["name"]),
    )
