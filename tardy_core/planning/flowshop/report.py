"""Puts a flow shop's plan in words, for a planner at a terminal."""

import polars as pl

from tardy_core.planning.flowshop.plan import ShopPlan
from tardy_core.planning.output.wording import aligned, counted, joined, verdict


def headline(plan: ShopPlan) -> str:
    """The shop's size."""
    shop = plan.shop
    size = f"{counted(len(shop.names), 'job')} on {counted(len(shop.machines), 'machine')}"
    return f"Instance {shop.instance}: {size}" if shop.instance else size


def summary(plan: ShopPlan) -> str:
    """The makespan, how good that is, and how the file was read."""
    shop, result = plan.shop, plan.result
    amounts = (result.objective, result.lower_bound, result.objective - result.lower_bound)
    unused = shop.others.columns
    return joined(
        [
            f"{headline(plan)}.",
            verdict("Makespan", result, result.status == "optimal", *map(shop.amount, amounts)),
            f"Machines, in order: {', '.join(shop.machines)}.",
            *([f"Columns not used: {', '.join(unused)}."] if unused else []),
            *shop.notes,
        ]
    )


def timetable(plan: ShopPlan) -> str:
    """The running order, in columns."""
    return aligned(running_order(plan))


def running_order(plan: ShopPlan) -> pl.DataFrame:
    """The jobs in the order that they run, with when each enters and leaves the line."""
    jobs = plan.operations.group_by("position", maintain_order=True).agg(
        pl.first("job", "start"), pl.last("end")
    )
    times = {edge: plan.shop.clock.text(jobs[edge]) for edge in ("start", "end")}
    return pl.DataFrame({"job": jobs["job"].cast(pl.String)} | times)
